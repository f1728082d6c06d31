//! Reads the members of a packed tar archive, which can only be unpacked from its start.
//!
//! A *cursor* is a stream that has come some way through an archive. A member is read with the
//! nearest cursor that has not passed it, so reads in order cost at most one pass for each thread.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use lrid_core::parallel::lock;

use super::tar::{BLOCK, Member};
use super::{Container, Shared};
use crate::Stream;
use crate::budget::{Budget, in_proportion};
use crate::packing::Packing;
use crate::problem::{Problem, blame};
use crate::turns::keeping_turn;
use crate::waiting::skip;

/// Each has a file open, and a decoder's memory.
const MAX_IDLE_CURSORS: usize = 32;
/// The low bits of an order, which count the blocks of an archive.
const POSITION_BITS: u32 = 40;

struct Cursor {
    archive: u64,
    position: u64,
    stream: Stream,
}

#[derive(Default)]
pub struct Cursors {
    /// The one that has waited longest is first.
    idle: Mutex<Vec<Cursor>>,
    archives: AtomicU64,
}

pub struct PackedTar {
    /// From 1.
    number: u64,
    packing: Packing,
    /// How much may be passed over, which bounds the cost of reads that are out of order.
    skips: Budget,
    shared: Arc<Shared>,
}

/// Gives its cursor back when it has ended or is dropped.
struct MemberStream {
    cursor: Option<Cursor>,
    left: u64,
    packing: &'static str,
    shared: Arc<Shared>,
}

impl PackedTar {
    pub fn new(packing: Packing, unpacked_size: u64, shared: &Arc<Shared>) -> Self {
        let number = shared.cursors.archives.fetch_add(1, Relaxed) + 1;
        let skips = Budget::new(in_proportion(unpacked_size), Problem::TooManyPasses);
        Self { number, packing, skips, shared: Arc::clone(shared) }
    }

    pub fn order(&self, member: &Member) -> u64 {
        (self.number << POSITION_BITS) | (member.start / BLOCK as u64)
    }

    pub fn stream(&self, member: &Member, container: &Container) -> io::Result<Stream> {
        // Were the waiting workers of a remote archive let in, each would start a pass of its own.
        let cursor = keeping_turn(|| self.cursor_at(member.start, container))?;
        let (packing, shared) = (self.packing.name, Arc::clone(&self.shared));
        Ok(Box::new(MemberStream { cursor: Some(cursor), left: member.size, packing, shared }))
    }

    fn cursor_at(&self, position: u64, container: &Container) -> io::Result<Cursor> {
        let nearest = {
            let mut idle = lock(&self.shared.cursors.idle);
            let is_before = |it: &Cursor| it.archive == self.number && it.position <= position;
            let before = (0..idle.len()).filter(|at| is_before(&idle[*at]));
            before.max_by_key(|at| idle[*at].position).map(|at| idle.remove(at))
        };
        let (from, mut stream) = match nearest {
            Some(cursor) => (cursor.position, cursor.stream),
            None => (0, (self.packing.unpack)(Box::new(container()?.reader(0)))?),
        };
        self.skips.draw(position - from)?;
        skip(&mut stream, position - from).map_err(|error| blame(self.packing.name, error))?;
        Ok(Cursor { archive: self.number, position, stream })
    }
}

impl MemberStream {
    fn give_back(&mut self) {
        let mut idle = lock(&self.shared.cursors.idle);
        idle.extend(self.cursor.take());
        if idle.len() > MAX_IDLE_CURSORS {
            idle.remove(0);
        }
    }
}

impl Read for MemberStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = self.left.min(buffer.len() as u64) as usize;
        if most == 0 {
            return Ok(0);
        }
        // After a fault the cursor is gone, since its position is not known.
        let mut cursor = self.cursor.take().ok_or(Problem::Changed)?;
        keeping_turn(|| cursor.stream.read_exact(&mut buffer[..most]))
            .map_err(|error| blame(self.packing, error))?;
        cursor.position += most as u64;
        (self.cursor, self.left) = (Some(cursor), self.left - most as u64);
        if self.left == 0 {
            self.give_back();
        }
        Ok(most)
    }
}

impl Drop for MemberStream {
    fn drop(&mut self) {
        self.give_back();
    }
}
