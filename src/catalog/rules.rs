//! The user's settings for some data sets, and which of them a path matches.
//!
//! A pattern matches a whole path, or its end from any folder on. Each is tried only on paths that
//! hold its rarest piece of plain text, so ten thousand patterns cost little more than one.

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use lrid_core::error::{Error, Result};
use lrid_read::request::Choice;
use lrid_store::archive::has_suffix;
use lrid_store::pattern::fits;

#[derive(Debug, Clone, Default)]
pub struct Rule {
    pub pattern: String,
    pub target: Option<Choice>,
    pub layout: Option<String>,
    pub skip: bool,
    /// Data sets with the same number here have one rule on labels, and may share a batch.
    pub labels: usize,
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
        let outer =
            self.pieces.iter().flat_map(|_| path.match_indices('/')).map(|it| &path[..it.0]);
        first(outer.filter(|it| has_suffix(it)).chain([path]).map(|path| self.of_path(path)))
    }

    fn of_path(&self, path: &str) -> Option<usize> {
        let (pieces, path) = (self.pieces.as_ref()?, slashed(path));
        // A name with brackets also matches itself.
        let matches = |rule: &&usize| {
            path.ends_with(&self.patterns[**rule][1..]) || fits(&self.patterns[**rule], &path)
        };
        let found = pieces.find_overlapping_iter(&path);
        found.filter_map(|it| self.of_piece[it.pattern()].iter().find(matches)).min().copied()
    }

    /// `sets/a`, `sets/a/` and `sets/a/*` all match the folder or data set `sets/a`.
    pub fn of_name(&self, name: &str) -> Option<usize> {
        let name = self.pieces.as_ref().map(|_| name.trim_end_matches('/'))?;
        first([self.of_path(name), self.of_path(&[name, "/"].concat())])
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
