//! Which tables may name media, by a glance at their first lines.

use foldhash::HashMap;
use lrid_core::error::Result;
use lrid_store::tree::{FileId, FileType, FolderId};

use crate::finder::Finder;
use crate::kinds::Kind;
use crate::layouts::annotated::index::Index;
use crate::layouts::annotated::lists::{lines, media_path};
use crate::layouts::annotated::words::Pattern;
use crate::layouts::annotated::{decoded, is_open};

const GLANCE_BYTES: usize = 1 << 12;
const GLANCE_LINES: usize = 8;
const BATCH: usize = 1024;
/// More tables than this in one folder are shards, or there is one for each picture.
const MOST_TABLES: usize = 64;

/// A model's answers label nothing.
static OUTPUT: Pattern = Pattern::anywhere("predict|(^|[^a-z])preds?[^a-z]|submi|result|output");
/// These cannot be glanced at.
static OPAQUE: Pattern =
    Pattern::whole(".*(meta|label|annot|train|val|test).*[.](parquet|xlsx|gz)");

pub struct Candidate {
    pub file: FileId,
    /// The folders below which its media may lie, nearest first.
    pub scopes: Vec<FolderId>,
    /// Whether each line is the name of a file and nothing else.
    pub is_bare: bool,
}

pub struct Candidates<'a> {
    pub tables: Vec<Candidate>,
    /// Of the free media below each scope.
    pub indexes: HashMap<FolderId, Index<'a>>,
}

fn free_media<'a>(finder: &'a Finder, folder: FolderId) -> impl Iterator<Item = FileId> + 'a {
    finder.free_in(folder).filter(|&file| finder.kinds[file] == Kind::Media)
}

pub fn candidates<'a>(finder: &Finder<'a>) -> Result<Candidates<'a>> {
    let tree = finder.tree;
    // Below each folder: its media, and its folders with tables. Fewer media than that are figures.
    let (mut totals, mut tables) = (vec![0; tree.folders.len()], vec![0; tree.folders.len()]);
    for (folder, own) in tree.folders.iter().enumerate().rev() {
        totals[folder] += free_media(finder, folder).count();
        tables[folder] +=
            finder.free_in(folder).filter(|&it| finder.kinds[it] == Kind::Data).count().min(1);
        if let Some(parent) = own.parent {
            totals[parent] += totals[folder];
            tables[parent] += tables[folder];
        }
    }
    let mut near = Vec::new();
    for folder in 0..tree.folders.len() {
        let scopes =
            tree.above(folder).take(2).filter(|&it| totals[it] > tables[it] && is_open(tree, it));
        let mut scopes: Vec<_> = scopes.collect();
        scopes.dedup_by_key(|scope| totals[*scope]);
        let is_table = |&file: &FileId| {
            finder.kinds[file] == Kind::Data && tree.files[file].kind == FileType::Regular
        };
        // A list may have a legend though its media lie elsewhere.
        let has_legend =
            ["label_list.txt", "classes.txt"].iter().any(|it| tree.file_in(folder, it).is_some());
        let tables = finder
            .free_in(folder)
            .take_while(|_| has_legend || !scopes.is_empty())
            .filter(is_table);
        let tables: Vec<_> = tables.take(MOST_TABLES + 1).collect();
        if tables.len() <= MOST_TABLES {
            let tables =
                tables.into_iter().filter(|&file| !OUTPUT.matches(&*tree.files[file].name));
            near.extend(tables.map(|file| Candidate {
                file,
                scopes: scopes.clone(),
                is_bare: false,
            }));
        }
    }

    let mut found = Candidates { tables: Vec::new(), indexes: HashMap::default() };
    while !near.is_empty() {
        let batch: Vec<_> = near.drain(near.len().saturating_sub(BATCH)..).collect();
        let files: Vec<_> = batch.iter().map(|table| table.file).collect();
        for (mut table, head) in batch.into_iter().zip(finder.heads(&files, GLANCE_BYTES)?) {
            for &scope in &table.scopes {
                let media =
                    || tree.below(scope).flat_map(|folder| free_media(finder, folder)).collect();
                found.indexes.entry(scope).or_insert_with(|| Index::new(tree, media()));
            }
            let text = decoded(&head.unwrap_or_default());
            let first: Vec<_> = lines(&text).take(GLANCE_LINES).collect();
            let is_known =
                |name: &str| table.scopes.iter().any(|it| found.indexes[it].has_stem(name));
            let names_one = |line: &&&str| {
                let mut cells = line.split(['\t', ',', ';', '"', '|']).map(str::trim);
                cells.any(|cell| {
                    media_path(cell).is_some()
                        || cell.split(' ').take(1).chain([cell]).any(is_known)
                })
            };
            let hits = first.iter().filter(names_one).count();
            if (hits > 0 && 3 * hits >= first.len())
                || OPAQUE.matches(&*tree.files[table.file].name)
            {
                let is_name = |line: &&str| match media_path(line) {
                    Some((path, rest)) => rest.is_empty() && !path.contains([',', '\t', ';']),
                    None => is_known(line),
                };
                table.is_bare = hits > 0 && first.iter().all(is_name);
                found.tables.push(table);
            }
        }
    }
    found.tables.sort_unstable_by_key(|table| table.file);
    Ok(found)
}
