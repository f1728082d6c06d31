//! Many files of one shape, one for each picture or text: LabelMe, KITTI, DOTA, brat, WebDataset and
//! their likes. The readers' signatures and the target rule tell where their labels are.

use std::cell::LazyCell;
use std::mem::take;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::annotations::siblings::{
    EXTENSIONS, Shape, needs_companions, sample_bytes, shape_of,
};
use lrid_read::splits::split_in;
use lrid_store::tree::{FileId, FolderId, Tree};

use super::annotated::groups::{Group, Member, grouped, groups_of, joined, without_copies};
use super::annotated::lists::{child_named, image_sets, split_by_image_sets};
use super::annotated::words::{Pattern, stem, sure_split};
use super::annotated::{PICTURE, add_all, attach, files_ending, media_in};
use crate::dataset::{Content, Part};
use crate::finder::{Described, Finder};
use crate::kinds::Kind;

const LAYOUT: &str = "siblings";
const COMPANION: &str = "it goes with a labelled picture or text";
static HOLDERS: Pattern = Pattern::whole(
    "(annotations?|annots?|anns?|labels?|labelme|labeltxt|jsons?|gts?)([-_ ]?(jsons?|txts?|xmls?))?\
     ([-_ ]?v?[0-9.]+)?",
);
static TAR: Pattern = Pattern::anywhere(r"\.(tar(\.\w+)?|tgz)$");
static CVAT: Pattern = Pattern::anywhere(r"<annotations>\s*<version>");
const GLANCE_BYTES: usize = 1024;
const SAMPLES: usize = 8;
const MORE_SAMPLES: usize = 64;
/// With nothing else to show for it, a folder needs so many files to be looked into.
const FEWEST_BARE: usize = 3;
/// So many groups are sampled at once.
const BATCH: usize = 32;

/// With `is_named`, the files need no pictures or texts beside them.
pub fn find(finder: &mut Finder, is_named: bool) -> Result<()> {
    let (tree, first) = (finder.tree, finder.datasets.len());
    let kinds = finder.kinds.clone();
    let media = LazyCell::new(|| {
        let files = tree.files.iter().zip(&kinds).filter(|(_, kind)| **kind == Kind::Media);
        files.map(|(file, _)| stem(&file.name)).collect::<HashSet<_>>()
    });
    let mut roots = Vec::new();
    for extension in EXTENSIONS {
        let has_companion = |file: &FileId| {
            let (own, name) = (&tree.files[*file], stem(&tree.files[*file].name));
            let has_text = || tree.file_in(own.folder, &format!("{name}.txt")).is_some();
            (extension != "txt" && !needs_companions(extension) && has_text())
                || media.contains(name)
        };
        let mut found = Vec::new();
        for groups in candidates(finder, extension, &has_companion).chunks(BATCH) {
            let samples: Vec<_> = groups.iter().map(|group| group.samples(SAMPLES)).collect();
            let is_paired =
                |own: &[FileId]| 2 * own.iter().filter(|it| has_companion(it)).count() > own.len();
            let mut heads = finder.heads(&samples.concat(), sample_bytes(extension))?.into_iter();
            for (group, own) in groups.iter().zip(&samples) {
                let mut heads: Vec<_> = heads.by_ref().take(own.len()).flatten().collect();
                // In some data sets, most items have no label.
                if heads.iter().all(|head| head.trim_ascii().is_empty()) {
                    let more =
                        finder.heads(&group.samples(MORE_SAMPLES), sample_bytes(extension))?;
                    heads = more.into_iter().flatten().collect();
                }
                let is_held = group.place().holder.is_some() && own.len() >= FEWEST_BARE;
                let is_sure = |shape: &Shape| {
                    let is_signed = shape.tool.is_some();
                    (shape.is_telling && own.len() > 1)
                        || (is_paired(own) && (is_signed || own.len() > 1))
                        || (is_held && (is_signed || shape.path.is_none()))
                        || is_named
                };
                let shape = shape_of(extension, &heads, finder.stop).filter(is_sure);
                found.extend(shape.map(|shape| (group.clone(), shape)));
            }
        }
        let mut shapes = HashMap::default();
        let seen = found.into_iter().map(|(group, mut shape)| {
            let (form, labels) = ((shape.format, shape.path.clone()), take(&mut shape.labels));
            shapes.insert(group.members[0].folder, shape);
            (group, Some(form), labels)
        });
        let groups = joined(tree, seen);
        add(finder, groups, shapes, extension, &mut roots)?;
    }
    claim_parallel_folders(finder, first, &roots);
    describe_exports(finder)
}

/// CVAT writes one table beside a folder of pictures, whose inner folders are no classes.
fn describe_exports(finder: &mut Finder) -> Result<()> {
    let tree = finder.tree;
    let export = |folder| {
        let table = tree.file_in(folder, "annotations.xml").filter(|file| finder.is_free(*file))?;
        Some((table, child_named(tree, folder, "images")?))
    };
    let (tables, folders): (Vec<_>, Vec<_>) = (0..tree.folders.len()).filter_map(export).unzip();
    let heads = finder.heads(&tables, GLANCE_BYTES)?;
    for ((table, top), head) in tables.into_iter().zip(folders).zip(heads) {
        if head.is_ok_and(|head| CVAT.matches(head)) {
            let pictures = tree.below(top).flat_map(|folder| media_in(finder, folder));
            let used: Vec<_> =
                pictures.filter(|it| finder.is_free(*it)).map(|it| (it, PICTURE)).collect();
            for (picture, _) in &used {
                finder.skip(*picture, "it is a picture of annotations that were not counted");
            }
            finder.annotated.extend(tree.below(top));
            finder.described.insert(table, Described { used, ..Described::default() });
        }
    }
    Ok(())
}

/// The groups of folders that are worth a look. A file that is named after a split is a table.
fn candidates(
    finder: &Finder,
    extension: &str,
    has_companion: &dyn Fn(&FileId) -> bool,
) -> Vec<Group> {
    let (tree, mut files) = (finder.tree, files_ending(finder, extension));
    files.retain_mut(|(folder, files)| {
        let has_own_extension = matches!(extension, "ann" | "cls");
        files.retain(|file| {
            let name = &*tree.files[*file].name;
            let may_be_data = finder.kinds[*file] == Kind::Data;
            has_own_extension
                || (may_be_data && sure_split(stem(name)).is_none_or(|_| is_numbered(name)))
        });
        // Such as a `classes.txt` among numbered files.
        let has_digit =
            |file: &FileId| tree.files[*file].name.contains(|it: char| it.is_ascii_digit());
        if 2 * files.iter().filter(|file| has_digit(file)).count() > files.len() {
            files.retain(|file| has_digit(file) || has_companion(file));
        }
        if needs_companions(extension) {
            files.retain(has_companion);
        }
        let is_held = |it: FolderId| HOLDERS.matches(tree.folders[it].name());
        !files.is_empty()
            && (files.len() >= FEWEST_BARE
                || has_own_extension
                || tree.above(*folder).take(2).any(is_held)
                || files.iter().any(has_companion)
                || (extension != "txt" && sure_split(tree.folders[*folder].name()).is_some()))
    });
    let members = groups_of(tree, files, &HOLDERS).into_iter().flat_map(|group| group.members);
    grouped(members.map(|member| as_shard(tree, member)))
}

fn is_numbered(name: &str) -> bool {
    stem(name).ends_with(|last: char| last.is_ascii_digit())
}

/// The tar files of a WebDataset differ only in their numbers and their splits.
fn as_shard(tree: &Tree, mut member: Member) -> Member {
    let place = &mut member.place;
    let mut above = tree.above(member.folder).take(3);
    let tar = above.find(|it| TAR.matches(tree.folders[*it].name()));
    let has_outer_split = |tar| tree.above(tar).skip(1).any(|it| it == place.top);
    if let Some(tar) = tar.filter(|tar| place.holder.is_none() && !has_outer_split(*tar))
        && let Some(parent) = tree.folders[tar].parent
        && let name = tree.folders[tar].name()
        && name.contains(|it: char| it.is_ascii_digit())
    {
        let word = split_in(name);
        let pattern = word.map_or(name.to_owned(), |it| [it.before, "*", it.after].concat());
        let mut parts: Vec<_> = pattern.split(|it: char| it.is_ascii_digit()).collect();
        parts.retain(|part| !part.is_empty());
        place.split = word.map(|it| it.split.to_owned()).or(place.split.take());
        (place.root, place.top, place.steps) = (parent, tar, vec![parts.join("*")]);
    }
    member
}

/// Adds the data sets, and notes the root of each.
fn add(
    finder: &mut Finder,
    groups: Vec<Group>,
    mut shapes: HashMap<FolderId, Shape>,
    extension: &str,
    roots: &mut Vec<FolderId>,
) -> Result<()> {
    let (tree, first) = (finder.tree, finder.datasets.len());
    let groups = without_copies(finder, groups);
    let (sets, mut drafts) = (image_sets(finder, &groups, "main")?, Vec::new());
    for group in &groups {
        let Some(Shape { tool, format, path, .. }) = shapes.remove(&group.members[0].folder) else {
            continue;
        };
        let mut draft = group.draft(finder, tool.unwrap_or(LAYOUT), false);
        let content = |files| Content::Annotations { format, files };
        split_by_image_sets(
            tree,
            group,
            &sets,
            &format!(".{extension}"),
            &mut draft.dataset,
            content,
        );
        draft.dataset.label_path = path;
        roots.push(draft.root);
        drafts.push(draft);
    }
    add_all(finder, drafts)?;
    for (at, group) in (first..).zip(&groups) {
        for Member { folder, files, .. } in &group.members {
            let stems: HashSet<_> = files.iter().map(|it| stem(&tree.files[*it].name)).collect();
            // A text with no entities may have no file of them.
            let is_text = |name: &str| {
                extension == "ann" && stem(name).len() + 4 == name.len() && name.ends_with("txt")
            };
            let is_companion = |file: &FileId| {
                let name = &*tree.files[*file].name;
                stems.contains(stem(name)) || (is_text(name) && sure_split(stem(name)).is_none())
            };
            attach(finder, at, tree.folders[*folder].files.clone().filter(is_companion), COMPANION);
        }
    }
    Ok(())
}

/// Another folder of the data set with a file for each item holds its calibrations, its point
/// clouds or the like. So do the folders of that name in the other splits.
fn claim_parallel_folders(finder: &mut Finder, first: usize, roots: &[FolderId]) {
    let (tree, mut seen) = (finder.tree, HashSet::default());
    for (at, &root) in (first..).zip(roots).filter(|(_, root)| seen.insert(**root)) {
        let files = finder.datasets[at].parts.iter().flat_map(Part::files);
        let stems: HashSet<_> = files.map(|file| stem(&tree.files[*file].name)).collect();
        // Masks are left for their own layout.
        let others = |folder| -> Vec<_> {
            finder.free_in(folder).filter(|file| finder.kinds[*file] != Kind::Media).collect()
        };
        let levels = std::iter::successors(Some(vec![root]), |level| {
            Some(level.iter().flat_map(|it| tree.folders[*it].folders.clone()).collect())
        });
        let folders: Vec<_> = levels.skip(1).take(3).flatten().map(|it| (it, others(it))).collect();
        let is_parallel = |files: &[FileId]| {
            let is_known = |file: &&FileId| stems.contains(stem(&tree.files[**file].name));
            2 * files.iter().filter(is_known).count() > files.len()
        };
        let parallel = folders.iter().filter(|(_, files)| is_parallel(files));
        let names: HashSet<_> = parallel.map(|(folder, _)| tree.folders[*folder].name()).collect();
        for (folder, files) in folders {
            if names.contains(tree.folders[folder].name()) {
                attach(finder, at, files, COMPANION);
            }
        }
    }
}
