//! What is added up for each (group, class) pair: rows, or rows and their weights.

use lrid_core::score::compensated::Compensated;

pub trait Amount: Copy + Default + Send + Sync {
    /// A cell of a matrix, which may be too small for the whole amount.
    type Cell: Copy + Default + Send + Sync;
    type Weight: Copy + Default + PartialOrd + Send;

    fn add(&mut self, other: Self);
    /// Returns what the cell has no room for.
    fn add_to(self, cell: &mut Self::Cell) -> Option<Self>;
    fn from_cell(cell: Self::Cell) -> Self;
    fn rows(self) -> i64;
    /// The sum of the weights, which is the number of rows where there are none.
    fn weight(self) -> Self::Weight;
}

/// Counting waits for memory, so a cell is small and passes its overflow on.
impl Amount for i64 {
    type Cell = u16;
    type Weight = i64;

    #[inline(always)]
    fn add(&mut self, other: Self) {
        *self += other;
    }

    #[inline(always)]
    fn add_to(self, cell: &mut u16) -> Option<Self> {
        let sum = self + Self::from(*cell);
        *cell = sum as u16;
        (sum > u16::MAX.into()).then_some(sum - Self::from(*cell))
    }

    #[inline(always)]
    fn from_cell(cell: u16) -> Self {
        cell.into()
    }

    #[inline(always)]
    fn rows(self) -> i64 {
        self
    }

    #[inline(always)]
    fn weight(self) -> i64 {
        self
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Weighted {
    rows: i64,
    weight: Compensated,
}

impl Weighted {
    #[inline(always)]
    pub(super) fn new(rows: i64, value: f64) -> Self {
        let mut weight = Compensated::default();
        weight.add(value);
        Self { rows, weight }
    }
}

impl Amount for Weighted {
    type Cell = Self;
    type Weight = f64;

    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.weight.merge(other.weight);
    }

    #[inline(always)]
    fn add_to(self, cell: &mut Self) -> Option<Self> {
        cell.add(self);
        None
    }

    #[inline(always)]
    fn from_cell(cell: Self) -> Self {
        cell
    }

    #[inline(always)]
    fn rows(self) -> i64 {
        self.rows
    }

    #[inline(always)]
    fn weight(self) -> f64 {
        self.weight.value()
    }
}
