//! Each method, on each instruction set, against the definition on whole numbers.

use lrid_core::error::Error;
use lrid_core::isa::Isa;
use lrid_core::neighbours::difficulty::difficulty;
use lrid_core::neighbours::{Labelled, Method, Search, Shares, shares};
use lrid_core::parallel::Stop;
use lrid_core::seeded::Seeded;

fn by_all_pairs(rows: &[Vec<i64>], classes: &[i64], k: usize) -> Vec<[f64; 2]> {
    let size = |class: i64| classes.iter().filter(|it| **it == class).count() as f64;
    let sizes: Vec<_> = classes.iter().map(|class| size(*class)).collect();
    let of_row = |row: usize| {
        let gaps =
            |other: usize| rows[row].iter().zip(&rows[other]).map(|(a, b)| i128::from(a - b));
        let others = (0..rows.len()).filter(|other| *other != row);
        let mut others: Vec<(i128, usize)> =
            others.map(|other| (gaps(other).map(|gap| gap * gap).sum(), other)).collect();
        others.sort_unstable();
        let last = others[k - 1].0;
        let nearer = others.iter().filter(|it| it.0 < last).count();
        let tied = others.iter().filter(|it| it.0 == last).count();
        let (mut alike, mut all) = (0.0, 0.0);
        for &(distance, other) in &others[..nearer + tied] {
            let vote = if distance < last { 1.0 } else { (k - nearer) as f64 / tied as f64 };
            alike += if classes[other] == classes[row] { vote } else { 0.0 };
            all += vote / sizes[other];
        }
        [alike / k as f64, alike / sizes[row] / all]
    };
    (0..rows.len()).map(of_row).collect()
}

#[test]
fn every_way_gives_the_definition() {
    let (mut random, stop) = (Seeded(1), Stop::new(&|| false));
    for case in 0..60 {
        let (count, width) = ([2, 17, 33, 150, 450][case % 5], [1, 2, 3, 9, 21, 70][case % 6]);
        let levels = [2, 3, 12, 1000][random.below(4)];
        // Two clouds, which may lie so far apart that `f32` sees each as one point.
        let (offset, apart) = ([0, 1 << 50][random.below(2)], [0, 1 << 40][random.below(2)]);
        let apart = if count > 100 { apart } else { 0 };
        let row = |row: usize| {
            (0..width)
                .map(|_| offset + apart * (row % 2) as i64 + random.below(levels) as i64)
                .collect()
        };
        let rows: Vec<Vec<i64>> = (0..count).map(row).collect();
        let classes: Vec<_> = (0..count).map(|_| random.below(count.min(7)) as i64 / 3).collect();
        let k = [1, 5, 40][random.below(3)].min(count - 1);
        let expected = by_all_pairs(&rows, &classes, k);

        let values: Vec<_> = rows.concat().into_iter().map(|value| value as f64).collect();
        let is_scaled = vec![false; width];
        let labelled = Labelled::new(&values, &is_scaled, &classes).unwrap();
        let mut first: Option<Vec<(u32, Shares)>> = None;
        for (isa, threads) in Isa::available().zip([1, 3, 2]) {
            for method in [Method::Tree, Method::Products, Method::Cheaper] {
                let search = Search { k, is_asked: None, method, threads, isa, stop: &stop };
                let found = shares(&labelled, &search).unwrap();
                assert_eq!(found.len(), count);
                for ((_, found), [own, rebalanced]) in found.iter().zip(&expected) {
                    let error = (found.own - own).abs() + (found.rebalanced - rebalanced).abs();
                    assert!(error < 1e-13, "case {case}, {method:?}, {isa:?}: off by {error}");
                }
                assert_eq!(&found, first.get_or_insert_with(|| found.clone()));
            }
        }
    }
}

#[test]
fn a_tree_built_on_several_threads_agrees_with_the_products() {
    let (mut random, stop) = (Seeded(2), Stop::new(&|| false));
    let values: Vec<_> = (0..60_000).map(|_| random.below(40) as f64 / 10.0).collect();
    let classes: Vec<_> = (0..20_000).map(|_| random.below(5) as i64 - 1).collect();
    let labelled = Labelled::new(&values, &[true, false, true], &classes).unwrap();
    let isa = Isa::available().last().unwrap();
    let by = |method| {
        shares(&labelled, &Search { k: 5, is_asked: None, method, threads: 3, isa, stop: &stop })
    };
    assert_eq!(by(Method::Tree).unwrap(), by(Method::Products).unwrap());
}

/// Python checks the values, and another of its threads may then overwrite them.
#[test]
fn values_that_are_not_finite_cause_no_panic() {
    let (mut random, stop) = (Seeded(3), Stop::new(&|| false));
    let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, 5e-324, 0.0, 1.0];
    let values: Vec<_> = (0..200).map(|_| odd[random.below(odd.len())]).collect();
    let classes: Vec<_> = (0..100).map(|row| row % 3).collect();
    let labelled = Labelled::new(&values, &[true, false], &classes).unwrap();
    for method in [Method::Tree, Method::Products] {
        let search =
            Search { k: 3, is_asked: None, method, threads: 1, isa: Isa::Scalar, stop: &stop };
        assert_eq!(difficulty(&labelled, &search).unwrap().1.len(), 3);
    }
    assert!(matches!(Labelled::new(&values, &[true], &classes), Err(Error::Shape(_))));
}
