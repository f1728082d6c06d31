//! The checks of the fuzz targets, on their seeds with a few bytes changed.

#[path = "../../../fuzz/src/checks.rs"]
mod checks;

use lrid_core::seeded::Seeded;

#[test]
fn no_change_to_a_seed_panics() {
    let seeds =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fuzz/seeds")).unwrap();
    for seed in seeds {
        let (seed, mut random) = (std::fs::read(seed.unwrap().path()).unwrap(), Seeded(1));
        for round in 0..200 {
            let mut data = seed.clone();
            for _ in 0..round % 4 {
                let (at, from) = (random.below(data.len()), random.below(seed.len()));
                let piece = &seed[from..seed.len().min(from + random.below(12))];
                data.splice(at..data.len().min(at + random.below(4)), piece.iter().copied());
            }
            checks::archive(&data);
            checks::file(&["a.xml", "a.json", "label.txt", "a.ann"], &data);
            checks::path(&data);
            checks::annotations(&data);
            checks::siblings(&data);
        }
    }
}
