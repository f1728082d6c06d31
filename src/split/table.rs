//! The table of classes against splits, and what a move of one item does to its cost.

use std::ops::Add;

use crate::Request;
use crate::holders::Holders;
use crate::items::{Entry, Items};

/// An empty cell of the main split outweighs any number of other empty cells.
const MAIN_PENALTY: i64 = 1 << 32;

/// The fields are compared in order.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Cost {
    /// 1 for each empty cell, and `MAIN_PENALTY` in the main split.
    pub penalty: i64,
    /// Half the likelihood-ratio statistic.
    pub deviance: f64,
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { penalty: self.penalty + other.penalty, deviance: self.deviance + other.deviance }
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Cell {
    count: f64,
    expected: f64,
    deviance: f64,
    /// The change of the deviance with one unit more, and with one less. Most counts of an item
    /// are 1, so most moves are weighed from these alone.
    up: f64,
    down: f64,
    holders: i64,
}

impl Cell {
    #[inline]
    fn change(&self, by: f64) -> f64 {
        deviance(self.count + by, self.expected) - self.deviance
    }

    #[inline]
    fn refresh(&mut self, unit: f64) {
        self.deviance = deviance(self.count, self.expected);
        (self.up, self.down) = if self.count < 1e7 * unit {
            (self.change(unit), self.change(-unit))
        } else {
            // A difference of two such deviances would be mostly rounding.
            let slope = unit * libm::log(self.count / self.expected);
            let curve = unit * unit / (2.0 * self.count);
            (curve + slope, curve - slope)
        };
    }
}

/// n ln(n / e) − n + e, which is never negative. Near e it is a series in (n − e) / (n + e), which
/// is quicker than the logarithm and does not cancel.
#[inline]
fn deviance(count: f64, expected: f64) -> f64 {
    let excess = count - expected;
    let x = excess / (count + expected);
    if x.abs() < 0.2 {
        let square = x * x;
        let odd = 2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0 + square * (2.0 / 9.0)));
        x * (excess + count * square * odd)
    } else if count > 0.0 {
        count * libm::log(count / expected) - excess
    } else {
        expected
    }
}

/// A move of one class's counts that would lower its cost.
#[derive(Debug, Clone, Copy)]
pub struct Need {
    pub from: usize,
    pub to: usize,
}

#[derive(Debug)]
pub struct Table {
    /// Class by class.
    cells: Vec<Cell>,
    /// The penalty of an empty cell, for each split.
    penalties: Vec<i64>,
    scale: f64,
    unit: f64,
    /// The cells that the last move changed, as they were before it.
    saved: Vec<(usize, Cell)>,
}

impl Table {
    pub fn new(items: &Items, holders: &Holders, request: Request, splits: &[u16]) -> Self {
        let Request { fractions, main, .. } = request;
        let (scale, unit, width) = (holders.scale, holders.unit, fractions.len());
        let expected = holders.totals.iter().flat_map(|total| {
            // The floor keeps count / expected finite.
            fractions.iter().map(move |fraction| (fraction * total).max(1e-200))
        });
        let mut cells = Vec::with_capacity(width * items.classes());
        cells.extend(expected.map(|expected| Cell { expected, ..Cell::default() }));
        for (item, split) in splits.iter().enumerate() {
            for entry in items.row(item) {
                let cell = &mut cells[entry.class as usize * width + usize::from(*split)];
                cell.count += entry.count * scale;
                cell.holders += 1;
            }
        }
        for cell in &mut cells {
            cell.refresh(unit);
        }
        let penalty = |split| if main == Some(split) { MAIN_PENALTY } else { 1 };
        Self { cells, penalties: (0..width).map(penalty).collect(), scale, unit, saved: Vec::new() }
    }

    fn row(&self, class: usize) -> &[Cell] {
        &self.cells[class * self.penalties.len()..][..self.penalties.len()]
    }

    pub fn cost(&self) -> Cost {
        let of_cell = |(cell, penalty): (&Cell, &i64)| Cost {
            penalty: if cell.holders == 0 { *penalty } else { 0 },
            deviance: cell.deviance,
        };
        self.cells
            .iter()
            .zip(self.penalties.iter().cycle())
            .map(of_cell)
            .fold(Cost::default(), Add::add)
    }

    /// The change of the cost if one class of an item went from one split to another.
    #[inline]
    pub fn change_by_entry(&self, entry: Entry, from: usize, to: usize) -> Cost {
        let first = entry.class as usize * self.penalties.len();
        let (source, target) = (&self.cells[first + from], &self.cells[first + to]);
        let count = entry.count * self.scale;
        let deviance = if count == self.unit {
            source.down + target.up
        } else {
            source.change(-count) + target.change(count)
        };
        let emptied = i64::from(source.holders == 1) * self.penalties[from];
        let filled = i64::from(target.holders == 0) * self.penalties[to];
        Cost { penalty: emptied - filled, deviance }
    }

    #[inline]
    pub fn change(&self, row: &[Entry], from: usize, to: usize) -> Cost {
        row.iter()
            .map(|entry| self.change_by_entry(*entry, from, to))
            .fold(Cost::default(), Add::add)
    }

    pub fn apply(&mut self, row: &[Entry], from: usize, to: usize) {
        self.saved.clear();
        for entry in row {
            for (split, sign) in [(from, -1), (to, 1)] {
                let index = entry.class as usize * self.penalties.len() + split;
                let cell = &mut self.cells[index];
                self.saved.push((index, *cell));
                cell.holders += sign;
                // Sums of weights drift, but an empty cell is exactly 0.
                let count = cell.count + sign as f64 * entry.count * self.scale;
                cell.count = if cell.holders == 0 { 0.0 } else { count };
                cell.refresh(self.unit);
            }
        }
    }

    /// Takes back the last `apply`.
    pub fn undo(&mut self) {
        for (index, cell) in self.saved.drain(..).rev() {
            self.cells[index] = cell;
        }
    }

    /// A move that would fill an empty cell of a class at a gain. The choice among several
    /// depends on the split that the look starts at.
    pub fn gap(&self, class: usize, start: usize) -> Option<Need> {
        let row = self.row(class);
        let splits = || (start..row.len()).chain(0..start);
        let empty = splits().filter(|split| row[*split].holders == 0);
        let to = empty.max_by_key(|split| self.penalties[*split])?;
        let spare = if self.penalties[to] == MAIN_PENALTY { 1 } else { 2 };
        Some(Need { from: splits().find(|split| row[*split].holders >= spare)?, to })
    }

    /// A move of one unit that would lower the deviance of a class, and cost no penalty. The
    /// deviance is convex, so a class with neither a gap nor a surplus is at its best.
    pub fn surplus(&self, class: usize, start: usize) -> Option<Need> {
        let row = self.row(class);
        let splits = || (start..row.len()).chain(0..start);
        let cheaper = |a: &usize, b: &usize| row[*a].up.total_cmp(&row[*b].up);
        let gains = |need: &Need| {
            let (source, target) = (&row[need.from], &row[need.to]);
            let is_trade = target.holders == 0 && self.penalties[need.from] < MAIN_PENALTY;
            // The last item of a cell may be exchanged for a smaller one.
            let can_give = source.holders > 1 || source.count > self.unit || is_trade;
            need.from != need.to
                && source.holders > 0
                && can_give
                && source.down + target.up < -1e-9 * target.up.abs()
        };
        let towards = |to| splits().map(|from| Need { from, to }).find(gains);
        let empty = || splits().filter(|split| row[*split].holders == 0).min_by(cheaper);
        towards(splits().min_by(cheaper)?).or_else(|| towards(empty()?))
    }
}
