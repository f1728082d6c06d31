//! Pascal VOC: an XML file for each picture, and lists of the splits in `ImageSets/Main`.

use foldhash::HashSet;
use lrid_core::error::Result;

use super::annotated::groups::{Group, by_class, groups_of, sampled, without_copies};
use super::annotated::lists::{image_sets, split_by_image_sets};
use super::annotated::words::Pattern;
use super::annotated::{add_all, files_ending};
use crate::dataset::Content;
use crate::finder::Finder;

static HOLDERS: Pattern =
    Pattern::whole("(annotations?|annots?|anns?|labels?|xmls?)([-_]?(xmls?|voc))?");
static ROOT: Pattern =
    Pattern::anywhere(r"(?s)^(\s|<\?.*?\?>|<!--.*?-->)*<(!DOCTYPE\s+)?annotation[\s>\[]");
const SAMPLES: usize = 4;
const SAMPLE_BYTES: usize = 1024;

/// With `is_named`, whatever is in a folder with a name like `Annotations` is taken too.
pub fn find(finder: &mut Finder, is_named: bool) -> Result<()> {
    let groups = groups_of(finder.tree, files_ending(finder, "xml"), &HOLDERS);
    let samples: Vec<_> = groups.iter().map(|group| group.samples(SAMPLES)).collect();
    let heads = sampled(finder, &samples, SAMPLE_BYTES)?;
    let groups =
        groups.into_iter().zip(heads).filter(|(group, heads)| is_voc(group, heads, is_named));
    let groups =
        by_class(finder.tree, groups.map(|(it, heads)| (it, first_names(&heads))).collect());
    let groups = without_copies(finder, groups);

    let sets = image_sets(finder, &groups, "main")?;
    let mut drafts = Vec::new();
    for group in &groups {
        let mut draft = group.draft(finder, "voc", false);
        let content = |files| Content::Annotations { format: "voc", files };
        split_by_image_sets(finder.tree, group, &sets, "XML", &mut draft.dataset, content);
        drafts.push(draft);
    }
    add_all(finder, drafts)
}

/// The name of the first object in each.
fn first_names(heads: &[Option<String>]) -> HashSet<String> {
    let name = |head: &String| {
        let (_, rest) = head.split_once("<object>")?.1.split_once("<name>")?;
        Some(rest.split_once('<')?.0.trim().to_owned())
    };
    heads.iter().flatten().filter_map(name).collect()
}

/// Files that are empty, unreadable or not downloaded show nothing, and their folder's name decides.
fn is_voc(group: &Group, heads: &[Option<String>], is_named: bool) -> bool {
    let mut readable = heads.iter().flatten().filter(|head| head.trim_start().starts_with('<'));
    (group.place().holder.is_some() && (is_named || readable.clone().next().is_none()))
        || readable.any(|head| ROOT.matches(head))
}
