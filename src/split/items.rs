//! Items as sparse rows, and the figures that depend on how many items hold a class.

use foldhash::HashMap;
use lrid_core::error::{Error, Result};
use lrid_core::parallel::{Pace, Stop};
use lrid_core::score::counts::Counts;

/// One class of one item.
#[derive(Debug, Clone, Copy)]
#[repr(C, packed(4))]
pub(crate) struct Entry {
    pub class: u32,
    pub count: f64,
}

/// Classes are numbered in order of first appearance, so a class with no item takes no memory.
#[derive(Debug, Default)]
pub struct Items {
    /// Where the entries of each item end.
    ends: Vec<usize>,
    entries: Vec<Entry>,
    class_at: HashMap<usize, u32>,
    /// For each class, its position in the caller's counts and the number of items that hold it.
    frequencies: Vec<(usize, usize)>,
}

impl Items {
    /// Adds an item for each row. An error names its row among all the items.
    pub fn extend(&mut self, counts: &Counts, stop: &Stop) -> Result<()> {
        let too_many = || Error::shape("there are too many items or classes: the limit is 2**32");
        u32::try_from(self.len().saturating_add(counts.rows())).map_err(|_| too_many())?;
        let mut pace = Pace::new(stop);
        for nth in 0..counts.rows() {
            let (row, start) = (self.len(), self.entries.len());
            let present = counts.present(nth).map_err(|error| match error {
                Error::Count { class, value, .. } => Error::Count { row, class, value },
                Error::Total { total, .. } => Error::Total { row, total },
                other => other,
            })?;
            for (position, count) in present {
                let unused = u32::try_from(self.frequencies.len()).map_err(|_| too_many())?;
                let class = *self.class_at.entry(position).or_insert(unused);
                if class == unused {
                    self.frequencies.push((position, 0));
                }
                self.frequencies[class as usize].1 += 1;
                self.entries.push(Entry { class, count });
            }
            self.ends.push(self.entries.len());
            pace.advance(self.entries.len() - start + 16)?;
        }
        Ok(())
    }

    /// Each class that occurs: its position in the counts, and how many items hold it.
    pub fn frequencies(&self) -> &[(usize, usize)] {
        &self.frequencies
    }

    /// The repeat factor of Gupta et al. (2019) for each item: the greatest
    /// max(1, √(threshold / f)) among its classes, where f is the share of items with the class.
    pub fn repeat_factors(&self, threshold: f64) -> Vec<f64> {
        let factor = |&(_, holders): &(usize, usize)| {
            (threshold / (holders as f64 / self.len() as f64)).sqrt()
        };
        let of_class: Vec<f64> = self.frequencies.iter().map(factor).collect();
        let greatest = |item| {
            self.row(item).iter().map(|entry| of_class[entry.class as usize]).fold(1.0, f64::max)
        };
        (0..self.len()).map(greatest).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn classes(&self) -> usize {
        self.frequencies.len()
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    #[inline]
    pub(crate) fn row(&self, item: usize) -> &[Entry] {
        let start = item.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.entries[start..self.ends[item]]
    }
}
