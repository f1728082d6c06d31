//! Takes each path to the store that holds it.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use foldhash::HashMap;
use lrid_core::parallel::lock;

use crate::archive::{self, Archive, Candidate, Signature};
use crate::local::Local;
use crate::memory::Memory;
use crate::paths::{STDIN, as_folder, has_extension, scheme};
use crate::problem::Problem;
use crate::remote::{Client, Remote};
use crate::turns::idle;
use crate::waiting::{self, awaited};
use crate::{Content, Entry, Kind, Meta, Opened, Store, Stream};

/// A remote file with such a name is not fetched to see whether it is an archive.
const TABLE_EXTENSIONS: [&str; 7] = ["parquet", "csv", "tsv", "jsonl", "json", "arrow", "txt"];

/// Its clones share the archives that were opened, so one should serve a whole run, and no more.
#[derive(Clone)]
pub struct Stores(Arc<Inner>);

struct Inner {
    files: Arc<dyn Store>,
    remote: Option<Arc<Remote>>,
    /// By path, without a last `/`.
    archives: RwLock<HashMap<String, Arc<Mount>>>,
    shared: Arc<archive::Shared>,
    /// Pipes whose first bytes were looked at.
    peeked: Arc<Mutex<HashMap<String, Content>>>,
}

/// A path that was asked to be an archive.
#[derive(Default)]
struct Mount {
    archive: OnceLock<Result<Option<Arc<Archive>>, Problem>>,
    opening: Mutex<()>,
}

/// The innermost archive that a path leads into, and the rest of the path.
type Route<'a> = (Option<Arc<Archive>>, &'a str);

impl Default for Stores {
    fn default() -> Self {
        Self::over(Arc::new(Local::default()), None, Arc::default())
    }
}

impl Stores {
    fn over(
        files: Arc<dyn Store>,
        remote: Option<Arc<Remote>>,
        peeked: Arc<Mutex<HashMap<String, Content>>>,
    ) -> Self {
        let (archives, shared) = Default::default();
        Self(Arc::new(Inner { files, remote, archives, shared, peeked }))
    }

    /// A path that ends in `/` is an empty folder.
    pub fn in_memory(
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>,
    ) -> Self {
        let files = files.into_iter().map(|(path, bytes)| (path.into(), bytes.into()));
        Self::over(Arc::new(Memory::new(files)), None, Arc::default())
    }

    /// With relative paths that start in this local folder.
    #[must_use]
    pub fn relative_to(&self, folder: impl Into<PathBuf>) -> Self {
        Self::over(
            Arc::new(Local { base: Some(folder.into()) }),
            self.0.remote.clone(),
            Arc::clone(&self.0.peeked),
        )
    }

    /// With URLs going to this client. Without one, no path leads off this machine.
    #[must_use]
    pub fn with_remote(&self, client: Arc<dyn Client>) -> Self {
        let remote = Some(Arc::new(Remote::new(client)));
        Self::over(Arc::clone(&self.0.files), remote, Arc::clone(&self.0.peeked))
    }

    pub(crate) fn remote(&self) -> Option<&Remote> {
        self.0.remote.as_deref()
    }

    pub fn is_remote(&self, path: &str) -> bool {
        self.0.remote.is_some() && scheme(path).is_some()
    }

    fn mount_of(&self, path: &str) -> Option<Arc<Mount>> {
        self.0.archives.read().unwrap_or_else(PoisonError::into_inner).get(path).cloned()
    }

    /// An archive is known by its name, or from having been opened.
    pub(crate) fn route<'a>(&self, path: &'a str) -> io::Result<Route<'a>> {
        let has_any = !self.0.archives.read().unwrap_or_else(PoisonError::into_inner).is_empty();
        for (at, _) in path.rmatch_indices('/') {
            let outer = &path[..at];
            if (archive::has_suffix(outer) || (has_any && self.mount_of(outer).is_some()))
                && let Some(archive) = self.archive(outer)?
            {
                return Ok((Some(archive), &path[at + 1..]));
            }
        }
        Ok((None, path))
    }

    fn store(&self, archive: Option<Arc<Archive>>, path: &str) -> Arc<dyn Store> {
        match (archive, &self.0.remote) {
            (Some(archive), _) => archive,
            (None, Some(remote)) if self.is_remote(path) => Arc::clone(remote) as Arc<dyn Store>,
            (None, _) => Arc::clone(&self.0.files),
        }
    }

    /// With `searches`, a path that is not found may yet lead through an archive of any name.
    fn ask<T>(
        &self,
        path: &str,
        searches: bool,
        ask: impl Fn(&dyn Store, &str) -> io::Result<T>,
    ) -> io::Result<T> {
        let (archive, inner) = self.route(path)?;
        let searches = searches && archive.is_none();
        let store = self.store(archive, path);
        let error = match ask(&*store, inner) {
            Err(error) if searches && is_absent(&error) => error,
            outcome => return outcome,
        };
        let mut outer = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
        match outer.find_map(|outer| Some((outer, store.stat(outer).ok()?.kind))) {
            Some((outer, Kind::File)) if self.archive(outer)?.is_some() => {
                self.ask(path, false, ask)
            }
            _ => Err(error),
        }
    }

    /// The archive that this file is, if it is one. It is opened once.
    pub(crate) fn archive(&self, path: &str) -> io::Result<Option<Arc<Archive>>> {
        let mount = self.mount_of(path).unwrap_or_else(|| {
            let mut archives = self.0.archives.write().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(archives.entry(path.to_owned()).or_default())
        });
        loop {
            if let Some(known) = mount.archive.get() {
                return Ok(known.clone()?);
            }
            // To block on the lock would keep Ctrl-C from this thread, and a turn from the other.
            let Ok(_opening) = mount.opening.try_lock() else {
                mount.opening.clear_poison();
                idle(|| (std::thread::sleep(Duration::from_millis(2)), waiting::check()).1)?;
                continue;
            };
            if mount.archive.get().is_none() {
                match self.open_archive(path).map_err(|error| Problem::of(&error)) {
                    Err(Problem::Stopped) => return Err(Problem::Stopped.into()),
                    outcome => drop(mount.archive.set(outcome.map(|it| it.map(Arc::new)))),
                }
            }
        }
    }

    fn open_archive(&self, path: &str) -> io::Result<Option<Archive>> {
        let (outer, inner) = self.route(path)?;
        let limits = outer.as_ref().map(|outer| outer.limits.clone());
        let store = self.store(outer, path);
        let (meta, content) = match lock(&self.0.peeked).get(path) {
            Some(Content::Stored(held)) => (Meta::default(), Some(Content::Stored(held.clone()))),
            _ => match store.stat(inner) {
                Ok(meta) if meta.kind == Kind::File => (meta, None),
                Err(error) if !is_absent(&error) => return Err(error),
                _ => return Ok(None),
            },
        };
        let content = content.map_or_else(|| Ok(store.open(inner)?.content), io::Result::Ok)?;
        let shared = &self.0.shared;
        Archive::open(content, Candidate { store, path: inner, meta, outer: limits, shared })
    }

    /// Whether this file is an archive, whatever its name.
    pub(crate) fn holds_archive(&self, path: &str) -> io::Result<bool> {
        let is_signed = || {
            let stream = self.open(path)?.content.into_stream();
            Signature::read(stream, path).map(|signature| signature.is_some())
        };
        // The reader of a file that is damaged will say so.
        let is_table = self.is_remote(path) && has_extension(path, &TABLE_EXTENSIONS);
        let may_be = archive::has_suffix(path) || (!is_table && is_signed().unwrap_or(false));
        Ok(may_be && self.archive(path)?.is_some())
    }

    /// The same of a pipe. What is read of it here is not lost to its reader.
    pub(crate) fn pipes_archive(&self, path: &str) -> io::Result<bool> {
        let (stream, name): (Stream, _) =
            (self.open_any(path)?.content.into_stream(), path.to_owned());
        let (signature, stream) = awaited(move || Signature::peek(stream, &name))?;
        let content = match signature {
            Some(_) => Content::Stored(archive::hold(stream, true, &self.0.shared)?),
            None => Content::Pipe(stream),
        };
        lock(&self.0.peeked).insert(path.to_owned(), content);
        Ok(signature.is_some() && self.archive(path)?.is_some())
    }

    /// In order of name. An archive is a file here, and lists as a folder itself.
    pub fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let mut entries =
            self.ask(&as_folder(folder), !self.is_remote(folder), |store, path| store.list(path))?;
        entries.sort_unstable_by(|one, other| one.name.cmp(&other.name));
        Ok(entries)
    }

    pub fn stat(&self, path: &str) -> io::Result<Meta> {
        if path == STDIN {
            return Ok(Meta { kind: Kind::Stream, ..Meta::default() });
        }
        self.ask(path, !self.is_remote(path), |store, path| store.stat(path))
    }

    /// Opens a path that is known to be no pipe.
    pub fn open(&self, path: &str) -> io::Result<Opened> {
        self.ask(path, true, |store, path| store.open(path))
    }

    /// Opens a path that may be a pipe, or `-` for standard input.
    pub fn open_any(&self, path: &str) -> io::Result<Opened> {
        if let Some(content) = lock(&self.0.peeked).remove(path) {
            return Ok(content.into());
        }
        if path == STDIN {
            return Ok(Content::Pipe(Box::new(io::stdin())).into());
        }
        if self.stat(path)?.kind != Kind::Stream {
            return self.open(path);
        }
        let (stores, path) = (self.clone(), path.to_owned());
        awaited(move || stores.open(&path))?
    }

    /// Files are cheapest to read in this order. It is 0 but for members of packed tar archives.
    pub fn order(&self, path: &str) -> u64 {
        match self.route(path) {
            Ok((Some(archive), inner)) => archive.order(inner),
            _ => 0,
        }
    }
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
