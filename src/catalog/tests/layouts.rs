//! Which data sets the layouts find, before any file is counted.

use lrid_catalog::catalog::Catalog;
use lrid_catalog::dataset::Dataset;
use lrid_catalog::rules::{Rule, Rules};
use lrid_core::parallel::Stop;
use lrid_store::Stores;

const TABLE: &str = "x,label\n1,a\n2,b\n3,a\n";
const BOX: &str = "0 0.5 0.5 0.1 0.1\n";

/// A line for each data set: its name, its layout and its splits.
fn found(files: &[(&str, &str)], given: &[&str], rules: Vec<Rule>) -> Vec<String> {
    let (stores, stop) = (Stores::in_memory(files.iter().copied()), &Stop::new(&|| false));
    let given: Vec<_> = given.iter().map(ToString::to_string).collect();
    let mut catalog = Catalog::walk(stores, &given, 1, stop).unwrap();
    catalog.find_datasets(None, &Rules::new(rules).unwrap(), 1, stop).unwrap();
    let line = |dataset: &Dataset| {
        let mut splits: Vec<_> = dataset.splits().iter().map(|it| it.unwrap_or("-")).collect();
        splits.sort_unstable();
        format!("{} {} {}", dataset.name, dataset.layout, splits.join(","))
    };
    let mut lines: Vec<_> = catalog.datasets.iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn each_layout_finds_its_own_in_one_collection() {
    let voc = "<annotation><object><name>cat</name></object></annotation>";
    let files = [
        ("c/README.md", "About"),
        ("c/boxes/data.yaml", "names: [cat]\n"),
        ("c/boxes/labels/train/a.txt", BOX),
        ("c/boxes/labels/val/b.txt", BOX),
        ("c/pets/train/cat/a.jpg", ""),
        ("c/pets/train/dog/a.jpg", ""),
        ("c/pets/test/dog/b.jpg", ""),
        ("c/rows/train-00000-of-00002.csv", TABLE),
        ("c/rows/train-00001-of-00002.csv", TABLE),
        ("c/rows/test-00000-of-00001.csv", TABLE),
        ("c/xml/Annotations/a.xml", voc),
    ];
    let expected = [
        "c/boxes yolo train,validation",
        "c/pets folders test,train",
        "c/rows table test,train",
        "c/xml voc -",
    ];
    assert_eq!(found(&files, &["c"], Vec::new()), expected);
}

#[test]
fn data_sets_that_are_given_side_by_side_are_no_classes() {
    let names = ["a", "b", "c"].map(|set| ["cat", "dog"].map(|it| format!("d/{set}/{it}/1.jpg")));
    let files: Vec<_> = names.iter().flatten().map(|name| (&**name, "")).collect();
    let expected = ["d/a folders -", "d/b folders -", "d/c folders -"];
    assert_eq!(found(&files, &["d/a", "d/b", "d/c"], Vec::new()), expected);
}

#[test]
fn splits_that_are_given_side_by_side_are_joined() {
    let files = [("d/train/cat/1.jpg", ""), ("d/train/dog/1.jpg", ""), ("d/test/cat/1.jpg", "")];
    assert_eq!(found(&files, &["d/train/", "d/test/"], Vec::new()), ["d folders test,train"]);
}

#[test]
fn the_layout_of_a_rule_holds_for_its_folder_alone() {
    let files =
        [("c/news/art/1.txt", "On art"), ("c/news/law/1.txt", "On law"), ("c/t.csv", TABLE)];
    let rule = Rule { pattern: "news".into(), layout: Some("folders".into()), ..Rule::default() };
    assert_eq!(found(&files, &["c"], vec![rule]), ["c/news folders -", "c/t.csv table -"]);
}
