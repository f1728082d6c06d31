//! Takes the path of a table apart: its data set, its split and its shard's number.

use std::sync::LazyLock;

use foldhash::HashSet;
use lrid_read::splits::{split_in, split_named, usual_name};
use lrid_store::tree::{FileType, Tree, parent_and_name};
use regex::Regex;

use crate::dataset::{Split, TableFile};
use crate::kinds::whole;

#[rustfmt::skip]
const EXTENSIONS: [&str; 34] = [
    "csv", "parquet", "tsv", "txt", "dat", "data", "pq", "arrow", "arrows", "feather", "ipc",
    "json", "jsonl", "ndjson", "arff", "tab", "ts", "npy", "npz", "mat", "xlsx", "svm", "libsvm",
    "conll", "conllu", "ft", "snappy", "zstd", "zst", "gzip", "gz", "lz4", "br", "bz2",
];
const PACKED: [&str; 4] = [".gz", ".bz2", ".xz", ".zst"];
const ARCHIVES: [&str; 7] = [".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst"];
pub const MARKS: [char; 4] = ['-', '_', '.', ' '];

/// The files of a data set have the same folder, rest and extension.
pub type Key<'a> = (&'a str, &'a str, &'a str);

#[derive(Debug, Clone)]
pub struct Name<'a> {
    pub table: TableFile,
    /// That of its data set: above the folders of its split and its partitions.
    pub folder: &'a str,
    /// The name without its split, its shard's number and its extensions.
    pub rest: String,
    pub extension: String,
    pub split: Split,
    pub is_shard: bool,
    /// Its number, and how many there are, if it says so.
    pub one_of: Option<(u32, u32)>,
    /// A number after its split, which may be that of a shard or of a fold.
    pub number: Option<&'a str>,
}

impl<'a> Name<'a> {
    /// Each folder in one of `of_splits` is a split, whatever it is called.
    pub fn new(tree: &'a Tree, table: TableFile, of_splits: &HashSet<&str>) -> Self {
        let file = &tree.files[table.file];
        let mut name = Self {
            table,
            folder: &tree.folders[file.folder].path,
            rest: String::new(),
            extension: String::new(),
            split: None,
            is_shard: false,
            one_of: None,
            number: None,
        };
        if file.kind == FileType::Regular {
            let stem = stem_of(&file.name);
            name.extension = extension_of(&file.name[stem.len()..]);
            name.take_partitions();
            let stem = name.take_shard(stem);
            name.take_split(stem, of_splits);
        } else {
            name.rest = file.name.to_string();
        }
        name
    }

    pub fn key(&self) -> Key<'_> {
        (self.folder, &self.rest, &self.extension)
    }

    fn take_partitions(&mut self) {
        for (key, value) in &self.table.partitions {
            self.is_shard = true;
            if key.eq_ignore_ascii_case("split") {
                let value = String::from_utf8_lossy(value.as_deref().unwrap_or_default());
                self.split = Some(usual_name(&value).to_owned()).filter(|it| !it.is_empty());
            }
            let (above, own) = parent_and_name(self.folder);
            if own.contains('=') {
                self.folder = above;
            }
        }
    }

    /// Returns the stem without the shard's number.
    fn take_shard(&mut self, stem: &'a str) -> &'a str {
        if let Some((before, number, total)) = one_of(stem) {
            (self.one_of, self.is_shard) = (Some((number, total)), true);
            before
        } else if let Some(before) = before_part(stem) {
            self.is_shard = true;
            before
        } else if self.is_shard && split_in(stem).is_none() {
            // Its writer has named it at random.
            ""
        } else {
            stem
        }
    }

    fn take_split(&mut self, mut stem: &'a str, of_splits: &HashSet<&str>) {
        let (above, parent) = parent_and_name(self.folder);
        let in_folder = match without_archive(parent) {
            parent if of_splits.contains(above) => Some(usual_name(parent)),
            bare if bare != parent => split_named(stem_of(bare)),
            parent => split_named(parent),
        };
        if self.is_shard && says_nothing(stem) && in_folder.is_none() && stem_of(parent) != parent {
            // The folder stands for a file, as in train.parquet/part-0.parquet.
            (self.folder, stem) = (above, stem_of(parent));
        }
        let own = split_in(stem);
        if let Some(split) = in_folder.filter(|split| own.is_none_or(|own| own.split == *split)) {
            self.folder = above;
            self.split.get_or_insert_with(|| split.to_owned());
        }
        if let Some(own) = own {
            self.number = numbered(own.after).filter(|it| it.0.is_empty()).map(|it| it.1);
            self.split.get_or_insert_with(|| own.split.to_owned());
            self.rest = joined(own.before, if self.number.is_some() { "" } else { own.after });
        } else if (self.split.is_some() && numbered(stem).is_some_and(|it| says_nothing(it.0)))
            || (self.extension == ".parquet" && stem.len() > 3 && is_padded(stem))
        {
            self.is_shard = true;
        } else {
            stem.clone_into(&mut self.rest);
        }
        if self.is_shard && self.rest.eq_ignore_ascii_case("data") {
            self.rest.clear();
        }
    }
}

pub fn joined(before: &str, after: &str) -> String {
    let (before, after) = (before.trim_end_matches(MARKS), after.trim_start_matches(MARKS));
    [before, after].join(if before.is_empty() || after.is_empty() { "" } else { "_" })
}

/// The name of a folder, and of an archive as if it were unpacked.
pub fn without_archive(name: &str) -> &str {
    ARCHIVES.iter().find_map(|ending| without_ending(name, ending)).unwrap_or(name)
}

pub fn without_ending<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (before, own) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    own.eq_ignore_ascii_case(ending).then_some(before)
}

/// The name without the extensions of tables.
pub fn stem_of(mut name: &str) -> &str {
    // Spark numbers the files of a task `c000`, and so on.
    let is_count = |it: &str| it.len() == 4 && it.starts_with('c') && is_digits(&it[1..]);
    while let Some((stem, extension)) = name.rsplit_once('.') {
        let is_known =
            EXTENSIONS.iter().chain(&["xz"]).any(|it| it.eq_ignore_ascii_case(extension));
        if !is_known && !is_count(extension) {
            break;
        }
        name = stem;
    }
    name
}

/// The last extension, and the one before it where the file is packed. Spark names the codec
/// before `.parquet`, and that may differ from part to part.
fn extension_of(all: &str) -> String {
    let all = all.to_ascii_lowercase();
    let mut start = all.rfind('.').unwrap_or_default();
    if PACKED.contains(&&all[start..]) {
        start = all[..start].rfind('.').unwrap_or_default();
    }
    all[start..].to_owned()
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_padded(text: &str) -> bool {
    text.starts_with('0') && is_digits(text)
}

fn says_nothing(stem: &str) -> bool {
    ["", "data", "dataset"].iter().any(|word| word.eq_ignore_ascii_case(stem))
}

/// The text before a last number of up to nine digits and its mark, and that number.
fn numbered(stem: &str) -> Option<(&str, &str)> {
    let (before, number) = stem.split_at(stem.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    (1..=9).contains(&number.len()).then(|| (before.strip_suffix(MARKS).unwrap_or(before), number))
}

/// As in `train-00001-of-00004`, which the hub may follow with a hash.
fn one_of(stem: &str) -> Option<(&str, u32, u32)> {
    let is_hash = |text: &str| text.len() == 16 && text.bytes().all(|it| it.is_ascii_hexdigit());
    let stem = stem.rsplit_once('-').filter(|it| is_hash(it.1)).map_or(stem, |it| it.0);
    let (before, total) = numbered(stem)?;
    let (before, number) = numbered(before.strip_suffix("of")?.strip_suffix(['-', '_'])?)?;
    Some((before, number.parse().ok()?, total.parse().ok()?))
}

/// The text before the number that Spark, Hive, Dask or Arrow gives a part.
fn before_part(stem: &str) -> Option<&str> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        whole(r"(part|shard|chunk)[-_.]?([mr]-)?\d+([-_][0-9a-f][-_0-9a-f]*|-tid-.*)?")
    });
    static UNNAMED: LazyLock<Regex> = LazyLock::new(|| whole(r"\d{6}_\d+|data-\d{5}"));
    if !stem.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let starts = stem.match_indices(['-', '_', '.']).map(|(at, _)| (at, at + 1));
    let may_start = |at: usize| {
        matches!(stem.as_bytes().get(at), Some(b'p' | b'P' | b's' | b'S' | b'c' | b'C'))
    };
    let found = [(0, 0)]
        .into_iter()
        .chain(starts)
        .find(|it| may_start(it.1) && PART.is_match(&stem[it.1..]));
    found.map(|(end, _)| &stem[..end]).or_else(|| UNNAMED.is_match(stem).then_some(""))
}

/// The path of another shard of the set that `path` is in.
pub fn with_number(path: &str, number: u32) -> String {
    let end = ["-of-", "_of_", "-of_", "_of-"].iter().filter_map(|it| path.rfind(it)).max();
    let (before, after) = path.split_at(end.unwrap_or(path.len()));
    let start = before.trim_end_matches(|c: char| c.is_ascii_digit());
    format!("{start}{number:0width$}{after}", width = before.len() - start.len())
}
