//! Takes the path of a table apart: its data set, its split and its shard's number.

use std::sync::LazyLock;

use lrid_read::splits::{SplitWord, TRAIN, is_weak, split_in, usual_name};
use lrid_store::tree::{Tree, parent_and_name};
use regex::Regex;

use super::extensions::{extension_of, stem_of, without_archive};
use crate::dataset::{Split, TableFile};
use crate::kinds::whole;

pub const MARKS: [char; 4] = ['-', '_', '.', ' '];
/// As in `X_train` beside `y_train`, or `train_text` beside `train_labels`.
pub const FEATURES: [&str; 9] =
    ["x", "text", "texts", "sentences", "samples", "features", "inputs", "values", "images"];
pub const LABELS: [&str; 5] = ["y", "label", "labels", "target", "targets"];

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
    /// Where its own name tells the split: the text before the word, and the text from it on.
    pub around_split: Option<(&'a str, &'a str)>,
    /// The name of the folder that tells its split, if one does.
    pub split_folder: Option<&'a str>,
    pub is_shard: bool,
    /// Its number, and how many there are, if it says so.
    pub one_of: Option<(u32, u32)>,
    /// A number after its split, which may be that of a shard or of a fold.
    pub number: Option<&'a str>,
}

impl<'a> Name<'a> {
    /// Words such as `eval` tell a split only `with_weak_words`.
    pub fn new(tree: &'a Tree, table: TableFile, with_weak_words: bool) -> Self {
        let file = &tree.files[table.file];
        let mut name = Self {
            table,
            folder: &tree.folders[file.folder].path,
            rest: String::new(),
            extension: extension_of(&file.name),
            split: None,
            around_split: None,
            split_folder: None,
            is_shard: false,
            one_of: None,
            number: None,
        };
        let stem = stem_of(&file.name);
        let (above, parent) = parent_and_name(name.folder);
        let unpacked = without_archive(parent);
        if unpacked != parent && stem_of(unpacked) == stem && split_in(stem).is_some() {
            // Kaggle packs each file by itself, as in train.csv.zip/train.csv.
            name.folder = above;
        }
        name.take_partitions();
        let stem = name.take_shard(stem);
        name.take_split(stem, |text| {
            split_in(text).filter(|it| with_weak_words || !is_weak(it.split))
        });
        name
    }

    pub fn key(&self) -> Key<'_> {
        (self.folder, &self.rest, &self.extension)
    }

    /// A name for its data set that tells it from one in another format.
    pub fn pattern(&self) -> String {
        format!("{}{}*{}", self.folder, self.rest, self.extension)
    }

    /// The rest before its last word, if that is one of these.
    pub fn before_word(&self, words: &[&str]) -> Option<&str> {
        let (before, last) = self.rest.split_at(self.rest.rfind(MARKS).map_or(0, |at| at + 1));
        words.iter().any(|word| word.eq_ignore_ascii_case(last)).then_some(before)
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

    fn take_split(
        &mut self,
        mut stem: &'a str,
        word_in: impl Fn(&'a str) -> Option<SplitWord<'a>>,
    ) {
        let split_of = |folder: &'a str| {
            let word = word_in(without_archive(parent_and_name(folder).1))?;
            (word.before.is_empty() && word.after.is_empty()).then_some(word.split)
        };
        let (above, parent) = parent_and_name(self.folder);
        if self.is_shard && says_nothing(stem) && stem_of(parent) != parent {
            // The folder stands for a file, as in train.parquet/part-0.parquet.
            (self.folder, stem) = (above, stem_of(parent));
        }
        let own = word_in(stem);
        // Other splits are often cut from the training data, and left in its folder.
        let in_folder = split_of(self.folder)
            .filter(|it| *it == TRAIN || own.is_none_or(|own| own.split == *it));
        // An archive may repeat its name within, as in train.zip/train/.
        while in_folder.is_some() && split_of(self.folder) == in_folder {
            let (above, parent) = parent_and_name(self.folder);
            (self.folder, self.split_folder) = (above, Some(parent));
            self.split =
                self.split.take().or(own.map(|it| it.split).or(in_folder).map(str::to_owned));
        }
        if let Some(own) = own {
            self.around_split = Some(stem.split_at(own.before.len()));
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
pub fn numbered(stem: &str) -> Option<(&str, &str)> {
    let (before, number) = stem.split_at(stem.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    (1..=9).contains(&number.len()).then(|| (before.strip_suffix(MARKS).unwrap_or(before), number))
}

/// As in `train-00001-of-00004`, which the hub may follow with a hash.
pub fn one_of(stem: &str) -> Option<(&str, u32, u32)> {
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
