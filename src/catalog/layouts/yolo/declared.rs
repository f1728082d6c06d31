//! The data sets that YAML files declare, with the splits that the trainer would load.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::splits::{TRAIN, VALIDATION};
use lrid_read::text::shown;
use lrid_store::tree::{FileId, FolderId, Tree};

use super::annotations;
use super::pairs::{Pairs, add_unlabelled_splits, counterpart, note_pairs};
use super::paths::meanings;
use crate::dataset::{Content, Dataset, Part, Split};
use crate::finder::{Finder, TWICE, dataset_name};
use crate::layouts::annotated::groups::{Group, parts_of};
use crate::layouts::annotated::legends::{LEGEND, Legend, Legends, Paths};
use crate::layouts::annotated::lists::{lines, media_path, note_shared, read_lists};
use crate::layouts::annotated::words::{counted, has_extension, stem};
use crate::layouts::annotated::{Draft, LIST, media_in};

type ListTexts = HashMap<FileId, std::result::Result<String, String>>;

/// What one split has. Its paths may overlap.
#[derive(Default)]
struct Loaded {
    labels: Vec<FileId>,
    /// Pictures with no label file, and those that a list names and that are not there.
    bare: Vec<FileId>,
    absent: Vec<String>,
    /// The folders of its labels.
    folders: Vec<FolderId>,
    lists: Vec<FileId>,
    error: Option<String>,
    /// The first path that leads nowhere.
    lost: Option<String>,
}

/// Takes the folders that a YAML file leads to, and those beside them, out of `groups`.
pub fn datasets(
    finder: &mut Finder,
    with_yaml: &[FolderId],
    legends: &Legends,
    pairs: &Pairs,
    groups: &mut Vec<Group>,
) -> Result<Vec<Draft>> {
    let tree = finder.tree;
    let all = with_yaml.iter().flat_map(|&folder| legends.in_folder(folder));
    let mut all: Vec<_> = all.filter_map(|legend| Some((legend, legend.paths.as_ref()?))).collect();
    let lists = all.iter().flat_map(|(yaml, paths)| {
        paths.splits.iter().filter_map(|(_, path)| list_at(tree, yaml.file, paths, path))
    });
    let lists: Vec<_> = lists.collect::<HashSet<_>>().into_iter().collect();
    let texts: ListTexts = lists.iter().copied().zip(read_lists(finder, &lists)?).collect();
    let positions = groups.iter().enumerate();
    let group_of: HashMap<_, _> =
        positions.flat_map(|(at, it)| it.members.iter().map(move |it| (it.folder, at))).collect();

    // Of several files for the same labels, the user's own comes first, and then the one that
    // lies in the data set.
    all.sort_by_cached_key(|(yaml, paths)| {
        let own = &tree.files[yaml.file];
        let is_below = |(_, path): &(_, String)| {
            let start = &tree.folders[own.folder].path;
            let found = meanings(start, &paths.base, path).into_iter().find(|it| exists(tree, it));
            found.is_some_and(|path| path.starts_with(start))
        };
        (!own.is_named, !paths.splits.iter().any(is_below), Reverse(tree.above(own.folder).count()))
    });
    let (mut found, mut taken) = (Vec::new(), HashSet::default());
    for (yaml, paths) in all {
        finder.stop.check()?;
        let is_named = tree.files[yaml.file].is_named;
        let splits = load(finder, yaml.file, paths, pairs, &texts);
        let folders: HashSet<_> = splits.iter().flat_map(|(_, it)| &it.folders).copied().collect();
        let is_alone =
            is_named && !crate::layouts::annotated::is_open(tree, tree.files[yaml.file].folder);
        if folders.iter().any(|it| !taken.contains(it))
            || (is_named && !folders.is_empty())
            || is_alone
        {
            taken.extend(folders);
            found.push((yaml, splits));
        } else if !folders.is_empty() {
            let lists = splits.iter().flat_map(|(_, loaded)| &loaded.lists);
            lists.chain([&yaml.file]).for_each(|&file| finder.skip(file, TWICE));
        }
    }

    let (mut drafts, mut touched) = (Vec::new(), HashSet::default());
    for (yaml, splits) in found {
        let mut draft = draft(finder, yaml, splits, &group_of, groups, &mut touched, &taken, pairs);
        legends.name_classes(tree, draft.root, Some(yaml), &mut draft.dataset);
        if draft.dataset.splits().is_empty() {
            let error = yaml.names.clone().err().unwrap_or_else(|| {
                format!("{}: it names no split: add 'train' and 'val'", tree.path(yaml.file))
            });
            draft.dataset.errors.push((None, error));
        }
        if !draft.dataset.used.iter().any(|(file, _)| *file == yaml.file) {
            draft.dataset.used.push((yaml.file, LEGEND));
        }
        drafts.push(draft);
    }
    let mut positions = 0..;
    groups.retain(|_| !positions.next().is_some_and(|at| touched.contains(&at)));
    Ok(drafts)
}

#[expect(clippy::too_many_arguments, reason = "one step of `datasets`")]
fn draft(
    finder: &mut Finder,
    yaml: &Legend,
    splits: Vec<(&'static str, Loaded)>,
    group_of: &HashMap<FolderId, usize>,
    groups: &[Group],
    touched: &mut HashSet<usize>,
    taken: &HashSet<FolderId>,
    pairs: &Pairs,
) -> Draft {
    let (tree, path) = (finder.tree, finder.tree.path(yaml.file));
    let mut folders: Vec<_> = splits.iter().flat_map(|(_, it)| &it.folders).copied().collect();
    folders.sort_unstable();
    folders.dedup();
    let mut own: Vec<_> = folders.iter().map(|folder| group_of[folder]).collect();
    own.sort_unstable();
    own.dedup();
    // The data set is named after the folder of its labels, unless only the YAML file joins them.
    let home = tree.files[yaml.file].folder;
    let root = match own[..] {
        [only] if !groups[only].place().steps.is_empty() => groups[only].place().root,
        _ => home,
    };
    let short = dataset_name(&tree.folders[root].path, "");
    let name = finder.new_name(
        (!tree.files[yaml.file].is_named || tree.folders[home].files.len() > 1).then_some(&short),
        &path,
    );
    let mut dataset = Dataset::new(name, "yolo");

    let mut lost = Vec::new();
    for (name, loaded) in splits {
        let split = Some(name.to_owned());
        let is_found =
            !loaded.folders.is_empty() || !loaded.bare.is_empty() || loaded.error.is_some();
        lost.extend(loaded.lost.map(|path| (name, path, is_found)));
        dataset.errors.extend(loaded.error.map(|error| (split.clone(), error)));
        dataset.used.extend(loaded.lists.iter().map(|&file| (file, LIST)));
        dataset.parts.extend(parts_of(tree, &split, loaded.labels, annotations));
        let bare = |files| Content::Labelled { label: None, files };
        dataset.parts.extend(parts_of(tree, &split, loaded.bare, bare));
        if !loaded.absent.is_empty() {
            dataset
                .parts
                .push(Part::new(split, Content::Listed { label: None, names: loaded.absent }));
        }
    }
    let counted_files = note_shared(&mut dataset);
    let declared: HashSet<Split> = dataset.splits().iter().map(|it| it.map(Into::into)).collect();

    // A folder beside them keeps the split of its name, if the YAML file has none of that name.
    let mut left_out = 0;
    for group in own.into_iter().filter(|&at| touched.insert(at)).map(|at| &groups[at]) {
        for member in &group.members {
            let (split, pairing) = (&member.place.split, &pairs[member.folder]);
            if !taken.contains(&member.folder) && split.is_some() && !declared.contains(split) {
                dataset.parts.push(Part::new(split.clone(), annotations(pairing.labels.clone())));
                dataset.parts.extend(pairing.bare_part(split));
                folders.push(member.folder);
                continue;
            }
            let is_own = !taken.contains(&member.folder) || folders.contains(&member.folder);
            for &file in pairing.labels.iter().filter(|it| is_own && !counted_files.contains(it)) {
                finder.skip(file, "no split of the YAML file has it");
                left_out += 1;
            }
        }
        add_unlabelled_splits(finder, group, &mut dataset);
    }
    let yaml_name = shown(&*tree.files[yaml.file].name);
    if left_out > 0 {
        let files = counted(left_out, "label file");
        dataset.notes.push(format!("{files} left out, which no split of {yaml_name} has"));
    }
    for (split, lost, is_partly_found) in lost {
        let is_named = tree.files[yaml.file].is_named;
        let is_needed = split == TRAIN || (is_named && split == VALIDATION) || is_partly_found;
        let lost = shown(lost);
        if !is_partly_found && dataset.splits().contains(&Some(split)) {
            continue;
        } else if is_needed {
            let way_out = if is_named {
                "correct the path"
            } else {
                "download it, or name the YAML file to have its paths followed"
            };
            let error = format!("{path}: {lost} was not found: {way_out}");
            dataset.errors.push((Some(split.to_owned()), error));
        } else if split == VALIDATION {
            dataset
                .notes
                .push(format!("{yaml_name} names {lost} for validation, which was not found"));
        }
    }
    let mut draft = Draft::new(dataset, root, folders);
    note_pairs(finder, pairs, &mut draft);
    draft
}

fn exists(tree: &Tree, path: &str) -> bool {
    tree.folder_at(path).is_some()
        || labels_at(tree, path).is_some()
        || tree.file_at(path).is_some()
}

fn labels_at(tree: &Tree, pictures: &str) -> Option<FolderId> {
    counterpart(tree, pictures, "images", "labels")
}

fn list_at(tree: &Tree, yaml: FileId, paths: &Paths, path: &str) -> Option<FileId> {
    let folder = &tree.folders[tree.files[yaml].folder].path;
    let meanings = has_extension(path, "txt").then(|| meanings(folder, &paths.base, path))?;
    meanings.iter().find_map(|path| tree.file_at(path))
}

/// The folder of pictures that a path means, and that of their labels. One of them is there.
fn folders_at(tree: &Tree, meanings: &[String]) -> Option<[Option<FolderId>; 2]> {
    let mut found = meanings.iter().map(|path| [tree.folder_at(path), labels_at(tree, path)]);
    found.find(|pair| pair.iter().flatten().any(|&folder| tree.folders[folder].is_walked))
}

fn load(
    finder: &Finder,
    yaml: FileId,
    paths: &Paths,
    pairs: &Pairs,
    texts: &ListTexts,
) -> Vec<(&'static str, Loaded)> {
    let tree = finder.tree;
    let home = &tree.folders[tree.files[yaml].folder].path;
    let mut splits: Vec<(_, Loaded)> = Vec::new();
    let mut seen = HashSet::default();
    for (split, path) in paths.splits.iter().filter(|it| seen.insert(*it)) {
        let at = splits.iter().position(|(own, _)| own == split).unwrap_or_else(|| {
            splits.push((*split, Loaded::default()));
            splits.len() - 1
        });
        let loaded = &mut splits[at].1;
        let is_found = match list_at(tree, yaml, paths, path) {
            Some(list) => load_list(finder, list, &texts[&list], home, pairs, loaded),
            None => folders_at(tree, &meanings(home, &paths.base, path))
                .map(|tops| load_folders(finder, tops, pairs, loaded))
                .is_some(),
        };
        if !is_found {
            loaded.lost.get_or_insert_with(|| path.clone());
        }
    }
    splits
}

fn load_folders(finder: &Finder, tops: [Option<FolderId>; 2], pairs: &Pairs, loaded: &mut Loaded) {
    let (tree, mut paired) = (finder.tree, HashSet::default());
    for folder in tops.into_iter().flatten().flat_map(|top| tree.below(top)) {
        let is_placed = tree.folders[folder].path.split('/').any(|name| name == "labels");
        if let Some(pairing) = pairs.get(folder).filter(|it| is_placed || it.pictures.is_some()) {
            loaded.labels.extend(&pairing.labels);
            loaded.bare.extend(&pairing.bare);
            loaded.folders.push(folder);
            let apart = counterpart(tree, &tree.folders[folder].path, "labels", "images");
            paired.extend(pairing.pictures.into_iter().chain(apart).chain([folder]));
        }
    }
    let others =
        tops[0].into_iter().flat_map(|top| tree.below(top)).filter(|it| !paired.contains(it));
    loaded.bare.extend(others.flat_map(|folder| media_in(finder, folder)));
}

/// Returns whether the list could be used, or has failed the split.
fn load_list(
    finder: &Finder,
    list: FileId,
    text: &std::result::Result<String, String>,
    home: &str,
    pairs: &Pairs,
    loaded: &mut Loaded,
) -> bool {
    let tree = finder.tree;
    loaded.lists.push(list);
    let text = match text {
        Ok(text) => text,
        Err(error) => {
            loaded.error.get_or_insert_with(|| error.clone());
            return true;
        }
    };
    let (mut places, mut absent) = (HashMap::default(), Vec::new());
    let mut seen = HashSet::default();
    for (path, _) in lines(text).filter_map(media_path).filter(|it| seen.insert(it.0)) {
        let (folder, name) = path.split_at(path.rfind(['/', '\\']).map_or(0, |at| at + 1));
        let [pictures, labels] = *places.entry(folder).or_insert_with(|| {
            let starts = [&tree.folders[tree.files[list].folder].path, home];
            let [pictures, labels] =
                folders_at(tree, &starts.map(|it| meanings(it, "", folder)).concat())
                    .unwrap_or_default();
            let labels = labels.into_iter().chain(pictures).find(|&it| pairs.get(it).is_some());
            loaded.folders.extend(labels);
            [pictures, labels]
        });
        let label = labels.and_then(|folder| tree.file_in(folder, &[stem(name), ".txt"].concat()));
        let counts =
            |label: &FileId| pairs[tree.files[*label].folder].labels.binary_search(label).is_ok();
        match (label.filter(counts), pictures.and_then(|folder| tree.file_in(folder, name))) {
            (Some(label), _) => loaded.labels.push(label),
            (None, Some(picture)) => loaded.bare.push(picture),
            // The trainer drops a picture that is not there.
            _ if labels.is_some_and(|folder| pairs.has_pictures(folder)) => {}
            _ => absent.push(path.to_owned()),
        }
    }
    let is_found = places.values().flatten().any(Option::is_some);
    loaded.absent.extend(absent.into_iter().filter(|_| is_found));
    is_found
}
