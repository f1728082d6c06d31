//! One search: simulated annealing from a random split of the right sizes.
//!
//! A step takes a class that is not at its best, moves one of its items to the split that needs
//! it, and looks there for the best item to send back. The partner is sought among the items of
//! the class that the move hurt most, since such a pair cancels where it matters. A first stage
//! fills the empty cells. The second lowers the deviance, and never adds to the penalty.

use lrid_core::error::Result;
use lrid_core::parallel::{Pace, Stop};
use lrid_core::seeded::Seeded;

use crate::Request;
use crate::holders::Holders;
use crate::items::Items;
use crate::sizes::Sizes;
use crate::table::{Cost, Need, Table};

/// The steps that a small input gets, shared among several searches.
const SMALL_STEPS: usize = 120_000;
const STEPS_PER_CELL: usize = 30;
/// The first and last temperature of the penalty, in empty cells.
const COVER_HEAT: (f64, f64) = (0.4, 0.1);

/// How long and how often to search. It depends on the input alone.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    pub searches: usize,
    /// Of each search.
    steps: usize,
    /// The first and last temperature of the deviance.
    hot: f64,
    cold: f64,
}

impl Effort {
    pub fn of(items: &Items, holders: &Holders, fractions: &[f64]) -> Self {
        let n = holders.labelled.len().max(1);
        let cells = (items.classes() * fractions.len()).min(items.entries().len() * 2);
        // A step takes time in proportion to the length of a row.
        let row = (items.entries().len() / n).max(8);
        let small = (SMALL_STEPS * 8 / row).max(2000);
        let steps = (STEPS_PER_CELL * cells * 8 / row + n).max((small / 2).min(150 * n));
        let searches = (small / steps).clamp(1, 24);

        // About what it costs a class to have one of its items in the wrong split.
        let least = fractions.iter().copied().fold(1.0, f64::min);
        let mut costs: Vec<f64> = (holders.totals.iter().zip(&holders.of_class))
            .map(|(total, items)| {
                let n = items.len() as f64;
                total / n / (1.0 + least * n)
            })
            .collect();
        costs.sort_by(f64::total_cmp);
        let quantile = |share: f64| costs.get((share * costs.len() as f64) as usize).copied();
        let hot = 0.6 * quantile(0.8).unwrap_or(1.0);
        let cold = 0.2 * quantile(0.0).unwrap_or(1.0);
        Self { searches, steps, hot, cold: cold.max(hot * 1e-8) }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub splits: Vec<u16>,
    pub cost: Cost,
    /// Whether every class is at its own best, so that no split can be better.
    pub is_optimal: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    Cover,
    Balance,
}

pub struct Search<'a> {
    items: &'a Items,
    holders: &'a Holders,
    request: Request<'a>,
    splits: Vec<u16>,
    sizes: Sizes,
    table: Table,
    random: Seeded,
    pace: Pace<'a>,
    /// The entries and list places that the current step has looked at.
    work: usize,
}

impl<'a> Search<'a> {
    pub fn new(
        items: &'a Items,
        holders: &'a Holders,
        request: Request<'a>,
        nth: usize,
        stop: &'a Stop<'a>,
    ) -> Self {
        let mut random = Seeded(scrambled(scrambled(request.seed).wrapping_add(nth as u64)));
        let sizes = Sizes::new(request.fractions, items.len(), holders.unlabelled.len());
        let mut splits = vec![0; items.len()];
        deal(&holders.labelled, &sizes.labelled, &mut splits, &mut random);
        let table = Table::new(items, holders, request, &splits);
        Self {
            items,
            holders,
            request,
            splits,
            sizes,
            table,
            random,
            pace: Pace::new(stop),
            work: 0,
        }
    }

    pub fn run(mut self, effort: Effort) -> Result<Outcome> {
        let Effort { steps, hot, cold, .. } = effort;
        self.anneal(Stage::Cover, steps / 3, COVER_HEAT)?;
        let is_optimal = self.anneal(Stage::Balance, steps, (hot, cold))?;
        let blank = self.sizes.unlabelled(self.request.fractions, &self.sizes.labelled);
        deal(&self.holders.unlabelled, &blank, &mut self.splits, &mut self.random);
        Ok(Outcome { cost: self.table.cost(), splits: self.splits, is_optimal })
    }

    /// Ends on the best split that it saw, and says whether the stage's goal is fully met.
    fn anneal(&mut self, stage: Stage, steps: usize, (hot, cold): (f64, f64)) -> Result<bool> {
        let (classes, width) = (self.items.classes(), self.request.fractions.len());
        // Between rounds the whole table is read, which must not take longer than a round.
        let round = (classes * width / 8).max(self.items.len() / 256).max(16);
        let rounds = steps.div_ceil(round).max(10);
        let mut best = (self.table.cost(), self.splits.clone(), self.sizes.labelled.clone());
        let mut unsettled = Vec::new();
        for nth in 0..=rounds {
            unsettled.clear();
            unsettled.extend((0..classes).filter(|class| self.need(stage, *class, 0).is_some()));
            if unsettled.is_empty() {
                return Ok(true);
            }
            let cost = self.table.cost();
            if cost < best.0 {
                best.0 = cost;
                best.1.copy_from_slice(&self.splits);
                best.2.copy_from_slice(&self.sizes.labelled);
            }
            if nth == rounds {
                break;
            }
            // The last tenth only descends.
            let progress = nth as f64 / (0.9 * rounds as f64);
            let heat = if progress < 1.0 { hot * libm::pow(cold / hot, progress) } else { 0.0 };
            for _ in 0..round {
                let class = unsettled[self.random.below(unsettled.len())];
                self.step(stage, class, heat);
                self.pace.advance(std::mem::take(&mut self.work) + width)?;
            }
        }
        (_, self.splits, self.sizes.labelled) = best;
        self.table = Table::new(self.items, self.holders, self.request, &self.splits);
        Ok(false)
    }

    fn need(&self, stage: Stage, class: usize, start: usize) -> Option<Need> {
        let gap = self.table.gap(class, start);
        match stage {
            Stage::Cover => gap,
            Stage::Balance => self.table.surplus(class, start).or(gap),
        }
    }

    fn step(&mut self, stage: Stage, class: usize, heat: f64) {
        let (holders, width) = (self.holders, self.request.fractions.len());
        let start = self.random.below(width);
        // Some steps serve no class, so that every split can be reached.
        let need = self.need(stage, class, start).filter(|_| self.random.below(8) > 0);
        let (among, Need { from, to }) = if let Some(need) = need {
            (&holders.of_class[class], need)
        } else {
            let to = (start + 1 + self.random.below(width - 1)) % width;
            (&holders.labelled, Need { from: start, to })
        };
        // The best of many makes quick progress, and the best of one can leave a local minimum.
        let tries = 1 << self.random.below(4);
        let Some((there, item)) = self.best_of(among, tries, from, to) else { return };

        let row = self.items.row(item);
        self.table.apply(row, from, to);
        // Until the step is decided the item is in no split, so it cannot be its own partner.
        self.splits[item] = u16::MAX;
        let regrets = row.iter().map(|it| (self.table.change_by_entry(*it, to, from), it.class));
        let hurt = regrets.reduce(lesser).map_or(class, |(_, class)| class as usize);
        let tries = 1 << self.random.below(5);
        let partners = [
            self.best_of(&holders.of_class[hurt], tries, to, from),
            self.best_of(&holders.labelled, tries, to, from),
        ];
        let partners = partners.into_iter().flatten().map(|(back, item)| (back, Some(item)));
        let alone = self.sizes.allows_move(from, to).then_some((Cost::default(), None));
        let reply = alone.into_iter().chain(partners).reduce(lesser);

        match reply.filter(|(back, _)| self.accepts(stage, there + *back, heat)) {
            Some((_, Some(partner))) => {
                self.table.apply(self.items.row(partner), to, from);
                (self.splits[item], self.splits[partner]) = (to as u16, from as u16);
            }
            Some((_, None)) => {
                self.splits[item] = to as u16;
                self.sizes.labelled[from] -= 1;
                self.sizes.labelled[to] += 1;
            }
            None => {
                self.table.undo();
                self.splits[item] = from as u16;
            }
        }
    }

    /// The cheapest to move of up to `tries` items of one split, from a random place in `among`.
    fn best_of(
        &mut self,
        among: &[u32],
        tries: usize,
        from: usize,
        to: usize,
    ) -> Option<(Cost, usize)> {
        let (before, after) = among.split_at(self.random.below(among.len()));
        // Four times the places that it takes on average, so that a step never reads a long list.
        let reach = ((4 * tries) as f64 / self.request.fractions[from]).min(1e5) as usize + 32;
        self.work += reach.min(among.len()) / 8;
        let (mut best, mut left) = (None, tries);
        for item in after.iter().chain(before).take(reach).map(|item| *item as usize) {
            if usize::from(self.splits[item]) == from {
                let row = self.items.row(item);
                let next = (self.table.change(row, from, to), item);
                best = Some(best.map_or(next, |best| lesser(best, next)));
                self.work += row.len();
                left -= 1;
                if left == 0 {
                    break;
                }
            }
        }
        best
    }

    /// The rule of Metropolis, on the penalty in the first stage and on the deviance in the second.
    fn accepts(&mut self, stage: Stage, change: Cost, heat: f64) -> bool {
        let rise = match stage {
            Stage::Cover => change.penalty as f64,
            Stage::Balance if change.penalty != 0 => return change.penalty < 0,
            Stage::Balance => change.deviance,
        };
        // Rounding must not bar a move that changes nothing.
        rise <= 1e-14
            || rise < 20.0 * heat
                && (self.random.below(1 << 30) as f64)
                    < f64::from(1 << 30) * libm::exp(-rise / heat)
    }
}

fn lesser<T>(left: (Cost, T), right: (Cost, T)) -> (Cost, T) {
    if right.0 < left.0 { right } else { left }
}

/// Gives each split so many of `items`, at random.
fn deal(items: &[u32], sizes: &[usize], splits: &mut [u16], random: &mut Seeded) {
    let repeated = |(split, size): (usize, &usize)| std::iter::repeat_n(split as u16, *size);
    let mut deck: Vec<u16> = sizes.iter().enumerate().flat_map(repeated).collect();
    for item in items.iter().take(deck.len()) {
        splits[*item as usize] = deck.swap_remove(random.below(deck.len()));
    }
}

/// The finaliser of SplitMix64, so that neighbouring seeds give unrelated streams.
fn scrambled(seed: u64) -> u64 {
    let seed = seed.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let seed = (seed ^ (seed >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let seed = (seed ^ (seed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    seed ^ (seed >> 31)
}
