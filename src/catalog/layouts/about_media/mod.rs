//! Tables and lists whose cells name pictures, sounds or videos. They label those files or give
//! their splits, and so come before the names of folders.

mod finding;
mod reading;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::columns::Basis;
use lrid_store::tree::{FileId, FolderId, Tree};

pub use self::reading::{Cells, Description};
use super::annotated::legends::{LEGEND, Legends};
use super::annotated::media_in;
use super::annotated::words::{Pattern, stem, sure_split};
use crate::dataset::ClassNames;
use crate::finder::{Described, Finder};

const LABELLED: &str = "a table labels it";
/// Such folders only keep a large set in parts.
static NUMBERED: Pattern = Pattern::whole(
    "(.*[-_ ])?(fold|part|batch|chunk|shard|images?|audio|set|session|subject)s?[-_ ]?[0-9]+",
);

/// Columns that say how a file was made, and not what it shows.
static PROPERTY: Pattern = Pattern::anywhere(
    "width|height|size|format|channels|rate|duration|camera|device|source|site|licen[cs]e|author|date",
);
/// With so few columns, little else can be the target.
const NARROW: usize = 3;

/// All that name media which no data set has yet.
pub fn descriptions(finder: &Finder) -> Result<Vec<Description>> {
    let found = finding::candidates(finder)?;
    let read = finder.stores.map(&found.tables, finder.threads, finder.stop, |table| {
        reading::describe(finder, table, &found.indexes)
    })?;
    Ok(read.into_iter().flatten().collect())
}

/// The folders whose files the tables label are no classes.
pub fn overrule_folders(finder: &mut Finder, descriptions: &[Description]) {
    let tree = finder.tree;
    let tables = descriptions.iter().filter(|it| it.has_labels() && is_sure(tree, it));
    let files: HashSet<_> = tables.flat_map(Description::media).collect();
    let mut named = HashMap::<FolderId, usize>::default();
    for &file in &files {
        *named.entry(tree.files[file].folder).or_default() += 1;
    }
    // Class folders go together. A table of a few examples, or of one class, leaves them all.
    let parents: HashSet<_> =
        named.keys().filter_map(|&folder| tree.folders[folder].parent).collect();
    for parent in parents {
        let children = tree.folders[parent].folders.iter().copied();
        let children = children.filter(|&child| sure_split(tree.folders[child].name()).is_none());
        let sizes = children.map(|child| (child, media_in(finder, child).count()));
        let sizes: Vec<_> = sizes.filter(|(_, size)| *size > 0).collect();
        let some: Vec<_> =
            sizes.iter().filter_map(|(child, _)| named.get(child).copied()).collect();
        if 2 * some.len() > sizes.len()
            && 2 * some.iter().sum::<usize>() >= sizes.iter().map(|it| it.1).sum()
        {
            finder.annotated.extend(sizes.iter().map(|(child, _)| child));
        }
    }
}

/// A guess among many columns may be a camera or a size, so beside class folders both are reported.
fn is_sure(tree: &Tree, table: &Description) -> bool {
    let folder = |file: FileId| tree.files[file].folder;
    let folders: HashSet<_> = table.media().map(folder).collect();
    let pairs: HashSet<_> =
        table.rows().filter_map(|(file, label)| Some((folder(file?), label))).collect();
    let labels: HashSet<_> = pairs.iter().map(|(_, label)| label).collect();
    table.basis >= Basis::Named
        || (pairs.len() == folders.len() && labels.len() == folders.len())
        || (!PROPERTY.matches(&table.target)
            && (table.width <= NARROW
                || stem(&tree.files[table.file].name) == "metadata"
                || folders.iter().all(|&folder| NUMBERED.matches(tree.folders[folder].name()))))
}

/// The media that are still free, and the legend beside a table, go to the data set that takes it.
pub fn hand_to_tables(finder: &mut Finder, descriptions: &[Description]) -> Result<()> {
    let tree = finder.tree;
    let tables =
        descriptions.iter().filter(|table| table.has_labels() && finder.is_free(table.file));
    let (tables, homes): (Vec<_>, Vec<_>) =
        tables.map(|it| (it, tree.files[it.file].folder)).unzip();
    let legends = Legends::read(finder, &[], &homes)?;
    for (table, home) in tables.into_iter().zip(homes) {
        let media: HashSet<_> = table.media().collect();
        // A few rows may be there twice by mistake.
        let is_clustered = 20 * table.media().count() > 21 * media.len();
        let free = media.into_iter().filter(|&file| finder.is_free(file));
        let used = free.map(|file| (file, LABELLED)).collect();
        let mut described = Described { used, class_names: None, is_clustered };
        let mut near = legends.in_folder(home).iter().filter(|legend| legend.file != table.file);
        if let Some((file, names)) = near.find_map(|it| Some((it.file, it.names.as_ref().ok()?))) {
            finder.skip(file, "it is a list of names, not of samples");
            if fits(tree, table, names) {
                described.class_names = Some(names.clone());
                described.used.push((file, LEGEND));
            }
        }
        finder.described.insert(table.file, described);
    }
    Ok(())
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
