//! Adds rows that have several labels: keys are encoded once a row, and labels once an item.

use std::ops::Range;

use super::column::Column;
use super::lists::{Lists, NO_ITEM, Placed};
use super::push::BLOCK_ROWS;
use super::{Amount, Samples, Tally, Value};
use lrid_core::error::Result;
use lrid_core::parallel::{Pace, Stop};

const BLOCK_ITEMS: usize = 4 * BLOCK_ROWS;

/// What a push keeps from block to block.
struct Pushing<'a, F> {
    labels: &'a Column<'a>,
    amount: F,
    codes: Vec<u32>,
    /// For each item that starts a list, the number of its row among those at hand. Else 0.
    openers: Vec<u16>,
    pace: Pace<'a>,
}

impl<A: Amount> Tally<A> {
    /// Each label takes the amount of its row, and a null list is one null label.
    pub(super) fn push_lists(
        &mut self,
        (samples, lists): (&Samples, &Lists),
        rows: Range<usize>,
        amount: impl Fn(usize) -> A,
        stop: &Stop,
    ) -> Result<()> {
        let room = lists.items().min(BLOCK_ITEMS);
        let (codes, openers, pace) = (vec![0; room], vec![0; room], Pace::new(stop));
        let mut pushing = Pushing { labels: samples.labels, amount, codes, openers, pace };
        let mut keys = vec![0; 2 * rows.len().min(BLOCK_ROWS)];
        for (placed, part) in lists.pieces(rows) {
            for start in part.clone().step_by(BLOCK_ROWS) {
                let block = start..part.end.min(start + BLOCK_ROWS);
                let (groups, spare) = keys[..2 * block.len()].split_at_mut(block.len());
                let in_column = placed.first_row + block.start..placed.first_row + block.end;
                self.encode_groups(samples, in_column, groups, spare);
                self.make_room()?;
                self.push_block(placed, block, groups, &mut pushing)?;
                pushing.pace.advance(BLOCK_ROWS)?;
            }
        }
        Ok(())
    }

    fn push_block(
        &mut self,
        placed: &Placed,
        rows: Range<usize>,
        groups: &[u32],
        pushing: &mut Pushing<impl Fn(usize) -> A>,
    ) -> Result<()> {
        let (chunk, mut from) = (&placed.chunk, rows.start);
        if let Some(validity) = chunk.validity {
            for row in rows.clone().filter(|row| !validity.get(*row)) {
                let null = self.labels.code(Value::Null, NO_ITEM);
                self.make_room()?;
                let amount = (pushing.amount)(placed.first_row + row);
                self.cells.add(groups[row - rows.start], null, amount);
                if chunk.start(row) != chunk.start(row + 1) {
                    self.push_items(placed, from..row, &groups[from - rows.start..], pushing)?;
                    from = row + 1;
                }
            }
        }
        self.push_items(placed, from..rows.end, &groups[from - rows.start..], pushing)
    }

    /// A loop over each list would end in a wrong branch. So the first item of each is marked with
    /// its row, and one loop over all the items carries that mark along.
    fn push_items(
        &mut self,
        &Placed { ref chunk, first_row, first_item }: &Placed,
        rows: Range<usize>,
        groups: &[u32],
        Pushing { labels, amount, codes, openers, pace }: &mut Pushing<impl Fn(usize) -> A>,
    ) -> Result<()> {
        let (items, mut owner) = (chunk.start(rows.start)..chunk.start(rows.end), 0);
        for start in items.clone().step_by(BLOCK_ITEMS) {
            let len = (items.end - start).min(BLOCK_ITEMS);
            let (codes, openers) = (&mut codes[..len], &mut openers[..len]);
            self.labels.encode(labels, first_item + start..first_item + start + len, codes);
            self.make_room()?;
            openers.fill(0);
            for (nth, row) in rows.clone().enumerate() {
                if let Some(opener) = openers.get_mut(chunk.start(row).wrapping_sub(start)) {
                    *opener = nth as u16;
                }
            }
            self.cells.add_all(openers.iter().zip(&*codes).map(|(opener, label)| {
                owner = usize::from(*opener).max(owner);
                (groups[owner], *label, amount(first_row + rows.start + owner))
            }));
            pace.advance(len)?;
        }
        Ok(())
    }
}
