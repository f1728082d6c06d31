//! Files on disk to counts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

use super::files::{Input, Keeping, Scan};
use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_core::seeded::Seeded;
use lrid_read::request::{Choice, Request};
use lrid_read::text::decode;

/// By key and label; `None` for a file that failed.
type Counts = Option<BTreeMap<(String, String), i64>>;

struct Folder(PathBuf);

impl Drop for Folder {
    fn drop(&mut self) {
        drop(std::fs::remove_dir_all(&self.0));
    }
}

fn counted(test: &str, files: &[Vec<u8>], threads: usize) -> Vec<Counts> {
    let folder = Folder(std::env::temp_dir().join(format!("lrid-{test}-{}", std::process::id())));
    std::fs::create_dir_all(&folder.0).unwrap();
    let input = |(nth, bytes): (usize, &Vec<u8>)| {
        let path = folder.0.join(nth.to_string());
        std::fs::write(&path, bytes).unwrap();
        Input { path, ..Input::default() }
    };
    let request = Request { by: vec![Choice::Name("site".into())], ..Request::default() };
    let isa = Isa::available().last().unwrap();
    let scan =
        Scan::new(files.iter().enumerate().map(input).collect(), request, Keeping::Merged, isa);
    let (stop, mut all) = (Stop::new(&|| false), Vec::new());
    while !scan.is_done() {
        let (tally, outcomes) = scan.next(threads, &|_, _| Vec::new(), &|_| true, &stop).unwrap();
        let batch = super::counted::Counted::new(tally, outcomes, false);
        let first = all.len();
        all.extend(batch.files.iter().map(|file| file.about.is_ok().then(BTreeMap::new)));
        let texts = |spellings: &super::spellings::Spellings, values| {
            spellings
                .iter(values)
                .map(|it| decode(&it.text))
                .chain([String::new()])
                .collect::<Vec<_>>()
        };
        let labels = texts(&batch.labels, batch.tally.labels());
        let keys = texts(&batch.keys[0], batch.tally.keys().nth(1).unwrap());
        let positions: Vec<_> = batch.labels.positions.iter().map(|at| i64::from(*at)).collect();
        let sums = batch
            .tally
            .arrange(&batch.row_of_group, batch.file_of_row.len(), &positions, &stop)
            .unwrap();
        for (row, file) in batch.file_of_row.iter().enumerate() {
            for entry in sums.offsets[row] as usize..sums.offsets[row + 1] as usize {
                let key = keys[batch.key_of_row[0][row] as usize].clone();
                let counts = all[first + *file as usize].as_mut().unwrap();
                counts.insert(
                    (key, labels[sums.positions[entry] as usize].clone()),
                    sums.weights[entry],
                );
            }
        }
    }
    all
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
        assert_eq!(counted("formats", &files, threads), vec![expected.clone(); files.len()]);
    }
}

#[test]
fn a_file_that_fails_late_leaves_nothing_behind() {
    let (mut files, expected) = in_each_format(150_000);
    files[0].extend(b"0.5,1\n");
    let length = files[2].len();
    files[2][length / 2..length * 3 / 4].fill(0xff);
    assert_eq!(counted("late", &files, 2), [None, expected.clone(), None, expected]);
}

#[test]
fn many_distinct_labels_end_a_batch_and_lose_no_file() {
    let file = |nth: usize| {
        let rows = (0..30_000).map(|row| format!("a,{nth}.{row}\n"));
        std::iter::once("site,class\n".to_owned()).chain(rows).collect::<String>().into_bytes()
    };
    let counts = counted("batches", &(0..9).map(file).collect::<Vec<_>>(), 2);
    assert_eq!(counts.len(), 9);
    for (nth, counts) in counts.into_iter().flatten().enumerate() {
        assert_eq!((counts.len(), counts[&("a".to_owned(), format!("{nth}.77"))]), (30_000, 1));
    }
}
