//! The user's settings for some data sets, and which of them a path matches.
//!
//! A pattern matches a whole path, or its end from any folder on. Each is tried only on paths that
//! hold its rarest piece of plain text, so ten thousand patterns cost little more than one.

use std::sync::Arc;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use lrid_core::error::{Error, Result};
use lrid_read::request::Choice;
use lrid_store::archive::has_suffix;
use lrid_store::pattern::fits;
use lrid_store::tree::Tree;

use crate::dataset::Dataset;
use crate::scan::job::Tallying;

#[derive(Debug, Clone, Default)]
pub struct Rule {
    pub pattern: String,
    pub target: Option<Choice>,
    pub layout: Option<String>,
    pub skip: bool,
    /// Data sets with the same number here have one rule on labels, and may share a batch.
    pub labels: usize,
    pub tallying: Option<Arc<Tallying>>,
    /// Whether it only gives files a target, as `--targets` does. Such rules come last.
    pub is_target_only: bool,
}

#[derive(Default)]
pub struct Rules {
    pub list: Vec<Rule>,
    /// Each starts with `*/`.
    patterns: Vec<String>,
    pieces: Option<AhoCorasick>,
    /// For each piece, the rules that it stands for, in order.
    of_piece: Vec<Vec<usize>>,
}

impl Rules {
    pub fn new(list: Vec<Rule>) -> Result<Self> {
        if list.is_empty() {
            return Ok(Self::default());
        }
        let texts: Vec<_> = list.iter().map(|rule| slashed(&rule.pattern)).collect();
        let mut times = HashMap::<_, usize>::default();
        texts
            .iter()
            .flat_map(|text| pieces(text))
            .for_each(|it| *times.entry(it).or_default() += 1);
        let mut by_piece = HashMap::<_, Vec<_>>::default();
        for (rule, text) in texts.iter().enumerate() {
            let rarest = pieces(text).min_by_key(|it| (times[it], std::cmp::Reverse(it.len())));
            by_piece.entry(rarest.unwrap_or("/")).or_default().push(rule);
        }
        let (pieces, of_piece): (Vec<_>, _) = by_piece.into_iter().unzip();
        let pieces = Some(AhoCorasick::new(pieces).map_err(|it| Error::shape(it.to_string()))?);
        let patterns = texts.iter().map(|text| format!("*{text}")).collect();
        Ok(Self { list, patterns, pieces, of_piece })
    }

    /// The first rule that matches a file, or an archive that it lies in.
    pub fn of_file(&self, path: &str) -> Option<usize> {
        self.of_file_from(0, path)
    }

    /// The rule that gives a table its target. Where `own` gives none, `--targets` still can.
    pub fn of_target(&self, own: Option<usize>, name: &str, path: &str) -> Option<usize> {
        if self.list[own?].target.is_some() {
            return own;
        }
        let start = self.list.partition_point(|rule| !rule.is_target_only);
        first([self.of_path(start, name), self.of_file_from(start, path)])
    }

    /// For each folder, the first rule that it or a folder above it matches. Empty if none can.
    pub fn of_folders(&self, tree: &Tree) -> Vec<Option<usize>> {
        let mut rules = Vec::<Option<usize>>::new();
        if self.list.first().is_some_and(|rule| !rule.is_target_only) {
            for folder in &tree.folders {
                let above = folder.parent.filter(|it| tree.folders[*it].is_walked);
                let own = self.of_name(&folder.path).filter(|it| !self.list[*it].is_target_only);
                rules.push(first([above.and_then(|it| rules[it]), own]));
            }
        }
        rules
    }

    fn of_file_from(&self, start: usize, path: &str) -> Option<usize> {
        let outer =
            self.pieces.iter().flat_map(|_| path.match_indices('/')).map(|it| &path[..it.0]);
        first(outer.filter(|it| has_suffix(it)).chain([path]).map(|path| self.of_path(start, path)))
    }

    /// The first rule from `start` on that matches.
    fn of_path(&self, start: usize, path: &str) -> Option<usize> {
        let (pieces, path) = (self.pieces.as_ref()?, slashed(path));
        // A name with brackets also matches itself.
        let matches = |rule: &&usize| {
            let pattern = &self.patterns[**rule];
            **rule >= start && (path.ends_with(&pattern[1..]) || fits(pattern, &path))
        };
        let found = pieces.find_overlapping_iter(&path);
        found.filter_map(|it| self.of_piece[it.pattern()].iter().find(matches)).min().copied()
    }

    /// `sets/a`, `sets/a/` and `sets/a/*` all match the folder or data set `sets/a`.
    pub fn of_name(&self, name: &str) -> Option<usize> {
        let name = self.pieces.as_ref().map(|_| name.trim_end_matches('/'))?;
        first([self.of_path(0, name), self.of_path(0, &[name, "/"].concat())])
    }
}

/// What the rules have matched in one tree.
pub struct Matches {
    of_folders: Vec<Option<usize>>,
    pub is_used: Vec<bool>,
    /// The names of the data sets that a rule says to skip.
    pub skipped: Vec<String>,
}

impl Matches {
    pub fn new(rules: &Rules, tree: &Tree) -> Self {
        let is_used = vec![false; rules.list.len()];
        Self { of_folders: rules.of_folders(tree), is_used, skipped: Vec::new() }
    }

    /// The rule of a folder that holds the whole data set.
    pub fn of_folder(&self, dataset: &Dataset, tree: &Tree) -> Option<usize> {
        let files = dataset.parts.iter().filter_map(|part| part.files().first());
        let mut rules = files.map(|file| *self.of_folders.get(tree.files[*file].folder)?);
        let rule = rules.next()?;
        rule.filter(|_| rules.all(|other| other == rule))
    }

    pub fn mark(&mut self, rule: Option<usize>) {
        if let Some(rule) = rule {
            self.is_used[rule] = true;
        }
    }
}

/// Of several matches, the one that stands.
pub fn first(rules: impl IntoIterator<Item = Option<usize>>) -> Option<usize> {
    rules.into_iter().flatten().min()
}

fn slashed(path: &str) -> String {
    let path = path.replace('\\', "/");
    ["/", path.strip_prefix("./").unwrap_or(&path)].concat()
}

/// Text that every match must hold.
fn pieces(pattern: &str) -> impl Iterator<Item = &str> {
    let before = pattern.split_once('[').map_or(pattern, |(before, _)| before);
    let after = pattern[before.len()..].rsplit_once(']').map_or("", |(_, after)| after);
    [before, after].into_iter().flat_map(|it| it.split(['*', '?'])).filter(|it| !it.is_empty())
}
