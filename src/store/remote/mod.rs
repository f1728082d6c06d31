//! Object stores, web servers and the like, through a [`Client`] that makes the requests.
//!
//! Each request runs on a thread of its own, which Ctrl-C can leave behind. Signing, paging and
//! retries are the client's work. What was listed once is remembered for the run, and an object is
//! only ever read in the version that was seen first.

mod ranges;
mod requests;

use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::{Buf, Bytes};
use foldhash::{HashMap, HashSet};
use lrid_core::parallel::lock;

pub(crate) use self::ranges::View;
pub(crate) use self::requests::Requests;
use crate::problem::{Problem, is_folder, not_found};
use crate::stored::Stored;
use crate::tree::parent_and_name;
use crate::{Content, Entry, Kind, Meta, Opened, Store};

/// Its calls block, and many are made at once. A path that does not exist is `NotFound`.
pub trait Client: Send + Sync {
    /// The names in a folder, each with its object, or with `None` if it is a folder.
    fn list(&self, folder: &str) -> io::Result<Vec<(String, Option<Object>)>>;

    fn stat(&self, path: &str) -> io::Result<Object>;

    /// It fails with [`Problem::Changed`] unless the bytes are of that version.
    fn read(&self, path: &str, object: &Object, range: Range<u64>) -> io::Result<Bytes>;

    /// All of an object that cannot be read in ranges.
    fn stream(&self, path: &str) -> io::Result<Chunks>;

    /// Is told the size of the objects that a walk has found.
    fn found(&self, _bytes: u64) {}
}

pub type Chunks = Box<dyn Iterator<Item = io::Result<Bytes>> + Send>;

#[derive(Debug, Clone, Default)]
pub struct Object {
    /// 0 if it is not known, which only an object without ranges may be.
    pub size: u64,
    pub version: String,
    /// Whether the version shows every change, so that a cache may rely on it.
    pub is_versioned: bool,
    pub has_ranges: bool,
}

/// In order of name, with a folder before an object of the same name.
type Listing = Vec<(String, Option<Object>)>;
/// A fault is remembered too: its retries have taken long enough once.
type Answer<T> = Result<T, (ErrorKind, Problem)>;

pub(crate) struct Remote {
    pub requests: Arc<Requests>,
    listings: Mutex<HashMap<String, Answer<Arc<Listing>>>>,
    objects: Mutex<HashMap<String, Answer<Object>>>,
    sized: Mutex<HashSet<String>>,
}

fn fault((kind, problem): (ErrorKind, Problem)) -> io::Error {
    io::Error::new(kind, problem)
}

impl Remote {
    pub fn new(client: Arc<dyn Client>) -> Self {
        let (listings, objects, sized) = Default::default();
        Self { requests: Arc::new(Requests::new(client)), listings, objects, sized }
    }

    /// The size of an object, or 0 if that was asked before.
    pub fn size_once(&self, path: &str) -> u64 {
        let is_new = lock(&self.sized).insert(path.to_owned());
        self.object(path).ok().flatten().filter(|_| is_new).map_or(0, |object| object.size)
    }

    fn ask_once<T: Clone + Send + 'static>(
        &self,
        answers: &Mutex<HashMap<String, Answer<T>>>,
        path: &str,
        ask: fn(&dyn Client, &str) -> io::Result<T>,
    ) -> io::Result<T> {
        if let Some(known) = lock(answers).get(path) {
            return known.clone().map_err(fault);
        }
        let own = path.to_owned();
        let answer = self.requests.start(move |client| ask(client, &own))?.wait()?;
        let answer = answer.map_err(|error| (error.kind(), Problem::of(&error)));
        lock(answers).entry(path.to_owned()).or_insert(answer).clone().map_err(fault)
    }

    fn listing(&self, folder: &str) -> io::Result<Arc<Listing>> {
        self.ask_once(&self.listings, folder, |client, folder| {
            let mut listing = client.list(folder)?;
            listing.sort_by(|a, b| (&a.0, a.1.is_some()).cmp(&(&b.0, b.1.is_some())));
            // Hadoop marks a folder with an empty object of the same name.
            listing.dedup_by(|it, first| {
                it.0 == first.0 && it.1.as_ref().is_none_or(|it| it.size == 0)
            });
            Ok(Arc::new(listing))
        })
    }

    /// What the listing of its parent says of a path, if that is known.
    fn listed(&self, path: &str) -> Option<io::Result<Option<Object>>> {
        let (parent, name) = parent_and_name(path);
        let listing = Arc::clone(lock(&self.listings).get(parent)?.as_ref().ok()?);
        let from = listing.partition_point(|(own, _)| own.as_str() < name);
        let named = listing[from..].iter().take_while(|(own, _)| own == name);
        let fitting = named.filter(|(_, object)| object.is_none() || !path.ends_with('/'));
        Some(fitting.last().map(|(_, object)| object.clone()).ok_or_else(not_found))
    }

    /// `None` for a folder.
    fn object(&self, path: &str) -> io::Result<Option<Object>> {
        if let Some(listed) = self.listed(path) {
            return listed;
        }
        if path.ends_with('/') {
            return self.listing(path).map(|_| None);
        }
        let object = self.ask_once(&self.objects, path, |client, path| client.stat(path));
        // Who may list a prefix need not be allowed to ask whether it is an object.
        let may_be_folder = match &object {
            Ok(object) => object.size == 0 && object.has_ranges,
            Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied),
        };
        match may_be_folder.then(|| self.listing(&format!("{path}/"))) {
            Some(Ok(_)) => Ok(None),
            Some(Err(error))
                if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Unsupported) =>
            {
                object.map(Some).map_err(|_| error)
            }
            _ => object.map(Some),
        }
    }
}

impl Store for Remote {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let entry = |(name, object): &(String, Option<Object>)| Entry {
            name: name.into(),
            kind: if object.is_some() { Kind::File } else { Kind::Folder },
        };
        Ok(self.listing(folder)?.iter().map(entry).collect())
    }

    fn stat(&self, path: &str) -> io::Result<Meta> {
        Ok(match self.object(path)? {
            None => {
                let version = path.trim_end_matches('/').into();
                Meta { kind: Kind::Folder, version, ..Meta::default() }
            }
            Some(Object { size, version, is_versioned: true, .. }) => {
                let version = [&size.to_le_bytes(), version.as_bytes()].concat();
                Meta { size, version, ..Meta::default() }
            }
            Some(Object { size, .. }) => Meta { size, ..Meta::default() },
        })
    }

    fn open(&self, path: &str) -> io::Result<Opened> {
        let object = self.object(path)?.ok_or_else(is_folder)?;
        let (requests, size, path) = (Arc::clone(&self.requests), object.size, path.to_owned());
        if object.has_ranges {
            return Ok(
                Content::Stored(Stored::remote(View::new(requests, path, object), size)).into()
            );
        }
        let chunks = requests.start(move |client| client.stream(&path))?.wait()??;
        let download = Download { requests, chunks: Some(chunks), chunk: Bytes::new() };
        Ok(Content::Stream(Box::new(download), (size > 0).then_some(size)).into())
    }
}

/// An object that comes in one reply.
struct Download {
    requests: Arc<Requests>,
    chunks: Option<Chunks>,
    chunk: Bytes,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty()
            && let Some(mut chunks) = self.chunks.take()
        {
            // After a fault, a further read must not look like the end.
            let failed = std::iter::repeat_with(|| {
                Err(Problem::System("the download broke off".into()).into())
            });
            self.chunks = Some(Box::new(failed));
            let (chunk, chunks) = self.requests.start(move |_| (chunks.next(), chunks))?.wait()?;
            (self.chunk, self.chunks) = match chunk.transpose()? {
                Some(chunk) => (chunk, Some(chunks)),
                None => (Bytes::new(), None),
            };
        }
        (&mut self.chunk).reader().read(buffer)
    }
}
