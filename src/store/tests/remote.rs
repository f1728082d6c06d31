use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use bytes::Bytes;
use lrid_core::error::Error;
use lrid_core::parallel::Stop;
use lrid_store::remote::{Chunks, Client, Object};
use lrid_store::{Content, Kind, Stores};

use crate::{Files, contents, files, gzipped, picture, sound, tarred, walked, zipped};

#[derive(Default)]
struct Bucket {
    files: Stores,
    lacks_ranges: bool,
    /// Each read waits here.
    gate: Option<Barrier>,
    requests: AtomicU64,
    bytes: AtomicU64,
}

fn bucket(own: Files) -> Bucket {
    Bucket { files: Stores::in_memory(own), ..Bucket::default() }
}

fn mounted(bucket: Bucket) -> (Stores, Arc<Bucket>) {
    let bucket = Arc::new(bucket);
    (Stores::default().with_remote(Arc::clone(&bucket) as _), bucket)
}

fn key(url: &str) -> &str {
    url.strip_prefix("s3://b").unwrap()
}

impl Client for Bucket {
    fn list(&self, folder: &str) -> io::Result<Vec<(String, Option<Object>)>> {
        let entries = self.files.list(key(folder))?.into_iter();
        Ok(entries
            .map(|it| (it.name.to_string(), self.stat(&[folder, &it.name].concat()).ok()))
            .collect())
    }

    fn stat(&self, path: &str) -> io::Result<Object> {
        let meta = self.files.stat(key(path))?;
        let object =
            Object { size: meta.size, has_ranges: !self.lacks_ranges, ..Object::default() };
        (meta.kind == Kind::File).then_some(object).ok_or(ErrorKind::NotFound.into())
    }

    fn read(&self, path: &str, _: &Object, range: Range<u64>) -> io::Result<Bytes> {
        self.gate.as_ref().map(Barrier::wait);
        self.requests.fetch_add(1, SeqCst);
        self.bytes.fetch_add(range.end - range.start, SeqCst);
        let Content::Stored(stored) = self.files.open(key(path))?.content else { unreachable!() };
        stored.bytes(range.start, (range.end - range.start) as usize)
    }

    fn stream(&self, path: &str) -> io::Result<Chunks> {
        let all = self.files.head(key(path), usize::MAX)?;
        let chunks: Vec<_> = all.chunks(9000).map(|it| Ok(Bytes::copy_from_slice(it))).collect();
        Ok(Box::new(chunks.into_iter()))
    }
}

fn pictures(count: u64) -> Files {
    (1..=count).map(|nth| (format!("images/{nth:02}.jpg"), picture(150_000, nth))).collect()
}

#[test]
fn a_bucket_holds_the_same_files_with_ranges_and_without() {
    let own = [files(&[("a.csv", "x"), ("empty.csv", "")]), pictures(2)].concat();
    let mut all: Files = own.iter().map(|(name, it)| (format!("d/{name}"), it.clone())).collect();
    let archives =
        [("d.zip", zipped(&own)), ("d.tar", tarred(&own)), ("d.tgz", gzipped(&tarred(&own)))];
    all.extend(archives.map(|(name, bytes)| (name.to_owned(), bytes)));
    for lacks_ranges in [false, true] {
        let (stores, _) = mounted(Bucket { lacks_ranges, ..bucket(all.clone()) });
        for name in ["d", "d.zip", "d.tar", "d.tgz"] {
            assert!(contents(&stores, &format!("s3://b/{name}")) == sound(&own), "{name}");
        }
    }
}

#[test]
fn of_a_zip_only_the_directory_and_the_wanted_member_are_fetched() {
    let own = [files(&[("a.csv", "label\n")]), pictures(10)].concat();
    let (stores, bucket) = mounted(bucket(vec![("d.zip".into(), zipped(&own))]));
    assert_eq!(walked(&stores, &["s3://b/d.zip"]).files.len(), 11);
    assert_eq!(stores.head("s3://b/d.zip/a.csv", 99).unwrap(), b"label\n");
    assert!(bucket.bytes.load(SeqCst) < 80_000 && bucket.requests.load(SeqCst) <= 3);
}

#[test]
fn a_packed_tar_that_is_read_in_order_takes_a_pass_for_each_thread() {
    let (own, stop) = (pictures(24), Stop::new(&|| false));
    let packed = gzipped(&tarred(&own.iter().rev().cloned().collect()));
    let size = packed.len() as u64;
    let (stores, bucket) = mounted(bucket(vec![("d.tgz".into(), packed)]));
    let mut wanted: Vec<_> =
        own.iter().map(|(name, it)| (format!("s3://b/d.tgz/{name}"), it)).collect();
    wanted.sort_by_key(|(path, _)| stores.order(path));
    let is_right =
        |(path, bytes): &(String, &Vec<u8>)| stores.head(path, usize::MAX).unwrap() == **bytes;
    assert_eq!(stores.map(&wanted, 2, &stop, is_right).unwrap(), [true; 24]);
    assert!(bucket.bytes.load(SeqCst) <= 3 * size + 10_000);
}

#[test]
fn many_requests_are_in_flight_while_few_threads_compute() {
    let own: Files = (0..100).map(|nth| (nth.to_string(), vec![nth])).collect();
    let (stores, _) = mounted(Bucket { gate: Some(Barrier::new(100)), ..bucket(own.clone()) });
    let (computing, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let read = |(name, _): &(String, Vec<u8>)| {
        let bytes = stores.head(&format!("s3://b/{name}"), 9).unwrap();
        most.fetch_max(computing.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::yield_now();
        computing.fetch_sub(1, SeqCst);
        (name.clone(), bytes)
    };
    assert_eq!(stores.map(&own, 2, &Stop::new(&|| false), read).unwrap(), own);
    assert!(most.load(SeqCst) <= 2);
}

#[test]
fn small_files_are_visited_in_order_though_fetched_together() {
    let own: Files = (0..16).map(|nth| (nth.to_string(), vec![nth])).collect();
    let (stores, _) = mounted(Bucket { gate: Some(Barrier::new(16)), ..bucket(own) });
    let (paths, mut seen) = ((0..16).map(|nth| format!("s3://b/{nth}")), Vec::new());
    let visit = |_, bytes: io::Result<&[u8]>| bytes.map(|it| seen.extend_from_slice(it));
    stores.read_each(paths, 9, &Stop::new(&|| false), visit).unwrap();
    assert_eq!(seen, (0..16).collect::<Vec<_>>());
}

#[test]
fn a_request_that_never_returns_can_be_left() {
    let (stores, _) =
        mounted(Bucket { gate: Some(Barrier::new(99)), ..bucket(files(&[("a", "x")])) });
    let outcome =
        stores.map(&[0; 8], 2, &Stop::new(&|| true), |_| stores.head("s3://b/a", 1).is_ok());
    assert_eq!(outcome, Err(Error::Stopped));
}
