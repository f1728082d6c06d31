//! How many items each split may have.
//!
//! A split has its share of all items, and its share of the unlabelled ones, each rounded up or
//! down. The search places only labelled items, and chooses the rounding as it goes.

/// The least and the greatest number of items.
type Bounds = (usize, usize);

#[derive(Debug)]
pub struct Sizes {
    all: Vec<Bounds>,
    unlabelled: Vec<Bounds>,
    n_unlabelled: usize,
    /// How many labelled items each split has now.
    pub labelled: Vec<usize>,
}

impl Sizes {
    pub fn new(fractions: &[f64], n_items: usize, n_unlabelled: usize) -> Self {
        let mut all: Vec<Bounds> = fractions.iter().map(|it| rounded(*it, n_items)).collect();
        fill_empty_splits(&mut all, n_items);
        let sizes = apportion(fractions, n_items, &all);

        let room = fractions.iter().zip(&sizes);
        let room: Vec<Bounds> =
            room.map(|(it, size)| (rounded(*it, n_unlabelled).0.min(*size), *size)).collect();
        let blank = apportion(fractions, n_unlabelled, &room);
        let unlabelled = fractions.iter().zip(&blank).map(|(fraction, blank)| {
            let (least, most) = rounded(*fraction, n_unlabelled);
            (least.min(*blank), most.max(*blank))
        });
        let labelled = sizes.iter().zip(&blank).map(|(size, blank)| size - blank).collect();
        Self { all, unlabelled: unlabelled.collect(), n_unlabelled, labelled }
    }

    /// Whether a labelled item may change its split with no other item coming back.
    pub fn allows_move(&self, from: usize, to: usize) -> bool {
        let room = |split: usize| {
            let labelled = self.labelled[split] + usize::from(split == to);
            self.room(split, labelled.checked_sub(usize::from(split == from))?)
        };
        let add = |sum: Bounds, split| room(split).map(|room| (sum.0 + room.0, sum.1 + room.1));
        let sum = || (0..self.all.len()).try_fold((0, 0), add);
        room(from).is_some()
            && room(to).is_some()
            && sum().is_some_and(|(least, most)| (least..=most).contains(&self.n_unlabelled))
    }

    /// How many unlabelled items each split gets, beside these numbers of labelled ones.
    pub fn unlabelled(&self, fractions: &[f64], labelled: &[usize]) -> Vec<usize> {
        let room = labelled.iter().enumerate().map(|(split, labelled)| self.room(split, *labelled));
        let room: Vec<Bounds> = room.map(Option::unwrap_or_default).collect();
        apportion(fractions, self.n_unlabelled, &room)
    }

    /// The numbers of unlabelled items that a split could take beside so many labelled ones.
    fn room(&self, split: usize, labelled: usize) -> Option<Bounds> {
        let (all, unlabelled) = (self.all[split], self.unlabelled[split]);
        let least = unlabelled.0.max(all.0.saturating_sub(labelled));
        let most = unlabelled.1.min(all.1.checked_sub(labelled)?);
        (least <= most).then_some((least, most))
    }
}

/// A share of `total`, rounded down and up. A share such as 0.7 × 10 counts as whole.
fn rounded(fraction: f64, total: usize) -> Bounds {
    let share = fraction * total as f64;
    ((share * (1.0 + 1e-14)).floor() as usize, (share * (1.0 - 1e-14)).ceil() as usize)
}

/// Gives every split an item, where that leaves no split more than one item from its share.
fn fill_empty_splits(bounds: &mut [Bounds], total: usize) {
    let mut spare = total.saturating_sub(bounds.iter().map(|bounds| bounds.0).sum());
    for split in 0..bounds.len() {
        if bounds[split].0 > 0 {
            continue;
        }
        if spare > 0 {
            spare -= 1;
        } else if let Some(whole) = bounds.iter_mut().find(|it| it.0 == it.1 && it.0 > 1) {
            whole.0 -= 1;
        } else {
            return;
        }
        bounds[split] = (1, 1);
    }
}

/// `total` in whole parts within `bounds`, by the largest remainder.
fn apportion(fractions: &[f64], total: usize, bounds: &[Bounds]) -> Vec<usize> {
    let mut parts: Vec<usize> = bounds.iter().map(|bounds| bounds.0).collect();
    for _ in parts.iter().sum()..total {
        let owed = |split: &usize| fractions[*split] * total as f64 - parts[*split] as f64;
        let open = (0..parts.len()).rev().filter(|split| parts[*split] < bounds[*split].1);
        if let Some(split) = open.max_by(|a, b| owed(a).total_cmp(&owed(b))) {
            parts[split] += 1;
        }
    }
    parts
}
