//! What became of each file.

use foldhash::HashMap;
use lrid_store::tree::{FileId, FileType, Tree};

use crate::catalog::BY_SETTINGS;
use crate::finder::{Claim, DEAD, TWICE};
use crate::kinds;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    #[default]
    Skipped,
    /// A card, a list, a legend, or a picture that is labelled.
    Used,
    Counted,
    Failed,
}

impl Outcome {
    pub const NAMES: [&str; 4] = ["skipped", "used", "counted", "failed"];
}

/// A position in [`Outcomes::texts`].
pub type Text = Option<u32>;

#[derive(Debug, Clone, Copy, Default)]
pub struct Verdict {
    pub outcome: Outcome,
    pub dataset: Text,
    pub split: Text,
    pub reason: Text,
}

/// A row for each file of the tree.
#[derive(Default)]
pub struct Outcomes {
    pub verdicts: Vec<Verdict>,
    /// Names of data sets and splits, and reasons. Many files share theirs.
    pub texts: Vec<String>,
    known: HashMap<String, u32>,
}

impl Outcomes {
    pub fn new(tree: &Tree, claims: &[Claim]) -> Self {
        let mut outcomes = Self::default();
        for (file, claim) in tree.files.iter().zip(claims) {
            let reason = match (claim, &file.kind) {
                (Claim::Dataset, _) => None,
                (Claim::Skipped(reason), _) => Some(*reason),
                (Claim::Free, FileType::Broken(reason)) => Some(&**reason),
                (Claim::Free, FileType::Stream) => Some("it is a pipe or a device"),
                (Claim::Free, FileType::Unentered) => Some("it is a hidden or temporary folder"),
                (Claim::Free, FileType::Regular) => Some(kinds::reason(&file.name)),
            };
            let reason = outcomes.text(reason);
            outcomes.verdicts.push(Verdict { reason, ..Verdict::default() });
        }
        outcomes
    }

    pub fn text(&mut self, text: Option<&str>) -> Text {
        let text = text?;
        self.known.get(text).copied().or_else(|| {
            self.known.insert(text.to_owned(), self.texts.len() as u32);
            self.texts.push(text.to_owned());
            Some(self.texts.len() as u32 - 1)
        })
    }

    /// A file may serve two data sets or splits. The weightier outcome stands, and else the first.
    pub fn set(&mut self, files: &[FileId], verdict: Verdict) {
        for &file in files {
            let old = &mut self.verdicts[file];
            if verdict.outcome > old.outcome || old.outcome == Outcome::Skipped {
                *old = verdict;
            }
        }
    }

    pub fn skip(&mut self, files: &[FileId], reason: &str) {
        let reason = self.text(Some(reason));
        self.set(files, Verdict { reason, ..Verdict::default() });
    }

    pub fn reason(&self, file: FileId) -> &str {
        self.verdicts[file].reason.map_or("", |reason| &self.texts[reason as usize])
    }

    /// Whether it is part of some data set, even as a copy or of one that the user left out.
    pub fn is_placed(&self, file: FileId) -> bool {
        self.verdicts[file].outcome != Outcome::Skipped
            || [TWICE, DEAD, BY_SETTINGS].contains(&self.reason(file))
    }
}
