//! Tables and lists whose cells name pictures, sounds or videos. They label those files or give
//! their splits, and so come before the names of folders.

mod finding;
mod reading;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::columns::Basis;
use lrid_store::tree::{FileId, FolderId, Tree};

pub use self::reading::Description;
use super::annotated::legends::{LEGEND, Legends};
use super::annotated::media_in;
use super::annotated::words::{Pattern, stem};
use crate::dataset::ClassNames;
use crate::finder::{Described, Finder};

const LABELLED: &str = "a table labels it";
/// Such folders only keep a large set in parts.
static NUMBERED: Pattern = Pattern::whole(
    "(.*[-_ ])?(fold|part|batch|chunk|shard|images?|audio|set|session|subject)s?[-_ ]?[0-9]+",
);

/// All that name media which no data set has yet.
pub fn descriptions(finder: &Finder) -> Result<Vec<Description>> {
    let found = finding::candidates(finder)?;
    let read = finder.stores.map(&found.tables, finder.threads, finder.stop, |table| {
        reading::describe(finder, table, &found.indexes)
    })?;
    Ok(read.into_iter().flatten().collect())
}

/// The folders whose files the tables label are no classes. Those files are used by the data set
/// that each table later joins.
pub fn hand_to_tables(finder: &mut Finder, descriptions: &[Description]) -> Result<()> {
    let tree = finder.tree;
    let tables: Vec<_> = descriptions.iter().filter(|it| it.has_labels()).collect();
    let mut named = HashMap::<FolderId, HashSet<FileId>>::default();
    for table in tables.iter().filter(|table| overrules_folders(tree, table)) {
        for file in table.media() {
            named.entry(tree.files[file].folder).or_default().insert(file);
        }
    }
    // A table of a few examples says nothing of the others. The classes of a parent go together.
    let mut shares = HashMap::<Option<FolderId>, (usize, usize)>::default();
    for (&folder, files) in &named {
        let (some, all) = shares.entry(tree.folders[folder].parent).or_default();
        (*some, *all) = (*some + files.len(), *all + media_in(finder, folder).count());
    }
    let is_covered = |folder: &FolderId| matches!(shares[&tree.folders[*folder].parent], (some, all) if 2 * some >= all);
    finder.annotated.extend(named.into_keys().filter(is_covered));

    let homes: Vec<_> = tables.iter().map(|table| tree.files[table.file].folder).collect();
    let legends = Legends::read(finder, &[], &homes)?;
    for (table, home) in tables.into_iter().zip(homes) {
        let media = table.media().filter(|&it| finder.annotated.contains(&tree.files[it].folder));
        let used = media.map(|file| (file, LABELLED)).collect();
        finder.described.insert(table.file, Described { used, class_names: None });
        let mut near = legends.in_folder(home).iter().filter(|it| it.file != table.file);
        let legend = near.find_map(|it| Some((it.file, it.names.as_ref().ok()?)));
        if let Some((file, names)) = legend.filter(|(_, names)| fits(tree, table, names)) {
            let described = finder.described.entry(table.file).or_default();
            described.class_names = Some(names.clone());
            described.used.push((file, LEGEND));
        }
    }
    Ok(())
}

/// A guessed column may be a camera or a size, so beside class folders both are reported.
fn overrules_folders(tree: &Tree, table: &Description) -> bool {
    let folders: HashSet<_> = table.media().map(|file| tree.files[file].folder).collect();
    table.basis >= Basis::Named
        || stem(&tree.files[table.file].name) == "metadata"
        || folders.iter().all(|&folder| NUMBERED.matches(tree.folders[folder].name()))
        || folders.len() == 1
}

/// Whether each label is a code of the legend, and no class folder tells against its name.
fn fits(tree: &Tree, table: &Description, names: &ClassNames) -> bool {
    let by_code: HashMap<_, _> =
        names.iter().map(|(code, name)| (code.to_string(), name)).collect();
    let folder = |file: FileId| tree.folders[tree.files[file].folder].name();
    let pairs: HashSet<_> = table.rows().map(|(file, label)| (file.map(folder), label)).collect();
    let Some(pairs) = pairs
        .iter()
        .map(|(folder, label)| Some((*folder, *by_code.get(*label)?)))
        .collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    let folders: HashSet<_> = pairs.iter().filter_map(|(folder, _)| *folder).collect();
    let are_classes = folders.len() > 1 && folders.len() == pairs.len();
    let agrees =
        |&(folder, name): &(Option<&str>, &String)| folder.is_some_and(|it| name.contains(it));
    let is_of_a_folder = |name: &String| folders.iter().any(|folder| name.contains(folder));
    let disagrees = are_classes && is_of_a_folder(pairs[0].1) && !pairs.iter().all(agrees);
    !pairs.is_empty() && !disagrees
}
