//! The kernel against a naive oracle, on every instruction set that the CPU has.

use lrid_core::error::Error;
use lrid_core::isa::Isa;
use lrid_core::score::metric::Metric;
use lrid_core::score::{ONE_MAX, score_one};

use crate::rows::{CHECKED, Rows, TOTAL_VARIATION, assert_accurate, dense, ragged, scored};

#[test]
fn dense_rows_of_every_width_are_accurate() {
    let mut source = Rows(1);
    for width in (1..50).chain([255, 256, 257, 1023, 1024, 1025, 5000, 32_768, 32_769, 70_001]) {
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
    for (width, copies) in [(2, 1), (2, 2), (30, 2), (300, 1)] {
        let padded = rows.iter().map(|row| [row.clone(), vec![0; width - 2]].concat());
        let rows: Vec<_> = padded.cycle().take(4 * copies).collect();
        assert_accurate(&rows, &dense(&rows.concat(), width));
    }
}

#[test]
fn one_count_of_over_32_bits_is_seen_in_any_place() {
    for large in [(1 << 31) - 200, (1 << 31) + 3, (1 << 32) + 3, (1 << 52) + 3] {
        for width in [24, 48, 65] {
            let row = |place| (0..width).map(|at| if at == place { large } else { 4 }).collect();
            let rows: Vec<Vec<_>> = (0..2 * width).map(row).collect();
            assert_accurate(&rows, &dense(&rows.concat(), width));
        }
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
        for (width, isa) in Isa::available().flat_map(|isa| [(3, isa), (30, isa), (300, isa)]) {
            let mut values = vec![5; 16 * width];
            values[9 * width + 1] = bad;
            for metric in [Metric::Lrid, Metric::Ratio, TOTAL_VARIATION] {
                let error = scored(&dense(&values, width), metric, isa, 1).unwrap_err();
                assert_eq!(error.row(), Some(9), "{bad} on {}", isa.name());
            }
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
