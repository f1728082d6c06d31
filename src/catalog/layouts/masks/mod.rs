//! PNG masks: in a folder whose name says so, or each beside its picture, as `a_mask.png`.

mod colours;
mod pairs;
mod per_class;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_store::tree::{FileId, FolderId, Tree};

use super::annotated::groups::{Files, Group, Member, grouped, without_copies};
use super::annotated::legends::Legends;
use super::annotated::lists::{image_sets, split_by_image_sets};
use super::annotated::places::places_of;
use super::annotated::words::{
    FILLER, MASK_HINT, Pattern, UNMASKED, counted, has_extension, stem, without_mask_ending,
    word_in,
};
use super::annotated::{LFS_POINTER, add_all, files_ending, lies_in, media_in};
use crate::dataset::Content;
use crate::finder::{Finder, TWICE};

macro_rules! around_words {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            "(masks?|annotations?|annots?|anns?|labels?|label_?maps?|seg(mentation)?s?([-_]?maps?)?\
             |semantic|segmentationclass(aug|raw|png)?|gt(fine|coarse)?|ground[-_ ]?truths?|trimaps?)",
            $after
        )
    };
}

static HOLDERS: Pattern =
    Pattern::whole(around_words!("(.*[-_. ])?", "([-_ ]?(dir|png|[0-9]+))?|masks[-_ ].+"));
static SURE_HOLDERS: Pattern = Pattern::whole(around_words!("(", "[-_ ]?){1,2}(dir|png|[0-9]+)?"));
/// Their values tell objects apart, or they are not the truth.
static NO_CLASSES: Pattern =
    Pattern::anywhere("instance|panoptic|visuali[sz]|overlay|predict|(^|[^a-z])pred([^a-z]|$)");
static OUTPUT: Pattern = Pattern::whole("outputs?|results?");
static PHOTOGRAPHS: Pattern = Pattern::whole("(jpeg)?(images?|imgs?|pictures?|photos?)");
static WITH_PHOTOGRAPHS: Pattern = Pattern::anywhere("image|img|picture|photo");
static OF_PIXELS: Pattern = Pattern::anywhere("segmentation|mask|^images$");
const FEWEST_ARRAYS: usize = 8;
/// Among so many other folders of pictures, `mask` is a class.
const FEWEST_CLASSES: usize = 3;
/// Cityscapes has several kinds of mask for each picture. Models are trained on the first.
const CITYSCAPES: [&str; 2] = ["_labelTrainIds.png", "_labelIds.png"];
const SAMPLES: usize = 2;
/// A mask that is longer than this is judged by its start.
const SAMPLE_BYTES: usize = 1 << 18;

/// With `is_named`, any folder of PNG files is taken, unless some have the names of masks.
pub fn find(finder: &mut Finder, is_named: bool) -> Result<()> {
    let tree = finder.tree;
    let mut pngs = files_ending(finder, "png");
    let beside = pairs::groups(finder, &pngs)?;
    let paired: HashSet<_> = beside.iter().flat_map(|it| &it.members).map(|it| it.folder).collect();
    pngs.retain(|(folder, _)| !paired.contains(folder));
    let mut groups = grouped(members(finder, pngs, is_named && beside.is_empty()));
    for group in &mut groups {
        keep_one_kind(tree, group);
    }
    if !is_named {
        groups = likely(finder, groups)?;
    }
    groups.extend(beside);
    let groups = without_copies(finder, groups);
    let (legends, sets) =
        (Legends::read(finder, &groups, &[])?, image_sets(finder, &groups, "segmentation")?);
    let mut in_root = HashMap::<FolderId, usize>::default();
    for group in &groups {
        *in_root.entry(group.place().root).or_default() += 1;
    }

    let mut drafts = Vec::new();
    for group in &groups {
        let needs_steps = !group.has_splits() || in_root[&group.place().root] > 1;
        let mut draft = group.draft(finder, "masks", needs_steps);
        let is_paired = paired.contains(&group.members[0].folder);
        // Pairs may lie in class folders, whose pictures are then counted too.
        if is_paired && group.members.iter().all(|member| member.folder != member.place.top) {
            draft.folders.clear();
            draft.leaves_pictures = true;
        }
        let others = if is_paired { 0 } else { skip_others(finder, group) };
        if others > 0 {
            let others = counted(others, "other picture");
            draft.dataset.notes.push(format!("{others} among the masks passed over"));
        }
        let content = |files| Content::Annotations { format: "masks", files };
        split_by_image_sets(tree, group, &sets, "PNG", &mut draft.dataset, content);
        if !is_paired && per_class::has_class_folders(finder, group) {
            per_class::count_by_class(tree, &mut draft.dataset);
        } else {
            legends.name_classes(tree, draft.root, None, &mut draft.dataset);
        }
        // Where masks are sorted by the kind of a fault, the pictures are in class folders too.
        draft.leaves_pictures |= !group.has_splits()
            && group.members[0].folder != group.place().top
            && has_split_folders(tree, draft.root);
        draft.leaves_pictures |= lies_in_class_folder(tree, group);
        drafts.push(draft);
    }
    colours::fit_legends(finder, &legends, &mut drafts)?;
    add_all(finder, drafts)?;
    skip_arrays(finder);
    Ok(())
}

/// Pictures and masks that are saved as arrays are no tables. A few may be those of splits.
fn skip_arrays(finder: &mut Finder) {
    let tree = finder.tree;
    for (folder, files) in files_ending(finder, "npy") {
        let are_many = files.len() >= FEWEST_ARRAYS || finder.annotated.contains(&folder);
        if are_many && OF_PIXELS.matches(tree.folders[folder].name()) {
            for file in files.into_iter().filter(|&file| !tree.files[file].is_named) {
                finder.skip(file, "it is a picture or a mask that is saved as an array");
            }
        }
    }
}

/// As `benign/masks/benign_1.png`, whose name shows that `benign` is no data set of a collection.
fn lies_in_class_folder(tree: &Tree, group: &Group) -> bool {
    let class = tree.folders[group.place().root].name().to_lowercase();
    let is_named_so = |file: FileId| tree.files[file].name.to_lowercase().starts_with(&class);
    !group.has_splits() && !class.is_empty() && group.samples(SAMPLES).into_iter().all(is_named_so)
}

fn has_split_folders(tree: &Tree, folder: FolderId) -> bool {
    tree.folders[folder].folders.iter().any(|&child| word_in(tree.folders[child].name()).is_some())
}

/// The folders whose pictures are mostly PNG, and whose names speak of masks.
fn members(finder: &Finder, mut files: Vec<Files>, is_named: bool) -> Vec<Member> {
    let tree = finder.tree;
    files.retain(|(folder, files)| {
        (is_named || MASK_HINT.matches(&tree.folders[*folder].path))
            && 2 * files.len() >= media_in(finder, *folder).count()
    });
    let folders: Vec<_> = files.iter().map(|(folder, _)| *folder).collect();
    let all = files.into_iter().zip(places_of(tree, &folders, &HOLDERS));
    let mut all: Vec<_> =
        all.map(|((folder, files), place)| Member { folder, place, files }).collect();
    let is_held = |it: &Member| {
        let below_root = &tree.folders[it.folder].path[tree.folders[it.place.root].path.len()..];
        it.place.holder.is_some() && !NO_CLASSES.matches(below_root)
    };
    let is_other = |it: &Member| !PHOTOGRAPHS.matches(tree.folders[it.folder].name());
    if !is_named || all.iter().any(is_held) {
        all.retain(is_held);
    } else if all.iter().any(is_other) {
        all.retain(is_other);
    }
    all
}

/// `mask` may be a class too. Where the name is in doubt, the files must pack like masks.
fn likely(finder: &Finder, groups: Vec<Group>) -> Result<Vec<Group>> {
    let (tree, mut crowded) = (finder.tree, HashMap::default());
    let mut kept = Vec::new();
    for mut group in groups {
        let Member { folder, place, .. } = &group.members[0];
        let (own, holder) = (&tree.folders[*folder], place.holder.as_deref().unwrap_or_default());
        let is_crowded =
            |above| *crowded.entry(above).or_insert_with(|| has_classes(finder, above));
        let is_sure = SURE_HOLDERS.matches(holder);
        if (own.name() == holder && own.parent.is_some_and(is_crowded))
            || (!is_sure && PHOTOGRAPHS.matches(own.name()))
            || lacks_pictures(finder, &group)
        {
            continue;
        }
        if is_sure && *folder == place.top {
            kept.push((group, Vec::new()));
        } else if !group.members.iter().any(|it| UNMASKED.matches(tree.folders[it.folder].name())) {
            if !(is_sure && place.split.is_some()) {
                group.notes.push("the PNG files were taken as masks (--layout settles it)".into());
            }
            let samples = group.samples(SAMPLES);
            kept.push((group, samples));
        }
    }
    let samples: Vec<_> = kept.iter().flat_map(|(_, samples)| samples.iter().copied()).collect();
    let mut photographs = HashSet::default();
    finder.each_head(&samples, SAMPLE_BYTES, |file, head| {
        // A file that is unreadable or not downloaded fails its split later.
        let is_photograph =
            |head: Vec<u8>| !packs_well(&head) && !head.starts_with(LFS_POINTER.as_bytes());
        photographs.extend(head.is_ok_and(is_photograph).then_some(file));
    })?;
    kept.retain(|(_, samples)| !samples.iter().any(|file| photographs.contains(file)));
    Ok(kept.into_iter().map(|(group, _)| group).collect())
}

/// With no split and no pictures of their own, `labels` may hold Darknet's letters, and `output/masks` a model's.
fn lacks_pictures(finder: &Finder, group: &Group) -> bool {
    let (tree, Member { folder, place, files }) = (finder.tree, &group.members[0]);
    let is_picture_folder = |other: FolderId| {
        let name = stem(&tree.files[files[0]].name);
        let name = without_mask_ending(name).unwrap_or(name);
        media_in(finder, other).count() == files.len()
            || media_in(finder, other).any(|file| stem(&tree.files[file].name) == name)
    };
    let is_other = |&it: &FolderId| {
        media_in(finder, it).next().is_some() && !tree.above(it).any(|above| above == place.top)
    };
    let others = || tree.below(place.root).filter(is_other);
    let is_beside_others =
        || place.holder.as_deref() == Some("labels") && others().next().is_some();
    !group.has_splits()
        && (lies_in(tree, *folder, &OUTPUT) || is_beside_others())
        && !others().any(is_picture_folder)
}

/// Whether the folders in this one are named like classes.
fn has_classes(finder: &Finder, folder: FolderId) -> bool {
    let tree = finder.tree;
    let filled =
        tree.folders[folder].folders.iter().filter(|&&it| media_in(finder, it).next().is_some());
    let names = filled.map(|&it| tree.folders[it].name()).filter(|name| word_in(name).is_none());
    let names: Vec<_> = names.collect();
    let classes = names.iter().filter(|name| !FILLER.matches(name) && !MASK_HINT.matches(name));
    names.iter().any(|name| UNMASKED.matches(name))
        || (classes.count() >= FEWEST_CLASSES
            && !names.iter().any(|it| WITH_PHOTOGRAPHS.matches(it)))
}

/// A photograph takes half of a byte or more for each pixel.
fn packs_well(head: &[u8]) -> bool {
    let Some([b'\x89', b'P', b'N', b'G', .., w0, w1, w2, w3, h0, h1, h2, h3]) =
        head.first_chunk::<24>().copied()
    else {
        return false;
    };
    let pixels = u64::from(u32::from_be_bytes([w0, w1, w2, w3]))
        * u64::from(u32::from_be_bytes([h0, h1, h2, h3]));
    head.len() < SAMPLE_BYTES && (head.len() as u64) < 1024 + pixels / 3
}

/// All the folders of a data set must give the same kind.
fn keep_one_kind(tree: &Tree, group: &mut Group) {
    let is_kind = |file: &FileId, kind| tree.files[*file].name.ends_with(kind);
    let has_kind = |member: &Member, kind| member.files.iter().any(|file| is_kind(file, kind));
    let Some(kind) =
        CITYSCAPES.into_iter().find(|kind| group.members.iter().any(|it| has_kind(it, *kind)))
    else {
        return;
    };
    group.members.retain_mut(|member| {
        member.files.retain(|file| is_kind(file, kind));
        !member.files.is_empty()
    });
}

/// Returns how many pictures among the masks are no masks.
fn skip_others(finder: &mut Finder, group: &Group) -> usize {
    let (tree, mut count) = (finder.tree, 0);
    for member in &group.members {
        let others =
            media_in(finder, member.folder).filter(|it| member.files.binary_search(it).is_err());
        for file in others.collect::<Vec<_>>() {
            finder.skip(file, "it lies among the masks, and is not of their kind");
            count += 1;
        }
        let is_polygons = |name: &str| has_extension(name, "json") && name.contains("_polygons.");
        for file in tree.folders[member.folder]
            .files
            .clone()
            .filter(|&it| is_polygons(&tree.files[it].name))
        {
            finder.skip(file, TWICE);
        }
    }
    count
}
