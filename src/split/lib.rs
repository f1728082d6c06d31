//! Stratified splits of items, each of which is a sparse vector of class counts.
//!
//! The sizes of the splits are a constraint. Within it, the search minimises three things in this
//! order: the classes that the main split lacks, the empty cells of the table of splits against
//! classes, and that table's likelihood-ratio statistic against the fractions.

mod holders;
pub mod items;
mod search;
mod sizes;
mod table;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lrid_core::error::{Error, Result};
use lrid_core::parallel::{self, Stop};

use holders::Holders;
use items::Items;
use search::{Effort, Outcome, Search};

pub const MAX_SPLITS: usize = 1000;
/// The most splits × classes. A cell takes 48 bytes in each of the searches that run at once.
pub const MAX_CELLS: usize = 1 << 24;

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// Positive, and adding up to 1.
    pub fractions: &'a [f64],
    /// The split that must have every class, if there is one.
    pub main: Option<usize>,
    pub seed: u64,
}

/// The split of each item. The number of threads never changes the result.
pub fn split(items: &Items, request: Request, threads: usize, stop: &Stop) -> Result<Vec<u16>> {
    check(items, request)?;
    let holders = Holders::of(items);
    let effort = Effort::of(items, &holders, request.fractions);
    // No search that comes after a provably best one can win, so those need not run.
    let first_optimal = AtomicUsize::new(usize::MAX);
    let run = |outcomes: &mut Vec<(usize, Outcome)>, nth: usize| {
        if nth < first_optimal.load(Relaxed) {
            let outcome = Search::new(items, &holders, request, nth, stop).run(effort)?;
            if outcome.is_optimal {
                first_optimal.fetch_min(nth, Relaxed);
            }
            outcomes.push((nth, outcome));
        }
        Ok(())
    };
    let threads = threads.min(effort.searches);
    let outcomes = parallel::run(0..effort.searches, threads, stop, Vec::new, run)?;
    let mut outcomes: Vec<_> = outcomes.into_iter().flatten().collect();
    outcomes.sort_by_key(|(nth, outcome)| (!outcome.is_optimal, *nth));
    let best = outcomes
        .into_iter()
        .map(|(_, outcome)| outcome)
        .reduce(|best, next| if !best.is_optimal && next.cost < best.cost { next } else { best });
    Ok(best.map(|outcome| outcome.splits).unwrap_or_default())
}

fn check(items: &Items, request: Request) -> Result<()> {
    let (splits, classes) = (request.fractions.len(), items.classes());
    let are_shares = request.fractions.iter().all(|fraction| *fraction > 0.0)
        && (request.fractions.iter().sum::<f64>() - 1.0).abs() < 1e-12;
    if !are_shares || splits > MAX_SPLITS || request.main.is_some_and(|main| main >= splits) {
        return Err(Error::shape("the fractions do not describe a split"));
    }
    if splits.saturating_mul(classes) > MAX_CELLS {
        return Err(Error::Shape(format!(
            "{splits} splits of {classes} classes are too many, as the limit of their product is \
             {MAX_CELLS}: ask for fewer splits, or check that the labels are classes"
        )));
    }
    Ok(())
}
