//! A folder of black and white masks for each class, as in `masks/road/a.png` and `masks/roof/a.png`.

use foldhash::HashSet;
use lrid_store::tree::{FileId, Tree};

use crate::dataset::{Content, Dataset, Part};
use crate::finder::Finder;
use crate::layouts::annotated::groups::{Group, Member};
use crate::layouts::annotated::words::stem;

/// The frames of videos have the same names in each folder too. But then so have their pictures,
/// while here the pictures lie in one folder.
pub fn has_class_folders(finder: &Finder, group: &Group) -> bool {
    let (tree, members) = (finder.tree, &group.members);
    let is_inner = |it: &Member| tree.folders[it.folder].parent == Some(it.place.top);
    if members.len() < 2 || !members.iter().all(is_inner) {
        return false;
    }
    let mut seen = HashSet::default();
    let files = members.iter().flat_map(|it| it.files.iter().map(|&file| (it.place.top, file)));
    let mut repeated =
        files.map(|(top, file)| (top, stem(&tree.files[file].name))).filter(|it| !seen.insert(*it));
    let Some((_, name)) = repeated.next() else { return false };

    let own: HashSet<_> = members.iter().map(|member| member.folder).collect();
    let classes: HashSet<_> = own.iter().map(|&folder| tree.folders[folder].name()).collect();
    let start = [name, "."].concat();
    let has_picture = |folder: &usize| {
        let files = &tree.files[tree.folders[*folder].files.clone()];
        files
            .get(files.partition_point(|it| *it.name < *start))
            .is_some_and(|it| it.name.starts_with(&start))
    };
    let others = tree.below(group.place().root).filter(|folder| !own.contains(folder));
    let mut with_picture = others.filter(has_picture).peekable();
    with_picture.peek().is_some()
        && with_picture.all(|it| !classes.contains(tree.folders[it].name()))
}

/// Has the parts read as masks of their folder's class, and each picture counted once in a split.
pub fn count_by_class(tree: &Tree, dataset: &mut Dataset) {
    let mut seen = HashSet::default();
    for part in std::mem::take(&mut dataset.parts) {
        let Content::Annotations { files, .. } = part.content else {
            dataset.parts.push(part);
            continue;
        };
        let is_new =
            |file: &FileId| seen.insert((part.split.clone(), stem(&tree.files[*file].name)));
        let (first, others): (Vec<_>, _) = files.into_iter().partition(is_new);
        for (format, files) in [("first class masks", first), ("class masks", others)] {
            let content = (!files.is_empty()).then_some(Content::Annotations { format, files });
            dataset.parts.extend(content.map(|content| Part::new(part.split.clone(), content)));
        }
    }
    dataset.notes =
        vec!["each folder of masks was taken as a class, and its set pixels were counted".into()];
}
