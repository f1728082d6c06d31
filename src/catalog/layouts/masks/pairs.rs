//! Masks that lie beside their pictures, as `a_mask.png` beside `a.jpg`, in a folder of any name.

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_store::tree::{FileId, FolderId};

use super::HOLDERS;
use crate::finder::Finder;
use crate::layouts::annotated::groups::{Files, Group, Member, grouped};
use crate::layouts::annotated::places::{Place, places_of};
use crate::layouts::annotated::words::{stem, without_mask_ending};
use crate::layouts::annotated::{LFS_POINTER, media_in};

/// `pngs` are the free PNG files of each folder.
pub fn groups(finder: &Finder, pngs: &[Files]) -> Result<Vec<Group>> {
    let tree = finder.tree;
    let found: Vec<_> =
        pngs.iter().filter_map(|(folder, files)| masks_in(finder, *folder, files)).collect();
    let firsts: Vec<_> = found.iter().map(|(_, files)| files[0]).collect();
    // A mask that was never downloaded is one all the same, and fails its split.
    let is_mask =
        |head: &[u8]| head.starts_with(b"\x89PNG") || head.starts_with(LFS_POINTER.as_bytes());
    let found = found.into_iter().zip(finder.heads(&firsts, LFS_POINTER.len())?);
    let found: Vec<_> =
        found.filter(|(_, head)| head.as_deref().map_or(true, is_mask)).map(|it| it.0).collect();

    let folders: Vec<_> = found.iter().map(|(folder, _)| *folder).collect();
    let mut siblings = HashMap::<Option<FolderId>, usize>::default();
    for &it in &folders {
        *siblings.entry(tree.folders[it].parent).or_default() += 1;
    }
    let members = found.into_iter().zip(places_of(tree, &folders, &HOLDERS)).map(
        |((folder, files), place)| {
            // A folder for each patient or diagnosis is no data set of its own.
            let parent = tree.folders[folder].parent.filter(|&it| siblings[&Some(it)] > 1);
            let parent = parent.filter(|&it| place.steps.is_empty() && tree.folders[it].is_walked);
            Member { folder, place: parent.map_or(place, Place::alone), files }
        },
    );
    Ok(grouped(members))
}

/// There are none unless about half of the folder's pictures are such masks.
fn masks_in(finder: &Finder, folder: FolderId, pngs: &[FileId]) -> Option<Files> {
    let stem_of = |file: FileId| stem(&finder.tree.files[file].name);
    let mut masks: Vec<_> =
        pngs.iter().copied().filter(|&it| without_mask_ending(stem_of(it)).is_some()).collect();
    if masks.is_empty() {
        return None;
    }
    let pictures: HashSet<_> = media_in(finder, folder).map(stem_of).collect();
    let has_picture =
        |&mask: &FileId| without_mask_ending(stem_of(mask)).is_some_and(|it| pictures.contains(it));
    masks.retain(has_picture);
    // One such pair among other pictures is a figure.
    let is_one_figure = masks.len() == 1 && pictures.len() > 2;
    (!masks.is_empty() && !is_one_figure && 4 * masks.len() >= pictures.len())
        .then_some((folder, masks))
}
