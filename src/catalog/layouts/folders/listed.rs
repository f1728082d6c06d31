//! Lists beside class folders: they give the splits, or the classes of a split with no folders.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::splits::{TRAIN, TRAINVAL, VALIDATION, usual_name};
use lrid_store::tree::{FileId, FolderId, Tree};

use super::classes_of;
use crate::dataset::{Content, Dataset, Part, Split};
use crate::finder::{Claim, Finder};
use crate::layouts::about_media::{Cells, Description};
use crate::layouts::annotated::lists::{note_shared, read_lists};
use crate::layouts::annotated::words::{counted, stem, sure_split, word_in};
use crate::layouts::annotated::{LIST, media_in};

/// `roots` has the folder of each data set of class folders, with its position in the finder.
pub fn apply(
    finder: &mut Finder,
    roots: &HashMap<FolderId, usize>,
    descriptions: &[Description],
) -> Result<()> {
    let tree = finder.tree;
    let mut lists = BTreeMap::<usize, Vec<&Description>>::new();
    let mut labelled = HashSet::default();
    for &at in roots.values().filter(|_| !descriptions.is_empty()) {
        let parts = finder.datasets[at].parts.iter();
        let parts =
            parts.filter(|it| matches!(it.content, Content::Labelled { label: Some(_), .. }));
        labelled.extend(parts.map(|part| (at, part.split.clone())));
    }
    for description in descriptions {
        let Some(first) = description.media().next() else { continue };
        let mut above = tree.above(tree.files[first].folder);
        let Some((root, &at)) = above.find_map(|folder| roots.get_key_value(&folder)) else {
            continue;
        };
        let top = tree.above(tree.files[first].folder).take_while(|folder| folder != root).last();
        if let Some(split) = top.and_then(|top| sure_split(tree.folders[top].name()))
            && !labelled.contains(&(at, Some(split.to_owned())))
            && add_labels(tree, &mut finder.datasets[at], split, description)
        {
            labelled.insert((at, Some(split.to_owned())));
            for file in description.media().chain([description.file]) {
                finder.claims[file] = Claim::Dataset;
            }
            let folders: HashSet<_> = description.media().map(|it| tree.files[it].folder).collect();
            let files = folders.into_iter().flat_map(|folder| media_in(finder, folder));
            let files: Vec<_> = files.filter(|&file| finder.is_free(file)).collect();
            for &file in &files {
                finder.claims[file] = Claim::Dataset;
            }
            let rest = Content::Labelled { label: None, files };
            finder.datasets[at].parts.push(Part::new(Some(split.to_owned()), rest));
        } else if !description.has_labels() {
            lists.entry(at).or_default().push(description);
        }
    }
    for (at, lists) in lists {
        let mut dataset = std::mem::take(&mut finder.datasets[at]);
        if dataset.splits() == [None] {
            split_by_lists(finder, &mut dataset, &lists)?;
        }
        dataset.used.iter().for_each(|(file, _)| finder.claims[*file] = Claim::Dataset);
        finder.datasets[at] = dataset;
    }
    Ok(())
}

/// Takes the labels of a split that has none from a table, if they are the data set's classes.
fn add_labels(tree: &Tree, dataset: &mut Dataset, split: &str, table: &Description) -> bool {
    let is_of_split = |part: &Part| part.split.as_deref() == Some(split);
    let classes = classes_of(dataset);
    let are_classes = |texts: &[String]| {
        2 * texts.iter().filter(|it| classes.contains(&***it)).count() > texts.len()
    };
    let folder_of = |file: &Option<FileId>| Some(tree.folders[tree.files[(*file)?].folder].name());
    let labels: Option<Vec<_>> =
        match table.columns.iter().find(|column| are_classes(&column.texts)) {
            Some(column) => Some(column.iter().collect()),
            // The table has codes, and the folders have their names.
            None => table
                .files
                .iter()
                .map(|file| folder_of(file).filter(|it| classes.contains(it)))
                .collect(),
        };
    let Some(labels) = labels else { return false };

    let (mut by_class, mut absent) = (BTreeMap::<_, (Vec<_>, Vec<_>)>::new(), table.absent.iter());
    for (file, label) in table.files.iter().zip(labels) {
        let (files, names) = by_class.entry(Some(label).filter(|it| !it.is_empty())).or_default();
        match file {
            Some(file) => files.push(*file),
            None => names.extend(absent.next().cloned()),
        }
    }
    let labelled: HashSet<_> = table.media().collect();
    for part in dataset.parts.iter_mut().filter(|part| is_of_split(part)) {
        if let Content::Labelled { files, .. } = &mut part.content {
            files.retain(|file| !labelled.contains(file));
        }
    }
    for (label, (files, names)) in by_class {
        let label = label.map(str::to_owned);
        let listed = (!names.is_empty()).then(|| Content::Listed { label: label.clone(), names });
        let contents = listed.into_iter().chain([Content::Labelled { label, files }]);
        dataset.parts.extend(contents.map(|content| Part::new(Some(split.to_owned()), content)));
    }
    dataset.used.push((table.file, "it labels the files of a split"));
    true
}

/// Lists belong together when their names differ only in the split. The most complete are taken.
/// What they leave is for training, unless that has a list too.
fn split_by_lists(finder: &Finder, dataset: &mut Dataset, lists: &[&Description]) -> Result<()> {
    let tree = finder.tree;
    let word_of = |file: FileId| word_in(stem(&tree.files[file].name));
    let mut families = BTreeMap::<_, Vec<&Description>>::new();
    for &list in lists {
        let own = &tree.files[list.file];
        let pattern = list.splits.as_ref().map(|_| own.name.to_string());
        if let Some(pattern) = pattern.or_else(|| Some(word_of(list.file)?.pattern)) {
            families.entry((own.folder, pattern)).or_default().push(list);
        }
    }
    let size =
        |lists: &[&Description]| lists.iter().map(|list| list.media().count()).sum::<usize>();
    let others = families.len().saturating_sub(1);
    let Some(((folder, pattern), family)) =
        families.into_iter().rev().max_by_key(|(_, it)| size(it))
    else {
        return Ok(());
    };
    if others > 0 {
        let first = tree.files[family[0].file].name.to_string();
        dataset.notes.push(format!("of several sets of lists, that of '{first}' gave the splits"));
    }
    let mut splits = HashMap::<FileId, Vec<&str>>::default();
    for list in &family {
        let of_name = word_of(list.file).map_or("", |word| word.split);
        let mut cells = list.splits.iter().flat_map(Cells::iter).map(usual_name);
        for file in &list.files {
            let split = Some(cells.next().unwrap_or(of_name)).filter(|split| !split.is_empty());
            let Some((file, split)) = file.zip(split) else { continue };
            let own = splits.entry(file).or_default();
            own.extend((!own.contains(&split)).then_some(split));
        }
        dataset.used.push((list.file, LIST));
    }
    let absent = family.iter().map(|list| list.absent.len()).sum();
    if absent > 0 {
        dataset
            .notes
            .push(format!("{} in the lists not found, and left out", counted(absent, "file")));
    }

    // A list of the same family that names nothing is empty or unreadable.
    let is_kin = |file: &FileId| {
        !family.iter().any(|list| list.file == *file)
            && tree.files[*file].name.rsplit('.').next()
                == tree.files[family[0].file].name.rsplit('.').next()
            && word_of(*file).is_some_and(|word| word.pattern == pattern)
    };
    let kin: Vec<_> = finder.free_in(folder).filter(is_kin).collect();
    for (&file, text) in kin.iter().zip(read_lists(finder, &kin)?) {
        if let (Err(error), Some(word)) = (text, word_of(file)) {
            dataset.errors.push((Some(word.split.to_owned()), error));
            dataset.used.push((file, LIST));
        }
    }
    if splits.values().flatten().any(|split| [TRAIN, VALIDATION].contains(split)) {
        for own in splits.values_mut() {
            own.retain(|split| *split != TRAINVAL);
        }
    }
    let has_train = splits.values().flatten().any(|split| *split == TRAIN)
        || dataset.splits().contains(&Some(TRAIN));
    let rest = (!has_train).then_some(TRAIN);
    let mut unlisted = 0;
    for part in std::mem::take(&mut dataset.parts) {
        let Content::Labelled { label, files } = part.content else { continue };
        let mut by_split = BTreeMap::<Option<&str>, Vec<_>>::new();
        for file in files {
            let own = splits.get(&file).map_or(&[][..], Vec::as_slice);
            for split in own {
                by_split.entry(Some(split)).or_default().push(file);
            }
            if own.is_empty() {
                by_split.entry(rest).or_default().push(file);
                unlisted += usize::from(has_train);
            }
        }
        for (split, files) in by_split {
            let split: Split = split.map(str::to_owned);
            dataset.parts.push(Part::new(split, Content::Labelled { label: label.clone(), files }));
        }
    }
    note_shared(dataset);
    dataset
        .notes
        .extend((unlisted > 0).then(|| format!("no split lists {}", counted(unlisted, "file"))));
    Ok(())
}
