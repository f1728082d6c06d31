//! Adds rows to a tally, a block at a time.

use std::ops::Range;

use super::histogram::histogram;
use super::{Amount, Samples, Tally};
use lrid_core::error::Result;
use lrid_core::parallel::{Pace, Stop};

/// The codes of a block stay in the first-level cache.
pub(super) const BLOCK_ROWS: usize = 2048;
/// A histogram has a fixed cost, which pays off for runs of one group from this length.
const HISTOGRAM_ROWS: Range<usize> = 1024..1 << 20;

impl<A: Amount> Tally<A> {
    /// Adds the amount of each of `rows`. There must be a column for each of the tally's keys.
    pub fn push(
        &mut self,
        samples: &Samples,
        rows: Range<usize>,
        amount: impl Fn(usize) -> A,
        stop: &Stop,
    ) -> Result<()> {
        if let Some(lists) = samples.lists {
            return self.push_lists((samples, lists), rows, amount, stop);
        }
        let (mut pace, mut codes) = (Pace::new(stop), vec![0; 3 * rows.len().min(BLOCK_ROWS)]);
        for start in rows.clone().step_by(BLOCK_ROWS) {
            let block = start..rows.end.min(start + BLOCK_ROWS);
            let (groups, rest) = codes.split_at_mut(block.len());
            let (labels, spare) = rest.split_at_mut(block.len());
            self.encode_groups(samples, block.clone(), groups, &mut spare[..block.len()]);
            self.labels.encode(samples.labels, block.clone(), labels);
            self.make_room()?;
            let codes = groups.iter().zip(&*labels).zip(block);
            self.cells.add_all(codes.map(|((group, label), row)| (*group, *label, amount(row))));
            pace.advance(BLOCK_ROWS)?;
        }
        Ok(())
    }

    pub(super) fn encode_groups(
        &mut self,
        samples: &Samples,
        rows: Range<usize>,
        codes: &mut [u32],
        spare: &mut [u32],
    ) {
        // Such as the split of a file, or the keys of its folders.
        if rows.len() > 1 && samples.keys.iter().all(|key| key.run_length() == Some(usize::MAX)) {
            self.encode_groups(
                samples,
                rows.start..rows.start + 1,
                &mut codes[..1],
                &mut spare[..1],
            );
            let group = codes[0];
            return codes.fill(group);
        }
        let mut keys = self.keys.iter_mut().zip(samples.keys);
        if let Some((dictionary, column)) = keys.next() {
            dictionary.encode(column, rows.clone(), codes);
        }
        for ((dictionary, column), combined) in keys.zip(&mut self.combined) {
            dictionary.encode(column, rows.clone(), spare);
            combined.encode_pairs(codes, spare.iter().copied(), rows.clone());
        }
    }
}

impl Tally {
    /// Counts rows: by histograms where single bytes come in long runs of a group.
    pub fn push_rows(&mut self, samples: &Samples, rows: Range<usize>, stop: &Stop) -> Result<()> {
        let run = match samples.keys {
            [] => Some(usize::MAX),
            [key] => key.run_length().filter(|run| *run >= HISTOGRAM_ROWS.start),
            _ => None,
        };
        let (Some(bytes), Some(run), None) = (samples.labels.as_bytes(), run, samples.lists) else {
            return self.push(samples, rows, |_| 1, stop);
        };
        let (mut pace, mut codes, mut start) = (Pace::new(stop), [None; 256], rows.start);
        while start < rows.end {
            let len = (rows.end - start).min(run - start % run).min(HISTOGRAM_ROWS.end);
            let (part, mut group) = (&bytes[start..start + len], [0]);
            self.encode_groups(samples, start..start + 1, &mut group, &mut [0]);
            let counts = (0..=u8::MAX).zip(histogram(part)).zip(&mut codes);
            for ((byte, count), code) in counts.filter(|((_, count), _)| *count > 0) {
                let label = *code.get_or_insert_with(|| {
                    let row = start + part.iter().position(|other| *other == byte).unwrap_or(0);
                    self.labels.code(super::Value::Integer(byte.cast_signed().into()), row)
                });
                self.make_room()?;
                self.cells.add(group[0], label, count.into());
            }
            pace.advance(len)?;
            start += len;
        }
        Ok(())
    }
}
