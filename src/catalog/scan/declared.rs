//! The target and the names of classes that a card or a sample submission declares.

use foldhash::HashMap;
use lrid_read::columns::Basis;
use lrid_read::text::{is_gap, is_number};

use super::draft::Draft;
use super::file_counts::FileCounts;
use super::spellings::Spelling;
use crate::dataset::Evidence;

impl Draft {
    /// The column that its publisher names, if the lead has it.
    pub(super) fn declared_target(&self, lead: &FileCounts) -> Option<String> {
        let all = self.dataset.declared_targets.iter().map(|(name, _)| &**name);
        let columns: HashMap<_, _> =
            lead.column_names().map(|it| (it.to_lowercase(), it)).collect();
        // JSON has no fixed columns, so only a card is believed that the key is there.
        let is_believed = columns.is_empty()
            && lead.basis < Basis::Named
            && self.dataset.evidence == Evidence::Card;
        let own = |name| match columns.get(&str::to_lowercase(name)) {
            Some(own) => Some(*own),
            None => (is_believed || name == lead.target).then_some(name),
        };
        let known: Vec<_> = all.filter_map(own).collect();
        let is_submitted = self.dataset.declared_targets.iter().all(|(_, names)| names.is_none());
        match known[..] {
            // A submission with several 0/1 columns has a column for each class.
            [first, .., last]
                if is_submitted
                    && known.contains(&&*lead.target)
                    && lead.record.labels.len() <= 2
                    && lead.basis < Basis::Named
                    && known.len() > 2 =>
            {
                Some(format!("{first}:{last}"))
            }
            [only] => Some(only.to_owned()),
            _ if is_submitted || known.contains(&&*lead.target) || lead.basis >= Basis::Named => {
                None
            }
            _ => known.first().map(|name| (*name).to_owned()),
        }
    }

    /// Gives the codes of the target the names that its card has for them.
    pub(super) fn name_classes(&mut self) {
        let declared =
            self.dataset.declared_targets.iter().find(|it| Some(&it.0) == self.target.as_ref());
        let Some((_, Some(names))) = declared else { return };
        let is_code = |label| {
            Spelling::of(label, false).is_none_or(|it| is_gap(&it.text) || is_number(&it.text))
        };
        if self.pieces.iter().flat_map(|piece| piece.counts.record.labels.iter()).all(is_code) {
            for piece in self.pieces.iter_mut().filter(|it| it.counts.record.declared.is_none()) {
                piece.class_names.get_or_insert_with(|| names.clone());
            }
        }
    }
}
