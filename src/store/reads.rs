//! Reads small files whole, and the ends of others.

use std::collections::VecDeque;
use std::io::{self, Read};

use lrid_core::parallel::Stop;

use crate::limits::MAX_REQUESTS_IN_FLIGHT;
use crate::turns::charge;
use crate::waiting::{self, Pending, within};
use crate::{Content, Stores};

/// How far [`Stores::read_each`] reads ahead, if the files are like the largest so far.
const AHEAD_BYTES: usize = 8 << 20;
const FIRST_AHEAD_FILES: usize = 16;

impl Stores {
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
        mut visit: impl FnMut(usize, io::Result<&[u8]>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut paths, mut bytes) = (paths.peekable(), Vec::new());
        let (mut coming, mut ahead, mut largest) = (VecDeque::new(), FIRST_AHEAD_FILES, 1);
        for nth in 0.. {
            let outcome = within(stop, || {
                while coming.len() < ahead
                    && let Some(path) = paths.next_if(|path| self.is_worth_a_request(path))
                {
                    coming.push_back(self.start_read(path, limit));
                }
                let Some(pending) = coming.pop_front() else {
                    return paths.next().map(|path| self.read(&path, limit, &mut bytes));
                };
                let fetched = pending.and_then(Pending::wait).and_then(|read| read);
                Some(fetched.map(|fetched| bytes = fetched))
            });
            let Some(outcome) = outcome else {
                break;
            };
            largest = bytes.len().max(largest);
            ahead = (AHEAD_BYTES / largest).clamp(1, MAX_REQUESTS_IN_FLIGHT);
            charge((coming.len() * largest) as u64);
            visit(nth, outcome.map(|()| &bytes[..]))?;
        }
        Ok(())
    }

    fn is_worth_a_request(&self, path: &str) -> bool {
        self.is_remote(path) && self.order(path) == 0
    }

    fn start_read(&self, path: String, limit: usize) -> io::Result<Pending<io::Result<Vec<u8>>>> {
        let (stores, remote) = (self.clone(), self.remote().ok_or(io::ErrorKind::Unsupported)?);
        remote.requests.start(move |_| stores.head(&path, limit))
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
            let tail = stored.part(start, stored.size() - start)?;
            return Ok(tail.bytes(0, tail.size() as usize)?.into());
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
}
