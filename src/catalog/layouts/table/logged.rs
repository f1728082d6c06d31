//! Delta, Iceberg and Hudi tables. Their folders keep dead files, and only a log tells the live ones.

use std::collections::BTreeMap;

use foldhash::HashMap;
use lrid_core::error::Result;
use lrid_store::tree::{FileId, FolderId};
use lrid_store::{Kind as Stored, archive, waiting};
use percent_encoding::percent_decode_str;

use super::extensions::without_ending;
use super::table_part;
use crate::dataset::{Dataset, Evidence, Part, Partitions};
use crate::finder::{Claim, DEAD, Finder, dataset_name};
use crate::kinds::Kind;

/// The live files of a Delta table, with their paths as its log has them; or why there is no list.
pub type LiveFiles = std::result::Result<Vec<(String, Partitions)>, String>;
/// Is given the folder of a table.
pub type DeltaReader = Box<dyn Fn(&str) -> Result<LiveFiles> + Send + Sync>;

const DELTA_LOG: &str = "_delta_log";
const UNREAD: &str = "a file of a table that cannot be read";

#[derive(Clone, Copy, PartialEq)]
enum Log {
    Delta,
    Iceberg,
    Hudi,
}

pub fn find(finder: &mut Finder, files: &[FileId]) -> Result<()> {
    let tree = finder.tree;
    let mut search = Search { finder, roots: HashMap::default() };
    let mut tables = BTreeMap::<String, (Log, Vec<FileId>)>::new();
    ask_ahead(finder, files)?;
    for same in files.chunk_by(|one, other| tree.files[*one].folder == tree.files[*other].folder) {
        let is_stored = |file: &FileId| may_be_logged(&tree.files[*file].name);
        if let Some((root, log)) = same
            .iter()
            .find(|it| is_stored(it))
            .and_then(|it| search.root_of(tree.files[*it].folder))
        {
            tables
                .entry(root)
                .or_insert((log, Vec::new()))
                .1
                .extend(same.iter().filter(|it| is_stored(it)));
        }
    }
    // A table whose data files are all lost still has its log.
    for folder in (0..tree.folders.len()).filter(|it| tree.file_in(*it, DELTA_LOG).is_some()) {
        tables.entry(tree.folders[folder].path.clone()).or_insert((Log::Delta, Vec::new()));
    }
    for (root, (log, files)) in tables {
        // One file that the user names is read as it is. Several are a pattern of the shell.
        if !matches!(files[..], [only] if tree.files[only].is_named) {
            add_table(finder, &root, log, &files)?;
        }
    }
    Ok(())
}

/// For `score`: frees the live files, to have a row each. A table with an error keeps that row alone.
pub fn skip_dead(finder: &mut Finder, files: &[FileId]) -> Result<()> {
    find(finder, files)?;
    for table in std::mem::take(&mut finder.datasets) {
        let error = table.errors.first();
        let claim = error.map_or(Claim::Free, |_| Claim::Skipped(UNREAD));
        table.parts.iter().flat_map(Part::files).for_each(|file| finder.claims[*file] = claim);
        for (file, role) in &table.used {
            finder.claims[*file] = Claim::Skipped(role);
        }
        finder.datasets.extend(error.map(|(_, it)| Dataset::failed(&table.name, "table", it)));
    }
    Ok(())
}

const SIGNS: [(&str, Log); 3] =
    [(DELTA_LOG, Log::Delta), (".hoodie", Log::Hudi), ("metadata", Log::Iceberg)];

fn may_be_logged(name: &str) -> bool {
    [".parquet", ".orc", ".avro"].iter().any(|it| without_ending(name, it).is_some())
}

/// The search asks about one folder after another. A remote store remembers these answers.
fn ask_ahead(finder: &Finder, files: &[FileId]) -> Result<()> {
    let Finder { tree, stores, threads, stop, .. } = finder;
    let files = files.iter().map(|file| &tree.files[*file]).filter(|file| {
        let folder = &tree.folders[file.folder];
        !folder.is_walked && stores.is_remote(&folder.path) && may_be_logged(&file.name)
    });
    let folders: foldhash::HashSet<_> = files.map(|file| &tree.folders[file.folder].path).collect();
    let signs = folders.iter().flat_map(|path| SIGNS.map(|(name, _)| format!("{path}{name}/")));
    stores.map(&signs.collect::<Vec<_>>(), *threads, stop, |path| drop(stores.stat(path))).map(drop)
}

struct Search<'a> {
    finder: &'a Finder<'a>,
    /// For each folder that was asked about, the table that it is or lies in.
    roots: HashMap<String, Option<(String, Log)>>,
}

impl Search<'_> {
    /// Data files lie in the table's own folder, or below it in partitions and the like. That
    /// folder may be above the path that was given, and even above the current folder.
    fn root_of(&mut self, folder: FolderId) -> Option<(String, Log)> {
        let mut path = self.finder.tree.folders[folder].path.clone();
        let mut asked = Vec::new();
        let found = loop {
            if let Some(known) = self.roots.get(&path) {
                break known.clone();
            }
            asked.push(path.clone());
            if let Some(log) = self.log_in(&path) {
                break Some((path, log));
            }
            let (above, name) = lrid_store::tree::parent_and_name(&path);
            path = match name {
                "" | "." | ".." if asked.len() <= MOST_LEVELS && !path.starts_with('/') => {
                    format!("{path}../")
                }
                _ if is_inner(name) && !above.ends_with("://") => above.to_owned(),
                _ => break None,
            };
        };
        self.roots.extend(asked.into_iter().map(|path| (path, found.clone())));
        found
    }

    fn log_in(&self, path: &str) -> Option<Log> {
        let Finder { tree, stores, stop, .. } = self.finder;
        let is_metadata = |name: &str| name.contains(".metadata.json");
        // A web server lists no folders.
        if matches!(lrid_store::paths::scheme(path), Some("http" | "https"))
            && !lies_in_archive(path)
        {
            return None;
        }
        let walked = tree.folder_at(path).filter(|it| tree.folders[*it].is_walked);
        let has = |name: &str| match walked {
            Some(folder) => {
                tree.file_in(folder, name).is_some()
                    || tree.folder_at(&format!("{path}{name}/")).is_some()
            }
            None => waiting::within(stop, || stores.stat(&format!("{path}{name}/")))
                .is_ok_and(|it| it.kind == Stored::Folder),
        };
        let has_snapshots = || {
            let listed = waiting::within(stop, || stores.list(&format!("{path}metadata/")));
            listed.is_ok_and(|entries| entries.iter().any(|it| is_metadata(&it.name)))
        };
        SIGNS
            .into_iter()
            .find(|(name, log)| has(name) && (*log != Log::Iceberg || has_snapshots()))
            .map(|it| it.1)
    }
}

fn lies_in_archive(path: &str) -> bool {
    path.split('/').any(archive::has_suffix)
}

/// So many folders are tried from the current one up, where their names are not known.
const MOST_LEVELS: usize = 4;

/// Whether a table could have made this folder: a partition, `data`, a date, a prefix or an ID.
fn is_inner(name: &str) -> bool {
    name.contains('=')
        || matches!(name, "data" | "_change_data")
        || (1..=2).contains(&name.len())
        || (!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'))
        || (name.len() >= 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'))
}

/// `files` are its data files among those that were given.
fn add_table(finder: &mut Finder, root: &str, log: Log, files: &[FileId]) -> Result<()> {
    let tree = finder.tree;
    let walked = tree.folder_at(root).filter(|it| tree.folders[*it].is_walked);
    let refusal = |name: &str| {
        format!(
            "this is an {name} table, whose folder also holds dead files: load it with its own \
             library and pass it to lrid.score_table, or export it as Parquet"
        )
    };
    let live = match (log, finder.delta) {
        (Log::Iceberg, _) => Err(refusal("Apache Iceberg")),
        (Log::Hudi, _) => Err(refusal("Apache Hudi")),
        _ if lies_in_archive(root) => {
            Err("this Delta table is in an archive, where its log cannot be read: unpack it".into())
        }
        (Log::Delta, Some(read)) => read(root)?,
        (Log::Delta, None) => Err("this is a Delta table: pip install deltalake to read it".into()),
    };
    let shared =
        files.iter().map(|it| &*tree.folders[tree.files[*it].folder].path).reduce(shared_folder);
    let name = dataset_name(shared.filter(|_| walked.is_none()).unwrap_or(root), "");
    let mut dataset = Dataset { evidence: Evidence::Log, ..Dataset::new(name, "table") };
    match live {
        Ok(live) => add_live_files(finder, &mut dataset, root, files, live),
        Err(error) => {
            dataset.errors.push((None, error));
            dataset.used.extend(files.iter().map(|file| (*file, UNREAD)));
        }
    }
    dataset.used.extend(
        walked.and_then(|it| tree.file_in(it, DELTA_LOG)).map(|it| (it, "the table's log")),
    );
    finder.add(dataset);
    let below = walked
        .into_iter()
        .flat_map(|it| tree.below(it))
        .flat_map(|it| tree.folders[it].files.clone());
    let others: Vec<_> =
        below.filter(|it| finder.kinds[*it] == Kind::Data && !tree.files[*it].is_named).collect();
    for &file in files.iter().chain(&others) {
        finder.skip(file, DEAD);
    }
    Ok(())
}

fn shared_folder<'a>(mut one: &'a str, other: &'a str) -> &'a str {
    while !other.starts_with(one) {
        one = lrid_store::tree::parent_and_name(one).0;
    }
    one
}

fn add_live_files(
    finder: &Finder,
    dataset: &mut Dataset,
    root: &str,
    files: &[FileId],
    live: Vec<(String, Partitions)>,
) {
    let tree = finder.tree;
    // Writers give each file a name of its own within a partition, and the path from the root
    // is unknown for files that lie above the current folder.
    let mut by_name = HashMap::<&str, Vec<FileId>>::default();
    for &file in files {
        by_name.entry(&tree.files[file].name).or_default().push(file);
    }
    for (path, partitions) in live {
        let path = percent_decode_str(&path).decode_utf8_lossy();
        let whole = format!("{root}{path}");
        let (folder, name) = lrid_store::tree::parent_and_name(&whole);
        let is_it = |file: &FileId| {
            root.ends_with("../") && path.ends_with(tree.path(*file).trim_start_matches("./"))
        };
        let found = tree.file_at(&whole).or_else(|| by_name.get(name)?.iter().copied().find(is_it));
        let split = partitions.iter().find(|(key, _)| key.eq_ignore_ascii_case("split"));
        let split = split
            .and_then(|(_, value)| Some(String::from_utf8_lossy(value.as_ref()?).into_owned()));
        let is_walked = |path| tree.folder_at(path).is_some_and(|it| tree.folders[it].is_walked);
        match found {
            Some(file) => dataset.parts.push(table_part(split, file, partitions)),
            None if is_walked(root) || is_walked(folder) => {
                dataset.errors.push((
                    split,
                    format!(
                        "{whole}: the table's log lists this file, but it is missing: restore it"
                    ),
                ));
            }
            None => {}
        }
    }
    dataset.parts.sort_by_key(|part| part.files()[0]);
    if dataset.splits().is_empty() {
        dataset.errors.push((
            None,
            "the Delta table has no live files here: give the table's own folder, or another table"
                .into(),
        ));
    }
}
