//! Files in memory to counts, through the whole pipeline.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use lrid_catalog::catalog::Catalog;
use lrid_catalog::rules::{Rule, Rules};
use lrid_catalog::scan::counted::Counted;
use lrid_catalog::scan::file_counts::FileCounts;
use lrid_catalog::scan::job::{Job, Scanner};
use lrid_catalog::scan::jobs::read_some;
use lrid_catalog::scan::run::{Run, Settings};
use lrid_catalog::scan::spellings::Spellings;
use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_core::seeded::Seeded;
use lrid_read::request::{Choice, Request};
use lrid_read::text::decode;
use lrid_store::Stores;
use lrid_store::pattern::fits;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

/// By key and label; `None` for a file that failed.
type Counts = Option<BTreeMap<(String, String), i64>>;

/// Each file is a data set. Jobs and counts take the way of bytes, as they do on a cluster.
fn counted(files: &[Vec<u8>], threads: usize) -> Vec<Counts> {
    let names: Vec<_> = (0..files.len()).map(|nth| nth.to_string()).collect();
    let stores = &Stores::in_memory(names.iter().cloned().zip(files.iter().cloned()));
    let request = &Request { by: vec![Choice::Name("site".into())], ..Request::default() };
    let (stop, isa) = (&Stop::new(&|| false), Isa::available().last().unwrap());
    let catalog = Catalog::walk(stores.clone(), &names, threads, stop).unwrap();
    let settings = Settings { request: request.clone(), ..Settings::default() };
    let mut run = Run::new(catalog, settings, threads, stop).unwrap();
    let scanner =
        Scanner { stores, request, by_split: false, isa, threads, progress: &|_| true, stop };
    let (mut jobs, mut all) = (run.take_jobs(), vec![None; files.len()]);
    for (_, job) in &mut jobs {
        *job = Job::from_bytes(&job.to_bytes()).unwrap();
    }
    while !jobs.is_empty() {
        let mut reads = read_some(&mut jobs, &scanner).unwrap();
        for (_, counts) in &mut reads {
            *counts = FileCounts::from_bytes(&counts.to_bytes()).unwrap();
        }
        run.deliver(reads, stop).unwrap();
        while let Some((_, batch)) = run.next_batch(stop).unwrap() {
            add_batch(&batch, &mut all, stop);
        }
    }
    all
}

fn add_batch(batch: &Counted, all: &mut [Counts], stop: &Stop) {
    for head in batch.datasets.iter().map(|dataset| &dataset.head) {
        all[head.place] = head.error.is_none().then(BTreeMap::new);
    }
    let texts = |spellings: &Spellings, values| {
        spellings.iter(values).map(|it| decode(&it.text)).chain([String::new()]).collect::<Vec<_>>()
    };
    let labels = texts(&batch.labels, batch.tally.labels());
    let keys = texts(&batch.keys[0], batch.tally.keys().nth(1).unwrap());
    let positions: Vec<_> = batch.labels.positions.iter().map(|at| i64::from(*at)).collect();
    let rows = batch.dataset_of_row.len();
    let sums = batch.tally.arrange(&batch.row_of_group, rows, &positions, stop).unwrap();
    for (row, dataset) in batch.dataset_of_row.iter().enumerate() {
        for entry in sums.offsets[row] as usize..sums.offsets[row + 1] as usize {
            let key = keys[batch.key_of_row[0][row] as usize].clone();
            let counts = all[batch.datasets[*dataset as usize].head.place].as_mut().unwrap();
            counts
                .insert((key, labels[sums.positions[entry] as usize].clone()), sums.weights[entry]);
        }
    }
}

/// The same rows as CSV, Parquet with and without dictionaries, and Arrow; and their counts.
fn in_each_format(rows: usize) -> (Vec<Vec<u8>>, Counts) {
    let (mut random, mut expected) = (Seeded(7), BTreeMap::new());
    let (mut sites, mut labels, mut csv) = (Vec::new(), Vec::new(), "x,site,class\n".to_owned());
    for _ in 0..rows {
        let site = random.below(9) as i64;
        let label = [None, Some("cat"), Some("a label of over fifteen bytes")][random.below(3)];
        *expected.entry((site.to_string(), label.unwrap_or("").to_owned())).or_default() += 1;
        csv += &["0.5", &site.to_string(), label.unwrap_or("")].join(",");
        csv.push('\n');
        sites.push(site);
        labels.push(label);
    }
    let batch = RecordBatch::try_from_iter([
        ("x", Arc::new(Float64Array::from(vec![0.5; rows])) as ArrayRef),
        ("site", Arc::new(Int64Array::from(sites))),
        ("class", Arc::new(StringArray::from(labels))),
    ])
    .unwrap();
    let mut files = vec![csv.into_bytes()];
    for has_dictionary in [true, false] {
        let settings = WriterProperties::builder().set_dictionary_enabled(has_dictionary);
        let settings = settings.set_max_row_group_row_count(Some(rows / 3)).build();
        let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(settings)).unwrap();
        writer.write(&batch).unwrap();
        files.push(writer.into_inner().unwrap());
    }
    let mut writer = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    for start in (0..rows).step_by(rows / 10) {
        writer.write(&batch.slice(start, rows / 10)).unwrap();
    }
    files.push(writer.into_inner().unwrap());
    (files, Some(expected))
}

#[test]
fn formats_and_threads_change_no_count() {
    let (files, expected) = in_each_format(150_000);
    for threads in [1, 3, 9] {
        assert_eq!(counted(&files, threads), vec![expected.clone(); files.len()]);
    }
}

#[test]
fn a_file_that_fails_late_leaves_nothing_behind() {
    let (mut files, expected) = in_each_format(150_000);
    files[0].extend(b"0.5,1\n");
    let length = files[2].len();
    files[2][length / 2..length * 3 / 4].fill(0xff);
    assert_eq!(counted(&files, 2), [None, expected.clone(), None, expected]);
}

#[test]
fn many_distinct_labels_end_a_batch_and_lose_no_file() {
    let file = |nth: usize| {
        let rows = (0..30_000).map(|row| format!("a,{nth}-{row}\n"));
        std::iter::once("site,class\n".to_owned()).chain(rows).collect::<String>().into_bytes()
    };
    let counts = counted(&(0..9).map(file).collect::<Vec<_>>(), 2);
    assert_eq!(counts.len(), 9);
    for (nth, counts) in counts.into_iter().map(Option::unwrap).enumerate() {
        assert_eq!((counts.len(), counts[&("a".to_owned(), format!("{nth}-77"))]), (30_000, 1));
    }
}

#[test]
fn the_index_of_patterns_finds_the_first_that_matches() {
    let mut random = Seeded(3);
    let mut text = |parts: &[&str], most| -> String {
        (0..=random.below(most)).map(|_| parts[random.below(parts.len())]).collect()
    };
    for _ in 0..300 {
        let parts = ["a", "b", "ab", "/", "*", "?", "[ab]", "[!a]", "[", "]"];
        let patterns: Vec<_> = (0..6).map(|_| text(&parts, 4)).collect();
        let rule = |pattern: &String| Rule { pattern: pattern.clone(), ..Rule::default() };
        let rules = Rules::new(patterns.iter().map(rule).collect()).unwrap();
        for path in (0..20).map(|_| text(&["a", "b", "/", "[ab]"], 6)) {
            let whole = format!("/{path}");
            let matches = |it: &String| {
                whole.ends_with(&format!("/{it}")) || fits(&format!("*/{it}"), &whole)
            };
            assert_eq!(
                rules.of_file(&path),
                patterns.iter().position(matches),
                "{patterns:?} {path}"
            );
        }
    }
}
