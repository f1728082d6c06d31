//! Takes each path to the store that holds it.

use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use foldhash::HashMap;
use lrid_core::error::{Error, Result};
use lrid_core::parallel::{self, Stop, lock};

use crate::archive::{self, Archive, Candidate, Signature};
use crate::local::Local;
use crate::memory::Memory;
use crate::paths::{STDIN, as_folder};
use crate::problem::Problem;
use crate::waiting::{self, Permits, awaited, in_turn, within};
use crate::{Content, Entry, Kind, Meta, Opened, Store, Stream};

/// Its clones share the archives that were opened, so one should serve a whole run, and no more.
#[derive(Clone)]
pub struct Stores(Arc<Inner>);

struct Inner {
    files: Arc<dyn Store>,
    /// By path, without a last `/`.
    archives: RwLock<HashMap<String, Arc<Mount>>>,
    shared: Arc<archive::Shared>,
    /// Pipes whose first bytes were looked at.
    peeked: Arc<Mutex<HashMap<String, Content>>>,
}

/// A path that was asked to be an archive.
#[derive(Default)]
struct Mount {
    archive: OnceLock<std::result::Result<Option<Arc<Archive>>, Problem>>,
    opening: Mutex<()>,
}

/// The innermost archive that a path leads into, and the rest of the path.
type Route<'a> = (Option<Arc<Archive>>, &'a str);

impl Default for Stores {
    fn default() -> Self {
        Self::over(Arc::new(Local::default()), Arc::default())
    }
}

impl Stores {
    fn over(files: Arc<dyn Store>, peeked: Arc<Mutex<HashMap<String, Content>>>) -> Self {
        let (archives, shared) = Default::default();
        Self(Arc::new(Inner { files, archives, shared, peeked }))
    }

    /// A path that ends in `/` is an empty folder.
    pub fn in_memory(
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>,
    ) -> Self {
        let files = files.into_iter().map(|(path, bytes)| (path.into(), bytes.into()));
        Self::over(Arc::new(Memory::new(files)), Arc::default())
    }

    /// With relative paths that start in this local folder.
    #[must_use]
    pub fn relative_to(&self, folder: impl Into<PathBuf>) -> Self {
        Self::over(Arc::new(Local { base: Some(folder.into()) }), Arc::clone(&self.0.peeked))
    }

    fn mount_of(&self, path: &str) -> Option<Arc<Mount>> {
        self.0.archives.read().unwrap_or_else(PoisonError::into_inner).get(path).cloned()
    }

    /// An archive is known by its name, or from having been opened.
    fn route<'a>(&self, path: &'a str) -> io::Result<Route<'a>> {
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

    fn store(&self, archive: Option<Arc<Archive>>) -> Arc<dyn Store> {
        archive.map_or_else(|| Arc::clone(&self.0.files), |archive| archive as Arc<dyn Store>)
    }

    /// A path that is not found may yet lead through a file that is an archive by its content.
    fn ask<T>(&self, path: &str, ask: impl Fn(&dyn Store, &str) -> io::Result<T>) -> io::Result<T> {
        let (archive, inner) = self.route(path)?;
        let is_local = archive.is_none();
        let store = self.store(archive);
        let error = match ask(&*store, inner) {
            Err(error) if is_local && is_absent(&error) => error,
            outcome => return outcome,
        };
        let mut outer = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
        match outer.find_map(|outer| Some((outer, store.stat(outer).ok()?.kind))) {
            Some((outer, Kind::File)) if self.archive(outer)?.is_some() => self.ask(path, ask),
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
                waiting::idle(|| {
                    (std::thread::sleep(Duration::from_millis(2)), waiting::check()).1
                })?;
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
        let store = self.store(outer);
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
        let may_be = archive::has_suffix(path) || is_signed().unwrap_or(false);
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
        let mut entries = self.ask(&as_folder(folder), |store, path| store.list(path))?;
        entries.sort_unstable_by(|one, other| one.name.cmp(&other.name));
        Ok(entries)
    }

    pub fn stat(&self, path: &str) -> io::Result<Meta> {
        if path == STDIN {
            return Ok(Meta { kind: Kind::Stream, ..Meta::default() });
        }
        self.ask(path, |store, path| store.stat(path))
    }

    /// Opens a path that is known to be no pipe.
    pub fn open(&self, path: &str) -> io::Result<Opened> {
        self.ask(path, |store, path| store.open(path))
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

    /// Puts at most the first `limit` bytes of a file in the place of `bytes`.
    pub fn read(&self, path: &str, limit: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
        bytes.clear();
        match self.open(path)?.content {
            Content::Stored(stored) => {
                let length = stored.size().min(limit as u64);
                bytes.try_reserve(length as usize)?;
                bytes.resize(length as usize, 0);
                stored.part(0, length)?.reader(0).read_exact(bytes)
            }
            other => other.into_stream().take(limit as u64).read_to_end(bytes).map(drop),
        }
    }

    /// Visits at most the first `limit` bytes of each file, in order and with its position.
    pub fn read_each<E>(
        &self,
        paths: impl Iterator<Item = String>,
        limit: usize,
        stop: &Stop,
        mut visit: impl FnMut(usize, io::Result<&[u8]>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut bytes = Vec::new();
        paths.enumerate().try_for_each(|(nth, path)| {
            let outcome = within(stop, || self.read(&path, limit, &mut bytes));
            visit(nth, outcome.map(|()| &bytes[..]))
        })
    }

    fn kept(&self, path: &str, length: usize, is_tail: bool) -> Option<Vec<u8>> {
        let (archive, inner) = self.route(path).ok()?;
        archive?.kept(inner, length, is_tail)
    }

    /// At most the first `length` bytes of a file, as it is stored.
    pub fn head(&self, path: &str, length: usize) -> io::Result<Vec<u8>> {
        if let Some(kept) = self.kept(path, length, false) {
            return Ok(kept);
        }
        let mut bytes = Vec::new();
        self.read(path, length, &mut bytes).map(|()| bytes)
    }

    /// At most the last `length` bytes of a file, as it is stored.
    pub fn tail(&self, path: &str, length: usize) -> io::Result<Vec<u8>> {
        if let Some(kept) = self.kept(path, length, true) {
            return Ok(kept);
        }
        let content = self.open(path)?.content;
        let start = content.size().unwrap_or(0).saturating_sub(length as u64);
        if let Content::Stored(stored) = content {
            return Ok(stored.bytes(start, (stored.size() - start) as usize)?.into());
        }
        let (mut stream, mut bytes) = (content.into_stream(), Vec::new());
        waiting::skip(&mut stream, start)?;
        // Where the size is not known, the tail moves along.
        while stream.by_ref().take(length.max(1 << 16) as u64).read_to_end(&mut bytes)? > 0 {
            bytes.drain(..bytes.len().saturating_sub(length));
            waiting::check()?;
        }
        Ok(bytes)
    }

    /// Files are cheapest to read in this order. It is 0 but for members of packed tar archives.
    pub fn order(&self, path: &str) -> u64 {
        match self.route(path) {
            Ok((Some(archive), inner)) => archive.order(inner),
            _ => 0,
        }
    }

    /// How many tasks are best run at once, of which only `threads` compute.
    pub fn workers(&self, threads: usize) -> usize {
        threads.max(1)
    }

    /// Runs `work` on each task. Tasks start in order, and none starts after a failure.
    ///
    /// A task must not hold a lock that others wait for while it reads from a store.
    pub fn run<Task>(
        &self,
        tasks: impl Iterator<Item = Task> + Send,
        threads: usize,
        stop: &Stop,
        work: impl Fn(Task) -> Result<()> + Sync,
    ) -> Result<()> {
        let workers = self.workers(threads).min(tasks.size_hint().1.unwrap_or(usize::MAX));
        if workers <= threads {
            let work = |(): &mut (), task| within(stop, || work(task));
            return parallel::run(tasks, workers, stop, || (), work).map(drop);
        }
        // A task is taken only with a turn, or else tasks would start far out of order.
        let (turns, queue) = (Permits::new(threads.max(1) as u64), Mutex::new(Some(tasks)));
        let next = || lock(&queue).as_mut()?.next();
        let work_next = || next().map(&work).transpose().inspect_err(|_| *lock(&queue) = None);
        let worker = || {
            while in_turn(&turns, work_next).map_err(|_| Error::Stopped)??.is_some() {}
            Ok(())
        };
        parallel::run(0..workers, workers, stop, || (), |(), _| within(stop, worker)).map(drop)
    }

    /// What `work` makes of each item, in their order.
    pub fn map<Item: Sync, Made: Send>(
        &self,
        items: &[Item],
        threads: usize,
        stop: &Stop,
        work: impl Fn(&Item) -> Made + Sync,
    ) -> Result<Vec<Made>> {
        let mut made: Vec<_> = items.iter().map(|_| None).collect();
        self.run(items.iter().zip(&mut made), threads, stop, |(item, slot)| {
            stop.check().map(|()| *slot = Some(work(item)))
        })?;
        stop.check()?;
        Ok(made.into_iter().flatten().collect())
    }
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
