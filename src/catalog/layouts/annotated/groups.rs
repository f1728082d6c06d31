//! From folders with a file for each picture to the groups of them that are one data set.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_store::tree::{FileId, FolderId, Tree};

use super::places::{Key, Place, places_of};
use super::words::{Pattern, counted};
use super::{Draft, mark_pictures};
use crate::dataset::{Content, Dataset, Part, Split};
use crate::finder::{Finder, TWICE, dataset_name};

/// A folder is compared with so many data sets beside it.
const COMPARED: usize = 16;

/// Some files of one folder, in order. There is at least one.
pub type Files = (FolderId, Vec<FileId>);

#[derive(Debug, Clone)]
pub struct Member {
    pub folder: FolderId,
    pub place: Place,
    pub files: Vec<FileId>,
}

/// The folders of one data set. There is at least one.
#[derive(Debug, Clone)]
pub struct Group {
    pub members: Vec<Member>,
    pub notes: Vec<String>,
}

/// `holders` matches the name of a folder that holds such files, such as `labels`.
pub fn groups_of(tree: &Tree, files: Vec<Files>, holders: &Pattern) -> Vec<Group> {
    let folders: Vec<_> = files.iter().map(|(folder, _)| *folder).collect();
    let members = files.into_iter().zip(places_of(tree, &folders, holders));
    grouped(members.map(|((folder, files), place)| Member { folder, place, files }))
}

pub fn grouped(members: impl IntoIterator<Item = Member>) -> Vec<Group> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::<Key, usize>::default());
    for member in members {
        let at = *positions.entry(member.place.key()).or_insert(groups.len());
        if at == groups.len() {
            groups.push(Group { members: Vec::new(), notes: Vec::new() });
        }
        groups[at].members.push(member);
    }
    groups
}

/// Folders side by side are batches of one data set if they share labels, or have a class each.
///
/// Each comes with the form of its files, and some of its labels. One with no form stays alone.
pub fn joined<Form: Eq + Hash, Label: Eq + Hash>(
    tree: &Tree,
    found: impl IntoIterator<Item = (Group, Option<Form>, HashSet<Label>)>,
) -> Vec<Group> {
    let (mut kept, mut beside) =
        (Vec::<(Group, HashSet<_>)>::new(), HashMap::<_, Vec<_>>::default());
    for (group, form, labels) in found {
        let (place, is_alone) = (group.place(), group.place().steps.is_empty());
        let parent =
            tree.folders[place.root].parent.filter(|it| is_alone && super::is_open(tree, *it));
        let key = parent.zip(form);
        let is_alike = |at: &usize| {
            let known = &kept[*at].1;
            labels.len() <= 1 || known.len() <= 1 || !known.is_disjoint(&labels)
        };
        let earlier = key.as_ref().and_then(|key| beside.get(key)).into_iter().flatten();
        if let Some(at) = earlier.rev().take(COMPARED).copied().find(is_alike) {
            let (whole, known) = &mut kept[at];
            whole.members[0].place.root = parent.unwrap_or_default();
            whole.members.extend(group.members);
            known.extend(labels);
        } else {
            if let Some(key) = key {
                beside.entry(key).or_default().push(kept.len());
            }
            kept.push((group, labels));
        }
    }
    kept.into_iter().map(|(group, _)| group).collect()
}

/// As [`joined`], for a folder for each class: each shows one label, and not all show the same.
pub(crate) fn by_class<Label: Eq + Hash + Clone>(
    tree: &Tree,
    found: Vec<(Group, HashSet<Label>)>,
) -> Vec<Group> {
    let parent = |group: &Group| tree.folders[group.place().root].parent;
    let mut beside = HashMap::<_, (HashSet<Label>, isize)>::default();
    for (group, own) in found.iter().filter(|(group, _)| group.place().steps.is_empty()) {
        let (labels, lead) = beside.entry(parent(group)).or_default();
        labels.extend(own.iter().cloned());
        *lead += if own.len() == 1 { 1 } else { -1 };
    }
    let with_form = |(group, own): (Group, _)| {
        let classes = beside.get(&parent(&group)).filter(|(all, lead)| all.len() > 1 && *lead > 0);
        (group, classes.map(|_| ()), own)
    };
    joined(tree, found.into_iter().map(with_form))
}

impl Group {
    pub fn place(&self) -> &Place {
        &self.members[0].place
    }

    pub fn has_splits(&self) -> bool {
        self.members.iter().any(|member| member.place.split.is_some())
    }

    /// Whether its folders are of several splits. Else a list may say more than `training/` does.
    pub fn is_cut(&self) -> bool {
        self.members.iter().any(|member| member.place.split != self.place().split)
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.members.iter().flat_map(|member| member.files.iter().copied())
    }

    /// At most `most` files, spread evenly, of each of at most `most` folders.
    pub fn samples(&self, most: usize) -> Vec<FileId> {
        let members = self.members.iter().take(most);
        let spread = members.flat_map(|it| it.files.iter().step_by(it.files.len().div_ceil(most)));
        spread.copied().collect()
    }

    /// The data set, still without parts. It has the name of its root, unless `needs_steps`, or
    /// unless another has that name.
    pub fn draft(&self, finder: &mut Finder, layout: &'static str, needs_steps: bool) -> Draft {
        let (tree, place) = (finder.tree, self.place());
        let is_starred = place.steps.first().is_some_and(|step| step.contains('*'));
        let is_enough = is_starred || (!needs_steps && super::is_open(tree, place.root));
        let short = dataset_name(&tree.folders[place.root].path, "");
        let name = finder.new_name(is_enough.then_some(&short), &place.pattern(tree));
        let dataset = Dataset { notes: self.notes.clone(), ..Dataset::new(name, layout) };
        Draft::new(dataset, place.root, self.members.iter().map(|it| it.folder).collect())
    }

    /// Gives each folder the split that its name tells.
    pub fn split_by_folders(
        &self,
        dataset: &mut Dataset,
        content: impl Fn(Vec<FileId>) -> Content,
    ) {
        if self.members.len() > 1 && !self.has_splits() {
            let folders = counted(self.members.len(), "folder");
            dataset.notes.push(format!("the files of {folders} were taken as one set"));
        }
        let part = |it: &Member| Part::new(it.place.split.clone(), content(it.files.clone()));
        dataset.parts.extend(self.members.iter().map(part));
    }
}

/// A part for each folder that the files lie in.
pub fn parts_of(
    tree: &Tree,
    split: &Split,
    mut files: Vec<FileId>,
    content: impl Fn(Vec<FileId>) -> Content,
) -> Vec<Part> {
    files.sort_unstable();
    files.dedup();
    let folders = files.chunk_by(|&one, &next| tree.files[one].folder == tree.files[next].folder);
    folders.map(|files| Part::new(split.clone(), content(files.to_vec()))).collect()
}

/// The first bytes of some files of each group, all fetched at once. An unreadable file has `None`.
pub fn sampled(
    finder: &Finder,
    samples: &[Vec<FileId>],
    length: usize,
) -> Result<Vec<Vec<Option<String>>>> {
    let heads = finder.heads(&samples.concat(), length)?;
    let mut texts = heads.into_iter().map(|head| Some(super::decoded(&head.ok()?)));
    Ok(samples.iter().map(|own| texts.by_ref().take(own.len()).collect()).collect())
}

/// A folder with the very files of the splits beside it is the whole that they were cut from.
pub fn without_copies(finder: &mut Finder, groups: Vec<Group>) -> Vec<Group> {
    let tree = finder.tree;
    let names = |group: &Group| {
        let mut names: Vec<_> = group.files().map(|file| &*tree.files[file].name).collect();
        names.sort_unstable();
        names
    };
    let about = |group: &Group| (group.place().holder.clone(), group.files().count());
    let (mut in_root, mut in_parent) = (HashMap::default(), HashMap::default());
    for group in groups.iter().filter(|group| group.is_cut()) {
        let root = group.place().root;
        in_root.insert((Some(root), about(group)), group);
        in_parent.insert((tree.folders[root].parent, about(group)), group);
    }
    let is_copy = |group: &Group| {
        let root = group.place().root;
        let (own, above) = ((Some(root), about(group)), (tree.folders[root].parent, about(group)));
        let cut = in_root.get(&own).or(in_parent.get(&own)).or(in_root.get(&above));
        !group.is_cut() && cut.is_some_and(|cut| names(cut) == names(group))
    };
    let are_copies: Vec<_> = groups.iter().map(is_copy).collect();
    let mut kept = Vec::new();
    for (group, is_copy) in groups.into_iter().zip(are_copies) {
        if is_copy {
            group.files().for_each(|file| finder.skip(file, TWICE));
            finder.annotated.extend(group.members.iter().map(|member| member.folder));
            mark_pictures(finder, group.place().root);
        } else {
            kept.push(group);
        }
    }
    kept
}
