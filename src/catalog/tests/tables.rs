//! Which tables make a data set, by their names alone.

use lrid_catalog::catalog::Catalog;
use lrid_catalog::finder::Claim;
use lrid_catalog::kinds::{self, Kind};
use lrid_catalog::rules::Rules;
use lrid_core::parallel::Stop;
use lrid_core::seeded::Seeded;
use lrid_store::Stores;

fn found(paths: &[String]) -> Catalog {
    let stores = Stores::in_memory(paths.iter().map(|path| (path.clone(), b"[1]".to_vec())));
    let stop = &Stop::new(&|| false);
    let mut catalog = Catalog::walk(stores, &["d".into()], 1, stop).unwrap();
    catalog.find_datasets(Some("table"), &Rules::default(), 1, stop).unwrap();
    catalog
}

#[test]
fn a_name_tells_the_kind_of_a_file() {
    let kinds = [
        (Kind::Media, &["a.JPG", "1.wav"][..]),
        (Kind::Data, &["1.txt", "index.csv", "a.csv.gz", "train", "readmission.csv"]),
        (Kind::Other, &["README", "a.png.gz", "iris.names", "requirements-dev.txt", "a.csv~"]),
        (Kind::Hidden, &[".a.png", "_SUCCESS", "Icon\r", "~$a.xlsx", "_committed_1"]),
    ];
    for (kind, names) in kinds {
        assert!(names.iter().all(|name| kinds::of_name(name) == kind), "{names:?}");
    }
}

#[test]
fn any_names_put_each_table_in_one_place() {
    #[rustfmt::skip]
    let pieces = [
        "train", "Test", "val", "eval", "trainval", "data", "part", "labels", "X", "é", "-", "_", ".",
        "0", "1", "00001", "-of-", "split=", "/", "/",
    ];
    let endings = [".csv", ".csv", ".csv.gz", ".parquet", ".data", ".csv.dvc", "z"];
    let mut seeded = Seeded(7);
    let mut pick = |count: usize| seeded.below(count);
    for _ in 0..300 {
        let mut path = || {
            let stem: String = (0..=pick(4)).map(|_| pieces[pick(pieces.len())]).collect();
            let names: Vec<_> =
                stem.split('/').filter(|it| !it.trim_matches('.').is_empty()).collect();
            format!("d/{}{}", names.join("/"), endings[pick(endings.len())])
        };
        let paths: Vec<_> = (0..30).map(|_| path()).collect();
        let Catalog { tree, claims, datasets, .. } = found(&paths);
        let mut places = vec![0; tree.files.len()];
        for dataset in &datasets {
            let wholes = dataset.wholes.iter().map(|whole| whole.table.file);
            for file in dataset.parts.iter().map(|part| part.files()[0]).chain(wholes) {
                places[file] += 1;
            }
        }
        for ((file, claim), places) in tree.files.iter().zip(claims).zip(places) {
            assert_eq!(places, usize::from(claim == Claim::Dataset), "{paths:?}");
            assert!(claim != Claim::Free || kinds::of_name(&file.name) != Kind::Data, "{paths:?}");
        }
    }
}
