//! Lays a tally out as compressed sparse rows, in the order that the caller has chosen.

use super::cells::Buckets;
use super::{Amount, Tally};
use lrid_core::error::{Error, Result};
use lrid_core::parallel::{Pace, Stop};

/// In a map of labels: the label is missing. Any other negative entry leaves it out.
pub const MISSING: i64 = -1;

/// The groups of this many rows are brought into the cache together.
const TOUCHED_ROWS: usize = 256;
/// Up to this many classes, looking at them all is quicker than sorting those that a row has.
const FEW_CLASSES: usize = 32;

/// The positive sums, and each row's missing labels.
pub struct Arranged<A: Amount> {
    pub offsets: Vec<i64>,
    pub positions: Vec<i32>,
    pub weights: Vec<A::Weight>,
    pub missing: Vec<i64>,
}

impl<A: Amount> Tally<A> {
    /// The sum of each group, over all its labels.
    pub fn totals(&self) -> Vec<A> {
        let mut totals = vec![A::default(); self.group_rows().len()];
        self.cells.iter().for_each(|(group, _, amount)| totals[group as usize].add(amount));
        totals
    }

    /// Sends each group to one of `rows`, and each label to a position. Those that meet add up.
    pub fn arrange(
        &self,
        group_map: &[i64],
        rows: usize,
        class_map: &[i64],
        stop: &Stop,
    ) -> Result<Arranged<A>> {
        let fits = group_map.len() == self.group_rows().len()
            && class_map.len() == self.labels().len()
            && group_map.iter().all(|row| (0..rows as i64).contains(row))
            && class_map.iter().all(|position| *position < i32::MAX.into());
        if !fits {
            return Err(Error::shape("the maps do not fit the groups and classes"));
        }
        let cells = self.cells.by_group(group_map.len());
        let members = Buckets::new(rows, group_map.iter().map(|row| *row as usize).zip(0u32..));
        let classes =
            class_map.iter().fold(0, |classes, position| classes.max(position + 1)) as usize;
        let few = classes <= FEW_CLASSES;
        let mut found: Vec<i32> = (0..if few { classes as i32 } else { 0 }).collect();
        // Two more sums take the missing labels and those that are left out.
        let slot = |position: &i64| match *position {
            MISSING => classes,
            ..0 => classes + 1,
            position => position as usize,
        };
        let slots: Vec<_> = class_map.iter().map(slot).collect();
        let (mut sums, mut missing) = (vec![A::default(); classes + 2], vec![0; rows]);
        // One to spare, since each sum is written before it is known to be positive.
        let room = self.pairs().min(rows.saturating_mul(classes)) + 1;
        let (mut positions, mut weights) = (vec![0; room], vec![A::Weight::default(); room]);
        let (mut offsets, mut end, mut pace) = (vec![0; rows + 1], 0, Pace::new(stop));
        for (row, missing) in missing.iter_mut().enumerate() {
            if row % TOUCHED_ROWS == 0 {
                let ahead = members.within(row..rows.min(row + TOUCHED_ROWS));
                for group in ahead {
                    cells.touch(*group as usize);
                }
            }
            for group in members.get(row).iter().map(|group| *group as usize) {
                if few {
                    // A matrix may have more columns than there are labels.
                    let slot = |class: u32| slots.get(class as usize).map_or(classes + 1, |it| *it);
                    cells.visit(group, true, |class, amount| sums[slot(class)].add(amount));
                    continue;
                }
                cells.visit(group, false, |class, amount| {
                    let slot = slots[class as usize];
                    if slot < classes && sums[slot].rows() == 0 {
                        found.push(slot as i32);
                    }
                    sums[slot].add(amount);
                });
            }
            (*missing, sums[classes + 1]) =
                (std::mem::take(&mut sums[classes]).rows(), A::default());
            pace.advance(found.len() + 1)?;
            if !few {
                found.sort_unstable();
            }
            for position in &found {
                let weight = std::mem::take(&mut sums[*position as usize]).weight();
                (positions[end], weights[end]) = (*position, weight);
                end += usize::from(weight > A::Weight::default());
            }
            if !few {
                found.clear();
            }
            offsets[row + 1] = end as i64;
        }
        positions.truncate(end);
        weights.truncate(end);
        Ok(Arranged { offsets, positions, weights, missing })
    }
}
