//! Seeded rows, a naive oracle, and short ways to score.

use lrid_core::error::Result;
use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_core::score::compensated::Compensated;
use lrid_core::score::counts::{Classes, Counts, Indices, Layout, Values};
use lrid_core::score::metric::{Distance, Metric};
use lrid_core::score::{Column, Options, score};

pub const HELLINGER: Metric = Metric::DegreeStar(Distance::Hellinger);
pub const TOTAL_VARIATION: Metric = Metric::DegreeStar(Distance::TotalVariation);
pub const CHECKED: [Metric; 5] =
    [Metric::Minority, Metric::Ratio, Metric::Lrid, TOTAL_VARIATION, HELLINGER];

/// Works from each class's exact excess over balance, x = (C n - N) / N.
pub fn oracle(row: &[i64], metric: Metric) -> f64 {
    let (classes, total) = (row.len() as i128, row.iter().map(|n| i128::from(*n)).sum::<i128>());
    let excesses = row.iter().map(|n| (classes * i128::from(*n) - total) as f64 / total as f64);
    let m = excesses.clone().filter(|x| *x < 0.0).count() as f64;
    let shares = row.iter().map(|n| (classes * i128::from(*n)) as f64 / total as f64);
    let pairs = excesses.clone().zip(shares);
    match metric {
        Metric::Minority => m,
        Metric::Ratio => *row.iter().max().unwrap() as f64 / *row.iter().min().unwrap() as f64,
        _ if m == 0.0 => 0.0,
        Metric::Lrid => {
            let term = |(x, share): (f64, f64)| match x {
                _ if share == 0.0 => 1.0,
                -0.1..0.1 => (2..20).map(|k| (-x).powi(k) / f64::from(k * (k - 1))).sum(),
                _ => share * share.ln() - x,
            };
            2.0 * total as f64 / classes as f64 * sum(pairs.map(term))
        }
        TOTAL_VARIATION => sum(excesses.map(f64::abs)) / (2.0 * m),
        _ => {
            let squares = pairs.map(|(x, share)| (x / (share.sqrt() + 1.0)).powi(2));
            (sum(squares) / (2.0 * (m + 1.0 - (m + 1.0).sqrt()))).sqrt()
        }
    }
}

/// A plain sum of a long row would have errors as large as those that are looked for.
fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    let mut sum = Compensated::default();
    terms.for_each(|term| sum.add(term));
    sum.value()
}

/// A seeded generator of rows at every size and distance from balance.
pub struct Rows(pub u64);

impl Rows {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((u128::from(self.0) * u128::from(bound)) >> 64) as u64
    }

    pub fn row(&mut self, classes: usize) -> Vec<i64> {
        let bits = 51 - u64::from(classes.ilog2());
        let (base, spread) = ((1 << self.below(bits)) - 1, 2 << self.below(bits));
        let mut row: Vec<_> = (0..classes).map(|_| (base + self.below(spread)) as i64).collect();
        row[0] += 1;
        row
    }
}

pub fn scored(counts: &Counts, metric: Metric, isa: Isa, threads: usize) -> Result<Vec<f64>> {
    let mut results = vec![0.0; counts.rows()];
    let options = Options { threads, ..Options::plain(isa) };
    let columns = vec![(metric, Column::Real(&mut results))];
    score(counts, columns, options, &Stop::new(&|| false))?;
    Ok(results)
}

pub fn dense(values: &[i64], width: usize) -> Counts<'_> {
    let layout = Layout::Dense { rows: values.len() / width, width, row_stride: width, stride: 1 };
    Counts::new(Values::I64(values), layout, Classes::Stored).unwrap()
}

pub fn ragged<'a>(values: &'a [i64], offsets: &'a [i64]) -> Counts<'a> {
    let layout = Layout::Ragged { offsets: Indices::I64(offsets), positions: None };
    Counts::new(Values::I64(values), layout, Classes::Stored).unwrap()
}

pub fn assert_accurate(rows: &[Vec<i64>], counts: &Counts) {
    for metric in CHECKED {
        let exact: Vec<_> = rows.iter().map(|row| oracle(row, metric)).collect();
        for isa in Isa::available() {
            let results = scored(counts, metric, isa, 1).unwrap();
            for ((row, result), exact) in rows.iter().zip(results).zip(&exact) {
                assert!(
                    result == *exact || (result - exact).abs() <= 1e-12 * exact,
                    "{metric:?} of {} counts from {:?} on is {result} on {}, not {exact}",
                    row.len(),
                    &row[..row.len().min(12)],
                    isa.name()
                );
            }
        }
    }
}
