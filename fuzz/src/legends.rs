//! Finds the data sets of pictures whose legend, YAML file, list and table all hold the same bytes.

use lrid_catalog::catalog::Catalog;
use lrid_catalog::dataset::Part;
use lrid_catalog::finder::Claim;
use lrid_catalog::rules::Rules;
use lrid_core::parallel::Stop;
use lrid_store::Stores;

const DESCRIBING: [&str; 9] = [
    "folders/labels.csv",
    "folders/test_list.txt",
    "masks/labelmap.txt",
    "masks/ImageSets/train.txt",
    "masks/masks/b.png",
    "yolo/classes.txt",
    "yolo/data.yaml",
    "yolo/train.txt",
    "yolo/val.txt",
];
const OTHERS: [(&str, &str); 7] = [
    ("folders/cat/a.jpg", ""),
    ("folders/cat/b.jpg", ""),
    ("folders/dog/c.jpg", ""),
    ("masks/masks/a.png", ""),
    ("yolo/images/a.jpg", ""),
    ("yolo/labels/a.txt", "0 0.5 0.5 0.1 0.1"),
    ("yolo/labels/b.txt", ""),
];

/// Whatever the bytes are, the files that are claimed are just those that the data sets have.
///
/// # Panics
///
/// If they are not.
pub fn check(data: &[u8]) {
    let others = OTHERS.map(|(path, text)| (path, text.as_bytes()));
    let stores = Stores::in_memory(DESCRIBING.map(|path| (path, data)).into_iter().chain(others));
    let given = ["folders", "masks", "yolo", "yolo/data.yaml"].map(String::from);
    let stop = &Stop::new(&|| false);
    let mut catalog = Catalog::walk(stores, &given[..3 + data.len() % 2], 1, stop).unwrap();
    catalog.find_datasets(None, &Rules::default(), 1, stop).unwrap();
    let mut are_held = vec![false; catalog.claims.len()];
    for dataset in &catalog.datasets {
        let used = dataset.used.iter().map(|(file, _)| file);
        let wholes = dataset.wholes.iter().map(|whole| &whole.table.file);
        for &file in dataset.parts.iter().flat_map(Part::files).chain(used).chain(wholes) {
            are_held[file] = true;
        }
    }
    for (file, is_held) in are_held.into_iter().enumerate() {
        assert_eq!(catalog.claims[file] == Claim::Dataset, is_held, "{}", catalog.tree.path(file));
    }
}
