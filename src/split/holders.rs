//! The items of each class: the transpose of the rows.

use crate::items::Items;

#[derive(Debug)]
pub struct Holders {
    pub of_class: Vec<Vec<u32>>,
    /// The sum of each class's counts, times `scale`.
    pub totals: Vec<f64>,
    pub labelled: Vec<u32>,
    pub unlabelled: Vec<u32>,
    /// 1 for whole counts. Weights are scaled down so that no sum of them overflows.
    pub scale: f64,
    /// The least change of a cell that is worth making.
    pub unit: f64,
}

impl Holders {
    pub fn of(items: &Items) -> Self {
        let counts = || items.entries().iter().map(|entry| entry.count);
        let (scale, unit) = if counts().all(|count| count.fract() == 0.0) {
            (1.0, 1.0)
        } else {
            (1.0 / counts().fold(f64::MIN_POSITIVE, f64::max), 1e-6)
        };
        let with_room = |&(_, holders): &(usize, usize)| Vec::with_capacity(holders);
        let mut of_class: Vec<Vec<u32>> = items.frequencies().iter().map(with_room).collect();
        let mut totals = vec![0.0; items.classes()];
        for item in 0..items.len() {
            for entry in items.row(item) {
                of_class[entry.class as usize].push(item as u32);
                totals[entry.class as usize] += entry.count * scale;
            }
        }
        let (unlabelled, labelled) =
            (0..items.len() as u32).partition(|item| items.row(*item as usize).is_empty());
        Self { of_class, totals, labelled, unlabelled, scale, unit }
    }
}
