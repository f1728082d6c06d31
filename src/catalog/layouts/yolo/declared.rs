//! The data sets that YAML files declare, with the splits that the trainer would load.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::splits::{TRAIN, VALIDATION};
use lrid_read::text::shown;
use lrid_store::tree::{FileId, FolderId, Tree};

use super::annotations;
use super::loading::{ListTexts, Loaded, exists, list_at, load};
use super::pairs::{Pairs, add_unlabelled_splits, note_pairs};
use super::paths::meanings;
use crate::dataset::{Content, Dataset, Part, Split};
use crate::finder::{Finder, TWICE, dataset_name};
use crate::layouts::annotated::groups::{Group, parts_of};
use crate::layouts::annotated::legends::{LEGEND, Legend, Legends, Paths};
use crate::layouts::annotated::lists::{note_shared, read_lists};
use crate::layouts::annotated::words::counted;
use crate::layouts::annotated::{Draft, LIST, is_open};

/// A YAML file that makes a data set.
struct Declared<'a> {
    yaml: &'a Legend,
    splits: Vec<(&'static str, Loaded)>,
    /// The folders of its labels.
    folders: BTreeSet<FolderId>,
    /// Another YAML file for the same labels, such as that of another fold.
    rival: Option<FileId>,
}

/// The groups of folders, as YAML files take them.
struct Taker<'a> {
    groups: &'a [Group],
    pairs: &'a Pairs,
    group_of: HashMap<FolderId, usize>,
    /// The folders that some YAML file leads to.
    led: HashSet<FolderId>,
    taken: HashSet<usize>,
}

/// Takes the folders that a YAML file leads to, and those beside them, out of `groups`.
pub fn datasets(
    finder: &mut Finder,
    with_yaml: &[FolderId],
    legends: &Legends,
    pairs: &Pairs,
    groups: &mut Vec<Group>,
) -> Result<Vec<Draft>> {
    let found = declared(finder, with_yaml, legends, pairs)?;
    let positions = groups.iter().enumerate();
    let group_of =
        positions.flat_map(|(at, it)| it.members.iter().map(move |it| (it.folder, at))).collect();
    let led = found.iter().flat_map(|declared| &declared.folders).copied().collect();
    let mut taker = Taker { groups, pairs, group_of, led, taken: HashSet::default() };
    let mut drafts = Vec::new();
    for declared in found {
        let yaml = declared.yaml;
        let mut draft = taker.draft(finder, declared);
        let dataset = &mut draft.dataset;
        dataset.used.push((yaml.file, LEGEND));
        legends.name_classes(finder.tree, draft.root, Some(yaml), dataset);
        if dataset.splits().is_empty() {
            let error = format!(
                "{}: it names no split: add 'train' and 'val'",
                finder.tree.path(yaml.file)
            );
            dataset.errors.push((None, yaml.names.clone().err().unwrap_or(error)));
        }
        drafts.push(draft);
    }
    let (gone, mut positions) = (taker.taken, 0..);
    groups.retain(|_| !positions.next().is_some_and(|at| gone.contains(&at)));
    Ok(drafts)
}

/// Of several files for the same labels, the user's own is taken, and else that in the data set.
fn declared<'a>(
    finder: &mut Finder,
    with_yaml: &[FolderId],
    legends: &'a Legends,
    pairs: &Pairs,
) -> Result<Vec<Declared<'a>>> {
    let tree = finder.tree;
    let all = with_yaml.iter().flat_map(|&folder| legends.in_folder(folder));
    let mut all: Vec<_> = all.filter_map(|legend| Some((legend, legend.paths.as_ref()?))).collect();
    let lists = all.iter().flat_map(|(yaml, paths)| {
        paths.splits.iter().filter_map(|(_, path)| list_at(tree, yaml.file, paths, path))
    });
    let lists: Vec<_> = lists.collect::<HashSet<_>>().into_iter().collect();
    let texts: ListTexts = lists.iter().copied().zip(read_lists(finder, &lists)?).collect();
    all.sort_by_cached_key(|(yaml, paths)| {
        let own = &tree.files[yaml.file];
        (
            !own.is_named,
            !leads_below(tree, own.folder, paths),
            Reverse(tree.above(own.folder).count()),
        )
    });

    let (mut found, mut taken) = (Vec::<Declared>::new(), HashMap::default());
    for (yaml, paths) in all {
        finder.stop.check()?;
        let (own, splits) = (&tree.files[yaml.file], load(finder, yaml.file, paths, pairs, &texts));
        let folders: BTreeSet<_> = splits.iter().flat_map(|(_, it)| &it.folders).copied().collect();
        // Named among its neighbours, as by `*`, a file that leads nowhere may still be a legend.
        let is_meant = own.is_named && !(folders.is_empty() && is_open(tree, own.folder));
        if is_meant || folders.iter().any(|folder| !taken.contains_key(folder)) {
            taken.extend(folders.iter().map(|&folder| (folder, found.len())));
            found.push(Declared { yaml, splits, folders, rival: None });
        } else if let Some(folder) = folders.first() {
            found[taken[folder]].rival.get_or_insert(yaml.file);
            let lists = splits.iter().flat_map(|(_, loaded)| &loaded.lists);
            lists.chain([&yaml.file]).for_each(|&file| finder.skip(file, TWICE));
        }
    }
    Ok(found)
}

fn leads_below(tree: &Tree, folder: FolderId, paths: &Paths) -> bool {
    let start = &tree.folders[folder].path;
    paths.splits.iter().any(|(_, path)| {
        let found = meanings(start, &paths.base, path).into_iter().find(|it| exists(tree, it));
        found.is_some_and(|path| path.starts_with(start))
    })
}

impl Taker<'_> {
    fn draft(
        &mut self,
        finder: &mut Finder,
        Declared { yaml, splits, mut folders, rival }: Declared,
    ) -> Draft {
        let (tree, file) = (finder.tree, &finder.tree.files[yaml.file]);
        let own: BTreeSet<_> = folders.iter().map(|folder| self.group_of[folder]).collect();
        // The data set is named after the folder of its labels, unless only the YAML file joins them.
        let place = own.first().filter(|_| own.len() == 1).map(|&only| self.groups[only].place());
        let root =
            place.filter(|place| !place.steps.is_empty()).map_or(file.folder, |place| place.root);
        let is_alone = file.is_named && !tree.folders[file.folder].is_walked && file.folder != root;
        let short = (!is_alone).then(|| dataset_name(&tree.folders[root].path, ""));
        let mut dataset =
            Dataset::new(finder.new_name(short.as_deref(), &tree.path(yaml.file)), "yolo");

        let lost: Vec<_> = splits
            .into_iter()
            .filter_map(|(split, it)| add_split(tree, &mut dataset, split, it))
            .collect();
        let groups = own.into_iter().filter(|&at| self.taken.insert(at));
        let groups: Vec<_> = groups.map(|at| &self.groups[at]).collect();
        let left_out = self.add_neighbours(finder, &groups, &mut folders, &mut dataset);
        if left_out > 0 {
            let (files, name) = (counted(left_out, "label file"), shown(&*file.name));
            dataset.notes.push(format!("{files} left out, which no split of {name} has"));
        }
        dataset.notes.extend(rival.map(|rival| {
            let [own, rival] = [yaml.file, rival].map(|it| shown(&*tree.files[it].name));
            format!("the splits are those of {own} (name {rival} to have its splits)")
        }));
        for lost in lost {
            lost.report(tree, yaml, &mut dataset);
        }
        let mut draft = Draft::new(dataset, root, folders.into_iter().collect());
        note_pairs(finder, self.pairs, &mut draft);
        draft
    }

    /// A folder beside those of the YAML file keeps the split of its name, if the file has no such
    /// split. Returns how many other label files are left out.
    fn add_neighbours(
        &self,
        finder: &mut Finder,
        groups: &[&Group],
        folders: &mut BTreeSet<FolderId>,
        dataset: &mut Dataset,
    ) -> usize {
        let (counted, mut left_out) = (note_shared(dataset), 0);
        let declared: HashSet<Split> =
            dataset.splits().iter().map(|it| it.map(Into::into)).collect();
        for member in groups.iter().flat_map(|group| &group.members) {
            let (split, pairing) = (&member.place.split, &self.pairs[member.folder]);
            let is_free = !self.led.contains(&member.folder);
            if is_free && split.is_some() && !declared.contains(split) {
                dataset.parts.push(Part::new(split.clone(), annotations(pairing.labels.clone())));
                dataset.parts.extend(pairing.bare_part(split));
                folders.insert(member.folder);
            } else if is_free || folders.contains(&member.folder) {
                for &file in member.files.iter().filter(|it| !counted.contains(it)) {
                    if is_free || pairing.labels.binary_search(&file).is_ok() {
                        finder.skip(file, "no split of the YAML file has it");
                        left_out += 1;
                    }
                }
            }
        }
        for group in groups {
            add_unlabelled_splits(finder, group, dataset);
        }
        left_out
    }
}

/// A path of a split that leads nowhere.
struct Lost {
    split: &'static str,
    path: String,
    /// Whether another path of that split leads somewhere.
    is_partial: bool,
}

fn add_split(
    tree: &Tree,
    dataset: &mut Dataset,
    name: &'static str,
    loaded: Loaded,
) -> Option<Lost> {
    let (split, before) = (Some(name.to_owned()), dataset.parts.len());
    dataset.errors.extend(loaded.error.map(|error| (split.clone(), error)));
    dataset.used.extend(loaded.lists.iter().map(|&file| (file, LIST)));
    dataset.parts.extend(parts_of(tree, &split, loaded.labels, annotations));
    let bare = |files| Content::Labelled { label: None, files };
    dataset.parts.extend(parts_of(tree, &split, loaded.bare, bare));
    if !loaded.absent.is_empty() {
        dataset.parts.push(Part::new(split, Content::Listed { label: None, names: loaded.absent }));
    }
    Some(Lost { split: name, path: loaded.lost?, is_partial: dataset.parts.len() > before })
}

impl Lost {
    /// Exports name a test split whether there is one or not, and the trainer does not mind.
    fn report(self, tree: &Tree, yaml: &Legend, dataset: &mut Dataset) {
        let (Self { split, path, is_partial }, file) = (self, &tree.files[yaml.file]);
        if !is_partial && dataset.splits().contains(&Some(split)) {
            return;
        }
        let path = shown(path);
        if is_partial || split == TRAIN || (file.is_named && split == VALIDATION) {
            let way_out = if file.is_named {
                "correct the path"
            } else {
                "download it, or name the YAML file to have its paths followed"
            };
            let error = format!("{}: {path} was not found: {way_out}", tree.path(yaml.file));
            dataset.errors.push((Some(split.to_owned()), error));
        } else if split == VALIDATION {
            let name = shown(&*file.name);
            dataset.notes.push(format!("{name} names {path} for validation, which was not found"));
        }
    }
}
