//! The kernel against a naive oracle, on every instruction set that the CPU has.

use crate::error::{Error, Result};
use crate::isa::Isa;
use crate::parallel::Stop;
use crate::score::counts::{Classes, Counts, Indices, Layout, Values};
use crate::score::metric::{Distance, Metric};
use crate::score::{Column, ONE_MAX, Options, score, score_one};

pub(super) const HELLINGER: Metric = Metric::DegreeStar(Distance::Hellinger);
const TOTAL_VARIATION: Metric = Metric::DegreeStar(Distance::TotalVariation);
const CHECKED: [Metric; 5] =
    [Metric::Minority, Metric::Ratio, Metric::Lrid, TOTAL_VARIATION, HELLINGER];

/// Works from each class's exact excess over balance, x = (C n - N) / N.
fn oracle(row: &[i64], metric: Metric) -> f64 {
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
            2.0 * total as f64 / classes as f64 * pairs.map(term).sum::<f64>()
        }
        TOTAL_VARIATION => excesses.map(f64::abs).sum::<f64>() / (2.0 * m),
        _ => {
            let squares = pairs.map(|(x, share)| (x / (share.sqrt() + 1.0)).powi(2));
            (squares.sum::<f64>() / (2.0 * (m + 1.0 - (m + 1.0).sqrt()))).sqrt()
        }
    }
}

/// A seeded generator of rows at every size and distance from balance.
pub(super) struct Rows(pub u64);

impl Rows {
    pub(super) fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((u128::from(self.0) * u128::from(bound)) >> 64) as u64
    }

    fn row(&mut self, classes: usize) -> Vec<i64> {
        let bits = 51 - u64::from(classes.ilog2());
        let (base, spread) = ((1 << self.below(bits)) - 1, 2 << self.below(bits));
        let mut row: Vec<_> = (0..classes).map(|_| (base + self.below(spread)) as i64).collect();
        row[0] += 1;
        row
    }
}

pub(super) fn scored(
    counts: &Counts,
    metric: Metric,
    isa: Isa,
    threads: usize,
) -> Result<Vec<f64>> {
    let mut results = vec![0.0; counts.rows()];
    let options = Options { threads, ..Options::plain(isa) };
    let columns = vec![(metric, Column::Real(&mut results))];
    score(counts, columns, options, &Stop::new(&|| false))?;
    Ok(results)
}

pub(super) fn dense(values: &[i64], width: usize) -> Counts<'_> {
    let layout = Layout::Dense { rows: values.len() / width, width, row_stride: width, stride: 1 };
    Counts::new(Values::I64(values), layout, Classes::Stored).unwrap()
}

pub(super) fn ragged<'a>(values: &'a [i64], offsets: &'a [i64]) -> Counts<'a> {
    let layout = Layout::Ragged { offsets: Indices::I64(offsets), positions: None };
    Counts::new(Values::I64(values), layout, Classes::Stored).unwrap()
}

pub(super) fn assert_accurate(rows: &[Vec<i64>], counts: &Counts) {
    for metric in CHECKED {
        let exact: Vec<_> = rows.iter().map(|row| oracle(row, metric)).collect();
        for isa in Isa::available() {
            let results = scored(counts, metric, isa, 1).unwrap();
            for ((row, result), exact) in rows.iter().zip(results).zip(&exact) {
                assert!(
                    result == *exact || (result - exact).abs() <= 1e-12 * exact,
                    "{metric:?} of {row:?} is {result} on {}, not {exact}",
                    isa.name()
                );
            }
        }
    }
}

#[test]
fn dense_rows_of_every_width_are_accurate() {
    let mut source = Rows(1);
    for width in (1..40).chain([255, 256, 257, 1023, 1024, 1025, 5000]) {
        let rows: Vec<_> = (0..4000 / width + 9).map(|_| source.row(width)).collect();
        assert_accurate(&rows, &dense(&rows.concat(), width));
    }
}

#[test]
fn every_ratio_to_the_share_is_accurate() {
    let rows: Vec<_> = (0..20_000).map(|n| vec![n, 10_000]).collect();
    assert_accurate(&rows, &dense(&rows.concat(), 2));
}

#[test]
fn counts_up_to_the_limit_are_exact() {
    let rows = [(1 << 52) - 1, 1 << 52, (1 << 52) + 1, (1 << 53) - 3].map(|n| vec![n, 2]);
    for rows in [rows.to_vec(), [rows.clone(), rows].concat()] {
        assert_accurate(&rows, &dense(&rows.concat(), 2));
    }
}

#[test]
fn a_row_has_the_same_bits_in_any_company() {
    let mut source = Rows(2);
    let lengths: Vec<_> =
        (0..3000).map(|row| 1 + source.below(if row % 9 == 0 { 2000 } else { 20 })).collect();
    let rows: Vec<_> = lengths.iter().map(|len| source.row(*len as usize)).collect();
    let (values, mut offsets) = (rows.concat(), vec![0]);
    for len in lengths {
        offsets.push(offsets[offsets.len() - 1] + len as i64);
    }
    let counts = ragged(&values, &offsets);
    assert_accurate(&rows, &counts);
    for (isa, metric) in Isa::available().flat_map(|isa| CHECKED.map(|metric| (isa, metric))) {
        let together = scored(&counts, metric, isa, 1).unwrap();
        assert_eq!(scored(&counts, metric, isa, 3).unwrap(), together);
        for (row, expected) in rows.iter().zip(together).take(300) {
            assert_eq!(scored(&dense(row, row.len()), metric, isa, 1).unwrap(), [expected]);
            if row.len() <= ONE_MAX {
                let floats: Vec<_> = row.iter().map(|n| *n as f64).collect();
                let mut alone = [0.0];
                assert!(score_one(&floats, None, &[metric], isa, &mut alone));
                assert_eq!(alone, [expected]);
            }
        }
    }
}

#[test]
fn no_integer_out_of_range_passes_as_a_count() {
    let powers = (0..63).flat_map(|power| [-(1 << power), -(1 << power) - 1, 1 << power.max(53)]);
    // These become infinity, NaN, zero and minus zero on their way to a float.
    let awkward = [0x3CC0, 0x3CC8, 0xBCD0, 0x3CD0].map(|high: u64| (high << 48) as i64);
    for bad in powers.chain(awkward).chain([i64::MIN, i64::MAX]) {
        for (width, isa) in Isa::available().flat_map(|isa| [(3, isa), (300, isa)]) {
            let mut values = vec![5; 16 * width];
            values[9 * width + 1] = bad;
            let error = scored(&dense(&values, width), Metric::Lrid, isa, 1).unwrap_err();
            assert_eq!(error.row(), Some(9), "{bad} on {}", isa.name());
        }
    }
}

#[test]
fn offsets_outside_the_values_are_an_error() {
    for offsets in [[0, 2, 1], [0, 2, 5], [-1, 2, 3], [0, i64::MAX, 4]] {
        let result = scored(&ragged(&[1, 2, 3, 4], &offsets), Metric::Lrid, Isa::Scalar, 1);
        assert!(matches!(result, Err(Error::Shape(_))), "{offsets:?}");
    }
}
