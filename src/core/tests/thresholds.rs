//! Each quick sum is accurate on both sides of its threshold, in short rows and in long ones.

use lrid_core::isa::Isa;
use lrid_core::score::metric::Metric;

use crate::rows::{Rows, assert_accurate, dense, oracle, scored};
use crate::same_bits::assert_same_bits;

/// The first count that the table of n ln n lacks, and the longest row that it serves.
const TABLE_END: i64 = 4096;
const PART: usize = 1 << 15;

/// Whether docs/accuracy.md lets a quick sum stand for this row.
fn is_quick(row: &[i64]) -> bool {
    let (classes, total) = (row.len() as f64, row.iter().sum::<i64>() as f64);
    let in_table = row.iter().all(|n| *n < TABLE_END);
    let threshold =
        if in_table { total / 1000.0 + classes.min(total) / 6.0 } else { total * 0.003 };
    oracle(row, Metric::Lrid) > threshold
}

/// The two rows on either side of the threshold, where half of the classes rise from `base` and
/// the others fall. So few distinct counts make their rounding errors add up.
fn nearest(width: usize, base: i64) -> [Vec<i64>; 2] {
    let row = |gap: i64| -> Vec<_> {
        (0..width).map(|class| base + if class < width / 2 { gap } else { -gap }).collect()
    };
    let (mut near, mut far) = (0, base / if base < 100 { 2 } else { 10 });
    assert!(is_quick(&row(far)));
    while far - near > 1 {
        let gap = i64::midpoint(near, far);
        *if is_quick(&row(gap)) { &mut far } else { &mut near } = gap;
    }
    [row(near), row(far)]
}

/// The table's sum is exact, so the order of the classes cannot show in it. Any other is rounded.
fn ignores_order(row: &[i64], isa: Isa) -> bool {
    let (mut source, mut row) = (Rows(7), row.to_vec());
    let orders = (0..24).flat_map(|_| {
        for class in 1..row.len() {
            row.swap(class, source.below(class as u64 + 1) as usize);
        }
        row.clone()
    });
    let orders: Vec<_> = orders.collect();
    let results = scored(&dense(&orders, row.len()), Metric::Lrid, isa, 1).unwrap();
    results.iter().all(|result| *result == results[0])
}

/// Rows that move away from balance in small steps, and so cross every threshold.
fn sweep(source: &mut Rows, width: usize, share: f64) -> Vec<Vec<i64>> {
    let spreads = (0..150).map(|step| 0.001 * 1.047f64.powi(step));
    let mut count = |spread: f64| share * (1.0 + spread * (source.below(2001) as f64 / 1e3 - 1.0));
    spreads.map(|spread| (0..width).map(|_| count(spread).ceil() as i64).collect()).collect()
}

#[test]
fn rows_on_both_sides_of_each_threshold_are_accurate_and_keep_their_bits() {
    let mut source = Rows(3);
    for width in [2, 3, 4, 10, 13, 40, 256, 300] {
        for share in [9.0, 300.0, 900.0, 3900.0, 1e7, 1e13] {
            let rows = sweep(&mut source, width, share);
            assert!(rows.iter().any(|row| is_quick(row)) && !is_quick(&rows[0]));
            assert_accurate(&rows, &dense(&rows.concat(), width));
            let some: Vec<_> = rows.iter().step_by(1 + width / 16).cloned().collect();
            Isa::available().for_each(|isa| assert_same_bits(&some, isa));
        }
    }
}

#[test]
fn the_rows_nearest_to_a_threshold_are_accurate() {
    let mut source = Rows(4);
    let short = [(2, 40), (2, 3700), (3, 3700), (7, 500), (200, 1200), (256, 3700), (256, 1 << 40)];
    let long = [257, 1000, 10_000, PART, PART + 1].map(|n| [(n, 40), (n, 3700), (n, 1 << 36)]);
    for (width, top) in short.into_iter().chain(long.into_iter().flatten()) {
        let bases = (0..(60_000 / width).clamp(2, 300)).map(|_| top / 2 + source.below(top / 2));
        let rows: Vec<_> = bases.flat_map(|base| nearest(width, base as i64)).collect();
        assert_accurate(&rows, &dense(&rows.concat(), width));
    }
}

#[test]
fn the_table_is_used_where_the_manual_says() {
    let mut source = Rows(8);
    for width in [200, 256, 257, 5000, PART, PART + 1] {
        // Spreads of 5% and 6% about 2,000 lie just either side of the threshold.
        for (base, spread) in
            [(2000, 105), (2000, 125), (TABLE_END - 500, 499), (TABLE_END - 500, 500)]
        {
            let mut count = |_| base - spread + source.below(2 * spread as u64) as i64;
            let mut row: Vec<_> = (0..width).map(&mut count).collect();
            row[0] = base + spread;
            let in_table = is_quick(&row) && row[0] < TABLE_END && width <= PART;
            for isa in Isa::available() {
                assert_eq!(ignores_order(&row, isa), in_table, "{width}: {base} ± {spread}");
            }
        }
    }
}

#[test]
fn the_table_ends_where_it_says() {
    let end = TABLE_END;
    let rows = [end - 2, end - 1, end, end + 1, 2 * end + 5, (1 << 32) + 5].map(|n| vec![n, 7, 0]);
    assert_accurate(&rows, &dense(&rows.concat(), 3));
    let many: Vec<_> = rows.iter().cycle().take(70).cloned().collect();
    Isa::available().for_each(|isa| assert_same_bits(&many, isa));
}

/// The greatest counts give the greatest sums, which pass 64 bits from 62 of them on.
#[test]
fn the_sums_of_the_table_do_not_wrap() {
    for full in [60, 61, 62, 63, 124, 200, 1000, PART * 9 / 10] {
        let rows = vec![[vec![TABLE_END - 1; full], vec![1; full / 9]].concat(); 9];
        assert_accurate(&rows, &dense(&rows.concat(), rows[0].len()));
        Isa::available().filter(|_| full <= 1000).for_each(|isa| assert_same_bits(&rows, isa));
    }
}

#[test]
fn long_rows_on_both_sides_of_the_threshold_for_roots_are_accurate() {
    for (width, base) in [(256, 1 << 30), (1000, 4000), (PART, 1 << 36), (3 * PART, 1 << 20)] {
        // Two classes alone stray, by (max - min)² = N max / 2^17, which leaves the least sum.
        let gap = (f64::from(width as u32) * 2f64.powi(-17)).sqrt() * base as f64 / 2.0;
        let rows = [0.9, 1.0, 1.1, 1.3, 1.6, 2.0].map(|factor| {
            let gap = (gap * factor) as i64;
            [vec![base + gap, base - gap], vec![base; width - 2]].concat()
        });
        assert_accurate(&rows, &dense(&rows.concat(), width));
    }
}
