//! Holds the files of a data set to the limit on labels together, by adding them up early.

use foldhash::HashMap;
use lrid_core::error::Result;
use lrid_read::fault::{Cause, Fault};
use lrid_read::limits::{MAX_DISTINCT, MAX_DISTINCT_BYTES};
use lrid_read::text::shown;

use super::draft::{Draft, Piece};
use super::file_counts::{Failure, FailureKind, FileCounts};
use super::record::{Record, Sum};

impl Draft {
    /// Is told of each piece that has come. Returns whether the data set has passed the limit.
    pub(super) fn hold_to_limit(&mut self, nth: usize, is_grouped: bool) -> Result<bool> {
        let record = &self.pieces[nth].counts.record;
        self.unmerged.0 += record.pairs.len();
        self.unmerged.1 += record.text_bytes();
        let is_last_look = self.pending == 0 && self.is_merged;
        if self.pieces.len() == 1 || !(is_over(self.unmerged) || is_last_look) {
            return Ok(false);
        }
        (self.unmerged, self.is_merged) = ((0, 0), true);
        self.add_up_alike()?;
        // A split that lacks the target may have guessed a column of IDs, which is no fault.
        let mut sizes = HashMap::<_, (usize, usize)>::default();
        for piece in self.pieces.iter().filter(|piece| piece.whole.is_none()) {
            let size = sizes.entry(piece.counts.target.clone()).or_default();
            size.0 += piece.counts.record.pairs.len();
            size.1 += piece.counts.record.text_bytes();
        }
        let Some((target, _)) = sizes.into_iter().find(|(_, size)| is_over(*size)) else {
            return Ok(false);
        };
        let fault = Fault::from(Cause::TooManyLabels { target: shown(&target), is_grouped });
        let failure = Failure { kind: FailureKind::TooManyLabels, message: fault.to_string() };
        let is_cause = |piece: &Piece| !piece.is_pending && piece.counts.target == target;
        let Piece { split, counts, .. } = &self.pieces[nth];
        let (split, columns) = (split.clone(), counts.columns.clone());
        let last = FileCounts { target: counts.target.clone(), columns, ..FileCounts::default() };
        for piece in &mut self.pieces {
            if piece.is_pending && piece.split == split && last.target == target {
                // The rest of that split would fail too, so it is not read.
                (piece.is_pending, piece.counts) = (false, last.clone());
                self.pending -= 1;
            }
            if is_cause(piece) {
                (piece.counts.record, piece.counts.failure) =
                    (Record::default(), Some(failure.clone()));
            }
        }
        Ok(true)
    }

    /// Pieces that will fare alike leave their counts with the first of them.
    fn add_up_alike(&mut self) -> Result<()> {
        let mut alike = HashMap::<_, Vec<usize>>::default();
        for (nth, piece) in self.pieces.iter().enumerate() {
            let counts = &piece.counts;
            if !counts.record.pairs.is_empty() && piece.whole.is_none() {
                let declared: Option<Vec<_>> =
                    counts.record.declared.as_ref().map(|it| it.iter().collect());
                let reading = (
                    &counts.target,
                    &counts.columns,
                    counts.notes.is_empty(),
                    piece.first.is_some(),
                );
                let names = piece.class_names.as_ref().map(std::sync::Arc::as_ptr);
                alike.entry((&piece.split, reading, declared, names)).or_default().push(nth);
            }
        }
        for group in alike.into_values().filter(|group| group.len() > 1).collect::<Vec<_>>() {
            let mut sum = Sum::new(self.pieces[group[0]].counts.record.keys.len());
            let (mut has_nulls, mut declared) = (false, None);
            for &nth in &group {
                let record = std::mem::take(&mut self.pieces[nth].counts.record);
                sum.add(&record, &[], 0)?;
                (has_nulls, declared) = (has_nulls || record.has_nulls, record.declared);
            }
            self.pieces[group[0]].counts.record =
                Record { has_nulls, declared, ..sum.into_record() };
        }
        Ok(())
    }
}

fn is_over((pairs, bytes): (usize, usize)) -> bool {
    pairs > MAX_DISTINCT || bytes > MAX_DISTINCT_BYTES
}
