//! YOLO: a text file for each picture, in Ultralytics', Roboflow's or Darknet's folders.
//!
//! A YAML file that leads to labels says what the splits are. Names and lists tell the rest.

mod declared;
mod loading;
mod named;
mod pairs;
mod paths;

use foldhash::HashSet;
use lrid_core::error::Result;
use lrid_store::tree::{FileId, FolderId};

pub use self::named::paths_in_yaml;
pub use self::pairs::picture_of;
use self::pairs::{Pairs, note_pairs};
use super::annotated::groups::{Files, Group, by_class, groups_of, sampled, without_copies};
use super::annotated::legends::{Legends, NAMES_FILES, is_yaml};
use super::annotated::lists::{Lists, listed, lists_of, split_as_listed};
use super::annotated::words::{Pattern, has_extension};
use super::annotated::{Draft, LFS_POINTER, add_all, attach_if, files_ending, media_in, texts};
use crate::dataset::Content;
use crate::finder::Finder;

static HOLDERS: Pattern = Pattern::whole(
    "(yolo[-_]?)?(labels?|annotations?)([-_]?(yolo|txt))?|obj(_[*_]*data)?|imgs?|images?",
);
static HINT: Pattern = Pattern::anywhere("label|annot|obj");
/// Such a file is one of labels only if it looks like one.
static ODD_NAME: Pattern = Pattern::whole(
    "(classes|labels|class_names|predefined_classes|notes?|read_?me.*|licen[cs]e|requirements\
     |(auto)?(split[-_])?(train|val|test)[a-z]*([-_]?[0-9]{4}|[-_][a-z]+)?)[.]txt",
);
const SAMPLES: usize = 8;
const SAMPLE_BYTES: usize = 256;
/// With no other sign, so many files of boxes are taken for YOLO.
const FEWEST_BARE: usize = 10;

/// With `is_named`, the text files of any folder are taken.
pub fn find(finder: &mut Finder, is_named: bool) -> Result<()> {
    let tree = finder.tree;
    let files = candidates(finder, is_named)?;
    let is_wanted = |file: &FileId| {
        let own = &tree.files[*file];
        (own.is_named || !files.is_empty()) && is_yaml(&own.name)
    };
    let yaml = (0..tree.files.len()).filter(is_wanted);
    let mut with_yaml: Vec<_> = yaml.map(|file| tree.files[file].folder).collect();
    with_yaml.dedup();
    let pairs = Pairs::new(finder, &files);
    let mut groups = groups_of(tree, files, &HOLDERS);
    let legends = Legends::read(finder, &groups, &with_yaml)?;

    let mut drafts = declared::datasets(finder, &with_yaml, &legends, &pairs, &mut groups)?;
    let samples: Vec<_> = groups.iter().map(|group| group.samples(SAMPLES)).collect();
    let (mut likely, mut others) = (Vec::new(), Vec::new());
    for (mut group, heads) in groups.into_iter().zip(sampled(finder, &samples, SAMPLE_BYTES)?) {
        let is_yolo = is_yolo(finder, &mut group, &heads, &legends, &pairs, is_named);
        if is_yolo && !is_named && are_strays(finder, &group) {
            group.files().for_each(|file| finder.skip(file, "most pictures here have XML instead"));
        } else if is_yolo {
            let codes = heads.iter().flatten().filter_map(|head| head.split_whitespace().next());
            likely.push((group, codes.map(str::to_owned).collect()));
        } else {
            others.push(group);
        }
    }
    let (before, likely) = (likely.len(), by_class(tree, likely));
    // Their names may lie in the folder above the classes.
    let legends =
        if likely.len() < before { Legends::read(finder, &likely, &with_yaml)? } else { legends };
    let is_forced = is_named && likely.is_empty() && drafts.is_empty();
    let groups = without_copies(finder, if is_forced { others } else { likely });
    let lists = lists_of(finder, &groups, Some)?;
    for group in groups {
        let mut draft = by_names(finder, group, &lists, &pairs);
        legends.name_classes(tree, draft.root, None, &mut draft.dataset);
        drafts.push(draft);
    }
    let first = finder.datasets.len();
    let roots: Vec<_> = drafts.iter().map(|draft| draft.root).collect();
    add_all(finder, drafts)?;
    claim_settings(finder, first, &roots)
}

fn annotations(files: Vec<FileId>) -> Content {
    Content::Annotations { format: "yolo", files }
}

/// The text files that may be labels.
fn candidates(finder: &Finder, is_named: bool) -> Result<Vec<Files>> {
    let tree = finder.tree;
    let mut found = files_ending(finder, "txt");
    found.retain(|(folder, files)| {
        is_named
            || files.len() >= FEWEST_BARE
            || HINT.matches(&tree.folders[*folder].path)
            || media_in(finder, *folder).next().is_some()
            || NAMES_FILES.iter().any(|name| tree.file_in(*folder, name).is_some())
    });
    let is_odd = |file: &FileId| {
        let name = &*tree.files[*file].name;
        b"clpnrtvas".contains(&(name.as_bytes()[0] | 0x20)) && ODD_NAME.matches(name)
    };
    let odd: Vec<_> =
        found.iter().flat_map(|(_, files)| files.iter().copied()).filter(is_odd).collect();
    let heads = odd.iter().zip(texts(finder, &odd, SAMPLE_BYTES)?);
    let has_object = |head: &str| coordinates(head).is_some_and(|numbers| !numbers.is_empty());
    let others = heads.filter(|(_, head)| !head.as_deref().is_ok_and(has_object));
    let others: HashSet<_> = others.map(|(file, _)| *file).collect();
    found.retain_mut(|(_, files)| {
        files.retain(|file| !others.contains(file));
        !files.is_empty()
    });
    Ok(found)
}

/// Those of the first object, if the text starts with one. An empty text has none.
fn coordinates(head: &str) -> Option<Vec<f64>> {
    let line = head.trim_start().split(['\n', '\r']).next()?;
    let mut numbers = line.split_whitespace().map(|word| word.parse::<f64>().ok());
    let Some(class) = numbers.next() else { return Some(Vec::new()) };
    let numbers: Vec<_> = numbers.map_while(|number| number).collect();
    (class.is_some_and(|it| it >= 0.0 && it.fract() == 0.0) && numbers.len() >= 4)
        .then_some(numbers)
}

/// Of a picture's width and height. A pose has a 2 for a point that can be seen.
fn are_shares(coordinates: &[f64]) -> bool {
    coordinates.iter().all(|it| it.abs() < 3.0) && coordinates.iter().any(|it| it.fract() != 0.0)
}

fn is_yolo(
    finder: &Finder,
    group: &mut Group,
    heads: &[Option<String>],
    legends: &Legends,
    pairs: &Pairs,
    is_named: bool,
) -> bool {
    let (place, folders) = (group.place(), group.members.iter().map(|member| member.folder));
    let holder = place.holder.as_deref().unwrap_or_default();
    let has_yaml = legends.in_folder(place.root).iter().any(|legend| legend.paths.is_some());
    if holder == "labels"
        && has_yaml
        && folders.clone().all(|it| media_in(finder, it).next().is_none())
    {
        return true;
    }
    let mut near =
        [group.members[0].folder, place.root].into_iter().flat_map(|it| legends.in_folder(it));
    let has_sign = folders.clone().any(|folder| pairs.has_pictures(folder))
        || near.any(|legend| NAMES_FILES.contains(&&*finder.tree.files[legend.file].name));
    // A file that is unreadable or not downloaded shows as little as an empty one.
    let readable = heads.iter().flatten().filter(|head| !head.starts_with(LFS_POINTER));
    let firsts: Vec<_> = readable.map(|head| coordinates(head)).collect();
    if !firsts.iter().flatten().any(|it| are_shares(it) || (is_named && !it.is_empty())) {
        return has_sign && firsts.iter().all(Option::is_some);
    }
    if is_named || has_sign || holder.to_ascii_lowercase().contains("label") {
        return true;
    }
    group.notes.push("the text files were taken as YOLO labels (--layout table settles it)".into());
    let is_box = |it: &Option<Vec<f64>>| it.as_ref().is_some_and(|it| matches!(it.len(), 0 | 4));
    firsts.iter().all(is_box) && group.files().count() >= FEWEST_BARE
}

/// LabelImg saves some files as YOLO if its button for the format is pressed by mistake.
fn are_strays(finder: &Finder, group: &Group) -> bool {
    let files = group.members.iter().flat_map(|it| finder.free_in(it.folder));
    let xml = files.filter(|&file| has_extension(&finder.tree.files[file].name, "xml"));
    xml.count() > 4 * group.files().count()
}

/// A data set whose splits Darknet's lists tell, or else its folders.
fn by_names(finder: &mut Finder, mut group: Group, lists: &Lists, pairs: &Pairs) -> Draft {
    let (tree, mut draft) = (finder.tree, group.draft(finder, "yolo", false));
    for member in &mut group.members {
        member.files.clone_from(&pairs[member.folder].labels);
    }
    note_pairs(finder, pairs, &mut draft);
    let lists = lists.get(&draft.root).filter(|_| !group.is_cut());
    let listed = lists.map(|lists| listed(tree, &group, lists)).unwrap_or_default();
    let telling = listed.iter().filter(|it| !it.files.is_empty() || it.list.text.is_err());
    if listed.iter().any(|it| !it.files.is_empty())
        && telling.map(|it| it.list.split).collect::<HashSet<_>>().len() > 1
    {
        split_as_listed(tree, &group, listed, &mut draft.dataset, annotations);
    } else {
        group.split_by_folders(&mut draft.dataset, annotations);
        let bare =
            group.members.iter().filter_map(|it| pairs[it.folder].bare_part(&it.place.split));
        draft.dataset.parts.extend(bare);
        pairs::add_unlabelled_splits(finder, &group, &mut draft.dataset);
    }
    draft
}

/// Darknet's settings, and what Ultralytics keeps beside a folder of labels.
fn claim_settings(finder: &mut Finder, first: usize, roots: &[FolderId]) -> Result<()> {
    let (tree, mut settings, mut seen) = (finder.tree, Vec::new(), HashSet::default());
    for (at, &root) in (first..).zip(roots).filter(|(_, root)| seen.insert(**root)) {
        let ending = |folder: FolderId, extension| {
            let files = tree.folders[folder].files.clone();
            files.filter(move |&file| has_extension(&tree.files[file].name, extension))
        };
        let near = tree.folders[root].folders.iter().chain([&root]);
        for file in near.flat_map(|&folder| ending(folder, "cache")) {
            finder.skip(file, "it is the trainer's cache");
        }
        settings.extend(ending(root, "data").map(|file| (at, file)));
    }
    let is_darknet =
        |text: &str| text.split_once('=').is_some_and(|(key, _)| key.trim() == "classes");
    attach_if(finder, settings, "Darknet's settings", is_darknet)
}
