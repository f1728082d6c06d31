//! The quick ways and the loaders: each row is accurate, and has the same bits by every road.

use fearless_simd::prelude::*;

use super::prefetch::Prefetch;
use super::sums::Summary;
use super::{Plan, Vector, direct, table};
use crate::isa::{Isa, vectorized, with_simd};
use crate::parallel::Stop;
use crate::score::counts::{Classes, Counts, Indices, Layout, Values};
use crate::score::metric::{Metric, Needs};
use crate::score::tests::{HELLINGER, Rows, assert_accurate, dense, ragged, scored};
use crate::score::{Column, ONE_MAX, Options, score, score_one};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Way {
    Table,
    Direct,
    Exact,
}

fn way(row: &[i64], isa: Isa) -> Way {
    let row: Vec<_> = row.iter().map(|n| *n as f64).collect();
    let plan = Plan { needs: Needs::DIVERGENCE, epsilon: None, reference: None };
    with_simd!(isa, simd => vectorized!(simd, {
        let mut summary = Summary::new(simd);
        summary.census.take(&row, plan);
        summary.balance.settle(&summary.census, Vector::splat(simd, row.len() as f64), plan);
        let next = &mut Prefetch::idle(&row);
        if summary.try_table(&row, next).all_true() {
            Way::Table
        } else if direct::is_available(simd) && summary.try_direct(&row, next).all_true() {
            Way::Direct
        } else {
            Way::Exact
        }
    }))
}

/// Rows that move away from balance in small steps, and so cross every threshold.
fn sweep(source: &mut Rows, width: usize, share: f64) -> Vec<Vec<i64>> {
    let spreads = (0..150).map(|step| 0.001 * 1.047f64.powi(step));
    let mut count = |spread: f64| share * (1.0 + spread * (source.below(2001) as f64 / 1e3 - 1.0));
    spreads.map(|spread| (0..width).map(|_| count(spread).ceil() as i64).collect()).collect()
}

/// The bits of the first of `metrics`, with one NaN for all.
fn bits(counts: &Counts, metrics: &[Metric], isa: Isa) -> Vec<u64> {
    let mut results = vec![vec![0.0; counts.rows()]; metrics.len()];
    let columns = metrics.iter().zip(&mut results).map(|(m, values)| (*m, Column::Real(values)));
    let options = Options { skip_invalid: true, ..Options::plain(isa) };
    score(counts, columns.collect(), options, &Stop::new(&|| false)).unwrap();
    results[0].iter().map(|value| if value.is_nan() { u64::MAX } else { value.to_bits() }).collect()
}

/// One row of each kind that takes a loop or a way of its own.
fn neighbours(width: usize) -> Vec<Vec<i64>> {
    let kinds: [fn(i64) -> i64; 10] = [
        |class| 1 + class * 700 % 1900,
        |class| 1000 + class % 2,
        |class| 1 + class * 7_000_001,
        |class| 1_000_000 + class,
        |class| (1 << 44) + class,
        |class| class % 2 * 50,
        |class| 4095 + class % 2,
        |_| 12,
        |_| 0,
        |class| class - 1,
    ];
    kinds.map(|kind| (0..width as i64).map(kind).collect()).to_vec()
}

/// Scores `rows` of one width alone, and then among each kind of neighbour in each layout.
fn assert_same_bits(rows: &[Vec<i64>], isa: Isa) {
    let width = rows[0].len();
    for metrics in [&[Metric::Lrid][..], &[Metric::Lrid, Metric::Ratio], &[HELLINGER]] {
        let alone: Vec<_> =
            rows.iter().map(|row| bits(&dense(row, width), metrics, isa)[0]).collect();
        for (row, expected) in rows.iter().zip(&alone).filter(|_| width <= ONE_MAX) {
            let (floats, mut result): (Vec<_>, _) =
                (row.iter().map(|n| *n as f64).collect(), [0.0]);
            assert!(score_one(&floats, None, metrics, isa, &mut result));
            assert_eq!(result[0].to_bits(), *expected, "{row:?} on {}", isa.name());
        }
        // Few neighbours leave the choice of road to the rows, and many take it over.
        for (neighbour, times) in neighbours(width).iter().flat_map(|row| [(row, 1), (row, 4)]) {
            let values = rows.iter().flat_map(|row| [row.clone(), neighbour.repeat(times)]);
            let values: Vec<_> = values.flatten().collect();
            let height = values.len() / width;
            let floats: Vec<_> = values.iter().map(|n| *n as f64).collect();
            let turned = (0..values.len()).map(|at| values[at % height * width + at / height]);
            let turned: Vec<_> = turned.collect();
            // Every second run of neighbours is one row, of another length.
            let ends =
                (0..=height).filter(|row| row % (2 * times + 2) < times + 3 || *row == height);
            let offsets: Vec<_> = ends.map(|row| (row * width) as i64).collect();
            let by_row = Layout::Dense { rows: height, width, row_stride: width, stride: 1 };
            let by_column = Layout::Dense { rows: height, width, row_stride: 1, stride: height };
            for (name, values, layout) in [
                ("integers", Values::I64(&values), by_row),
                ("floats", Values::F64(&floats), by_row),
                ("columns", Values::I64(&turned), by_column),
            ] {
                let results =
                    bits(&Counts::new(values, layout, Classes::Stored).unwrap(), metrics, isa);
                let results: Vec<_> = results.into_iter().step_by(times + 1).collect();
                assert!(
                    results == alone,
                    "{metrics:?} of {name} by {neighbour:?} on {}",
                    isa.name()
                );
            }
            let results = bits(&ragged(&values, &offsets), metrics, isa);
            let ours = offsets
                .iter()
                .zip(results)
                .filter(|(start, _)| (**start as usize).is_multiple_of((times + 1) * width));
            let results: Vec<_> = ours.map(|(_, result)| result).collect();
            assert!(
                results == alone,
                "{metrics:?} of ragged rows by {neighbour:?} on {}",
                isa.name()
            );
        }
    }
}

#[test]
fn the_table_is_rounded_correctly() {
    // From 50-digit arithmetic.
    let sum = (0..table::END as u64).map(table::entry).fold(0, u64::wrapping_add);
    assert_eq!(sum, 4_850_429_267_930_898_429);
}

#[test]
fn rows_on_both_sides_of_each_threshold_are_accurate_and_keep_their_bits() {
    let mut source = Rows(3);
    for width in [2, 3, 4, 10, 13, 256] {
        for share in [9.0, 300.0, 900.0, 3900.0, 1e7, 1e13] {
            let rows = sweep(&mut source, width, share);
            assert_accurate(&rows, &dense(&rows.concat(), width));
            for isa in Isa::available() {
                let has = |wanted| rows.iter().any(|row| way(row, isa) == wanted);
                assert!(has(Way::Exact));
                assert!(share > 1000.0 || has(Way::Table), "{width} of {share}");
                assert_eq!(share > 1000.0 && isa.name() == "avx512", has(Way::Direct));
                let some: Vec<_> = rows.iter().step_by(1 + width / 40).cloned().collect();
                assert_same_bits(&some, isa);
            }
        }
    }
}

#[test]
fn the_rows_nearest_to_a_threshold_are_accurate() {
    let mut source = Rows(4);
    for isa in Isa::available() {
        for (width, top) in
            [(2usize, 40i64), (2, 3700), (3, 3700), (7, 500), (200, 1200), (256, 1 << 40)]
        {
            let mut rows = Vec::new();
            for _ in 0..300 {
                // Half of the classes rise and the others fall, until the way changes.
                let base = top / 2 + source.below(top as u64 / 2) as i64;
                let row = |gap: i64| {
                    (0..width)
                        .map(|class| base + if class < width / 2 { gap } else { -gap })
                        .collect::<Vec<_>>()
                };
                let (mut near, mut far) = (0, base / if top < 100 { 2 } else { 10 });
                while far - near > 1 {
                    let gap = i64::midpoint(near, far);
                    *if way(&row(gap), isa) == Way::Exact { &mut near } else { &mut far } = gap;
                }
                let is_offered = top < 4096 || isa.name() == "avx512";
                assert_eq!(way(&row(far), isa) != Way::Exact, is_offered, "{:?}", row(far));
                rows.extend([row(near), row(far)]);
            }
            assert_accurate(&rows, &dense(&rows.concat(), width));
        }
    }
}

#[test]
fn the_table_ends_where_it_says() {
    let (end, limit) = (table::END as i64, table::TOTAL_LIMIT as i64);
    let by_count =
        [end - 2, end - 1, end, end + 1, 2 * end + 5, (1 << 32) + 5].map(|n| vec![n, 7, 0]);
    // The greatest counts give the greatest sum that a total can have.
    let rest = limit - 60 * (end - 1) - 4000;
    let by_total = [-2, -1, 0, 1]
        .map(|excess| [vec![end - 1; 60], vec![4000, rest + excess], vec![0; 20]].concat());
    let overflowing = [[vec![end - 1; 255], vec![1]].concat()];
    for (rows, in_table) in [(&by_count[..], 2), (&by_total, 2), (&overflowing, 0)] {
        assert_accurate(rows, &dense(&rows.concat(), rows[0].len()));
        for isa in Isa::available() {
            for (nth, row) in rows.iter().enumerate() {
                assert_eq!(way(row, isa) == Way::Table, nth < in_table, "{row:?}");
            }
            let many: Vec<_> = rows.iter().cycle().take(70).cloned().collect();
            assert_same_bits(&many, isa);
        }
    }
}

#[test]
fn an_invalid_row_among_small_counts_is_reported() {
    for (isa, bad) in
        Isa::available().flat_map(|isa| [-1, -4096, i64::MIN, 1 << 53].map(|bad| (isa, bad)))
    {
        let mut values = [1, 20, 300].repeat(1000);
        values[3 * 777 + 1] = bad;
        let error = scored(&dense(&values, 3), Metric::Lrid, isa, 1);
        assert_eq!(error.unwrap_err().row(), Some(777));
    }
}

#[test]
fn sparse_rows_have_the_bits_of_dense_ones() {
    let mut source = Rows(5);
    for width in [3, 40, 256] {
        let mut count = |at| {
            if source.below(3) == 0 {
                source.below(if at % 50 == 0 { 9000 } else { 60 }) as i64
            } else {
                0
            }
        };
        let all: Vec<_> = (0..600 * width).map(&mut count).collect();
        let stored: Vec<_> = all.iter().copied().filter(|n| *n > 0).collect();
        let mut offsets = vec![0];
        for row in all.chunks(width) {
            offsets
                .push(offsets[offsets.len() - 1] + row.iter().filter(|n| **n > 0).count() as i64);
        }
        let layout = Layout::Ragged { offsets: Indices::I64(&offsets), positions: None };
        let sparse = Counts::new(Values::I64(&stored), layout, Classes::Fixed(width)).unwrap();
        for isa in Isa::available() {
            assert!(
                bits(&sparse, &[Metric::Lrid], isa)
                    == bits(&dense(&all, width), &[Metric::Lrid], isa)
            );
        }
    }
}

/// With debug assertions, this checks every unchecked read: each slice ends with its last row.
#[test]
fn every_type_loads_alike_in_every_layout() {
    macro_rules! each_type {
        ($values:expr, $check:expr, $($variant:ident $type:ty),*) => {$(
            $check(Values::$variant(&$values.iter().map(|n| *n as $type).collect::<Vec<_>>()));
        )*};
    }
    let mut source = Rows(6);
    for (rows, width) in [1, 8, 23, 300]
        .into_iter()
        .flat_map(|rows| [1, 2, 3, 4, 5, 11, 259].map(|width| (rows, width)))
    {
        for (row_stride, stride) in
            [(width, 1), (width + 3, 1), (2 * width, 2), (1, rows), (2, 2 * rows), (0, 1), (1, 0)]
        {
            let at = |row: usize, class: usize| row * row_stride + class * stride;
            // Half of the rows are near balance, so that some are loaded a second time.
            let mut count = |at| if at / width % 2 == 0 { source.below(128) } else { 100 + source.below(2) } as i64;
            let values: Vec<_> = (0..=at(rows - 1, width - 1)).map(&mut count).collect();
            let plain: Vec<_> =
                (0..rows * width).map(|nth| values[at(nth / width, nth % width)]).collect();
            for isa in Isa::available() {
                let expected = bits(&dense(&plain, width), &[Metric::Lrid], isa);
                let check = |values: Values| {
                    let layout = Layout::Dense { rows, width, row_stride, stride };
                    let counts = Counts::new(values, layout, Classes::Stored).unwrap();
                    assert!(
                        bits(&counts, &[Metric::Lrid], isa) == expected,
                        "{layout:?} on {}",
                        isa.name()
                    );
                };
                each_type!(values, check, I8 i8, I16 i16, I32 i32, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64);
                check(Values::I64(&values));
            }
        }
    }
}
