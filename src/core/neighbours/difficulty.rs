//! From the shares of rows to the difficulty of each class and of the whole.

use super::{Labelled, Search, shares};
use crate::error::Result;

/// Shares are added up as whole multiples of one over this, so that their order does not show.
const ONE: f64 = (1_u128 << 90) as f64;

/// The names of [`Figures`], in order.
pub const NAMES: [&str; 3] = ["difficulty", "overlap", "imbalance_cost"];
pub type Figures = [f64; 3];

#[derive(Clone, Copy, Default)]
struct Mean {
    sums: [u128; 2],
    count: usize,
}

impl Mean {
    fn add(&mut self, values: [f64; 2]) {
        self.sums = [0, 1].map(|at| self.sums[at] + (values[at].min(1.0) * ONE) as u128);
        self.count += 1;
    }

    fn value(self) -> [f64; 2] {
        self.sums.map(|sum| sum as f64 / ONE / self.count as f64)
    }

    fn figures(self) -> Figures {
        let [difficulty, overlap] = self.value().map(|share| 1.0 - share);
        [difficulty, overlap, difficulty - overlap]
    }
}

/// Those of the whole, and of each class. A class of which no row is asked about has NaN.
pub fn difficulty(labelled: &Labelled, search: &Search) -> Result<(Figures, Vec<Figures>)> {
    let (mut whole, mut classes) =
        (Mean::default(), vec![Mean::default(); labelled.class_sizes.len()]);
    for (class, shares) in shares(labelled, search)? {
        classes[class as usize].add([shares.own, shares.rebalanced]);
    }
    classes.iter().filter(|class| class.count > 0).for_each(|class| whole.add(class.value()));
    Ok((whole.figures(), classes.into_iter().map(Mean::figures).collect()))
}
