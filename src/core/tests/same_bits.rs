//! A row has the same bits by every way through the kernel, in every type and layout.

use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_core::score::counts::{Classes, Counts, Indices, Layout, Values};
use lrid_core::score::metric::Metric;
use lrid_core::score::reference::Reference;
use lrid_core::score::{Column, ONE_MAX, Options, score, score_one};

use crate::rows::{HELLINGER, Rows, TOTAL_VARIATION, dense, ragged, scored};

/// Measures that take the light ways when they are alone.
const LIGHT: [Metric; 5] =
    [Metric::Samples, Metric::Empty, Metric::Ratio, TOTAL_VARIATION, Metric::ShiftVariation];

/// The bits of the first of `metrics`, with one NaN for all.
fn bits(counts: &Counts, metrics: &[Metric], isa: Isa) -> Vec<u64> {
    // Some rows are longer than this.
    let reference = Reference::new((1..400).map(|class| f64::from(class % 7)).collect(), false);
    let reference = reference.unwrap();
    let mut results = vec![vec![0.0; counts.rows()]; metrics.len()];
    let columns = metrics.iter().zip(&mut results).map(|(m, values)| (*m, Column::Real(values)));
    let options =
        Options { skip_invalid: true, reference: Some(&reference), ..Options::plain(isa) };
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
pub fn assert_same_bits(rows: &[Vec<i64>], isa: Isa) {
    let width = rows[0].len();
    for metrics in
        [&[Metric::Lrid][..], &[Metric::Lrid, Metric::Ratio], &[HELLINGER], &[TOTAL_VARIATION]]
    {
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
fn other_measures_do_not_change_a_result() {
    let mut source = Rows(9);
    for width in [3, 16, 23, 24, 25, 32, 33, 100, 256, 257, 1030, 33_000] {
        let rows = (3000 / width).clamp(2, 40) + 8;
        let mut row = |nth: usize| match nth % 3 {
            0 => source.row(width),
            _ => (0..width)
                .map(|_| source.below(if nth % 3 == 1 { 4 } else { 2000 }) as i64)
                .collect(),
        };
        let values: Vec<_> = (0..rows).flat_map(&mut row).collect();
        let counts = dense(&values, width);
        for isa in Isa::available() {
            for metric in LIGHT.into_iter().chain([Metric::Lrid, HELLINGER]) {
                let among =
                    [metric, Metric::Lrid, HELLINGER, Metric::Shift, Metric::ShiftVariation];
                let alone = bits(&counts, &[metric], isa);
                assert!(
                    alone == bits(&counts, &among, isa),
                    "{metric:?} of {width} on {}",
                    isa.name()
                );
            }
        }
    }
}

/// Their totals lie either side of 2^31 and 2^32, and one row has a negative count.
#[test]
fn sums_of_narrow_integers_do_not_wrap() {
    for width in [24, 100, 5000, 70_000] {
        let most = i64::from(i32::MAX);
        let tops = [most / width - 1, most / width, most / width + 2, 2 * most / width + 2, most];
        let row = |top: i64| (0..width).map(move |class| top - class % 2);
        let rows = tops.into_iter().cycle().take(10).flat_map(row);
        let mut values: Vec<_> = rows.collect();
        values[9 * width as usize - 1] = -1;
        let signed: Vec<_> = values.iter().map(|n| *n as i32).collect();
        let unsigned: Vec<_> = values.iter().map(|n| *n as u32).collect();
        let as_unsigned: Vec<_> = unsigned.iter().map(|n| i64::from(*n)).collect();
        let width = width as usize;
        let layout = Layout::Dense { rows: 10, width, row_stride: width, stride: 1 };
        for (narrow, wide) in
            [(Values::I32(&signed), &values), (Values::U32(&unsigned), &as_unsigned)]
        {
            let narrow = Counts::new(narrow, layout, Classes::Stored).unwrap();
            for (isa, metric) in Isa::available().flat_map(|isa| LIGHT.map(|it| (isa, it))) {
                assert_eq!(
                    bits(&narrow, &[metric], isa),
                    bits(&dense(wide, width), &[metric], isa)
                );
            }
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
    for (rows, width) in [1, 8, 23, 150]
        .into_iter()
        .flat_map(|rows| [1, 2, 3, 4, 5, 11, 32, 37, 259].map(|width| (rows, width)))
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
            let metrics = [Metric::Lrid, Metric::Ratio, TOTAL_VARIATION, Metric::ShiftVariation];
            for (isa, metric) in Isa::available().flat_map(|isa| metrics.map(|it| (isa, it))) {
                let expected = bits(&dense(&plain, width), &[metric], isa);
                let check = |values: Values| {
                    let layout = Layout::Dense { rows, width, row_stride, stride };
                    let counts = Counts::new(values, layout, Classes::Stored).unwrap();
                    assert!(
                        bits(&counts, &[metric], isa) == expected,
                        "{metric:?} of {layout:?} on {}",
                        isa.name()
                    );
                };
                each_type!(values, check, I8 i8, I16 i16, I32 i32, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64);
                check(Values::I64(&values));
            }
        }
    }
}
