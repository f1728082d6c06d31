//! A zip or tar archive as a store. Nothing is ever unpacked to disk.

pub mod zip;

mod packed_tar;
mod tar;

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use self::packed_tar::Cursors;
use crate::budget::{Budget, in_proportion};
use crate::index::{Index, Node};
use crate::limits::{
    MAX_ARCHIVE_DEPTH, MAX_HELD_BYTES, MAX_KEPT_BYTES, MAX_MEMBERS, MAX_NAME_BYTES,
};
use crate::packing::{self, Packing};
use crate::problem::{Problem, blame, damaged};
use crate::stored::Stored;
use crate::waiting::awaited;
use crate::{Content, Entry, Meta, Opened, Store, Stream, pipe};

const SUFFIXES: [&str; 12] = [
    ".zip",
    ".tar",
    ".tgz",
    ".tbz",
    ".tbz2",
    ".txz",
    ".tzst",
    ".tar.gz",
    ".tar.bz2",
    ".tar.xz",
    ".tar.zst",
    ".tar.zstd",
];
const CHECKED_REMOTE_BYTES: u64 = 128 << 10;
/// How often all that may be unpacked may be read. A run may read a member for several purposes.
const MAX_READS: u64 = 4;
const HELD_STEP_BYTES: u64 = 1 << 22;

/// Whether this is the name of an archive.
pub fn has_suffix(name: &str) -> bool {
    let ends_with = |suffix: &&str| {
        let start = name.len().saturating_sub(suffix.len());
        name.as_bytes()[start..].eq_ignore_ascii_case(suffix.as_bytes())
    };
    // Most names differ in their last letter, and there may be millions.
    let last = name.bytes().last().unwrap_or_default().to_ascii_lowercase();
    LAST_LETTERS[usize::from(last)] && SUFFIXES.iter().any(ends_with)
}

const LAST_LETTERS: [bool; 256] = {
    let (mut letters, mut nth) = ([false; 256], 0);
    while nth < SUFFIXES.len() {
        letters[SUFFIXES[nth].as_bytes()[SUFFIXES[nth].len() - 1] as usize] = true;
        nth += 1;
    }
    letters
};

/// What all the archives of a run share.
pub(crate) struct Shared {
    held: Budget,
    kept: Budget,
    cursors: Cursors,
}

impl Default for Shared {
    fn default() -> Self {
        Self {
            held: Budget::new(MAX_HELD_BYTES, Problem::HoldsTooMuch),
            kept: Budget::new(MAX_KEPT_BYTES, Problem::HoldsTooMuch),
            cursors: Cursors::default(),
        }
    }
}

/// What an archive shares with those inside it.
#[derive(Clone)]
pub(crate) struct Limits {
    bytes: Budget,
    /// Links can lead to one member many times over.
    reads: Budget,
    members: Budget,
    depth: usize,
}

/// Gives the bytes of an archive. A run may know more archives than it may have files open.
type Container = Arc<dyn Fn() -> io::Result<Stored> + Send + Sync>;

/// A file that may be an archive.
pub(crate) struct Candidate<'a> {
    pub store: Arc<dyn Store>,
    /// In that store.
    pub path: &'a str,
    pub meta: Meta,
    /// Those of the archive that it is in.
    pub outer: Option<Limits>,
    pub shared: &'a Arc<Shared>,
}

#[derive(Clone)]
enum Member {
    Zip(zip::Member),
    Tar(tar::Member),
}

pub(crate) struct Archive {
    index: Index<Member>,
    container: Container,
    packed: Option<packed_tar::PackedTar>,
    meta: Meta,
    pub limits: Limits,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Zip,
    Tar,
}

/// What the first bytes show.
#[derive(Clone, Copy)]
pub(crate) struct Signature(Format, Option<Packing>);

impl Signature {
    pub fn read(mut stream: Stream, path: &str) -> io::Result<Option<Self>> {
        let read_head = |stream: &mut Stream| {
            let mut head = Vec::with_capacity(tar::BLOCK);
            stream.take(tar::BLOCK as u64).read_to_end(&mut head).map(|_| head)
        };
        let mut head = read_head(&mut stream)?;
        let packing = packing::of(&head);
        if let Some(Packing { name, unpack }) = packing {
            let mut unpacked = unpack(Box::new(Cursor::new(head).chain(stream)))?;
            head = read_head(&mut unpacked).map_err(|error| blame(name, error))?;
        }
        let format = match &head {
            head if tar::is(head, has_suffix(path)) => Format::Tar,
            head if zip::is(head) => Format::Zip,
            _ => return Ok(None),
        };
        Ok(Some(Self(format, packing)))
    }

    /// The same of a stream, which is given back whole. A fault is left to its reader.
    pub fn peek(stream: Stream, path: &str) -> (Option<Self>, Stream) {
        pipe::peek(stream, |stream| Self::read(stream, path).ok().flatten())
    }
}

/// All of a stream, which may be a pipe, within the limit on what a run holds.
pub(crate) fn hold(mut stream: Stream, is_pipe: bool, shared: &Shared) -> io::Result<Stored> {
    let mut bytes = Vec::new();
    loop {
        crate::waiting::check()?;
        let step = move || {
            let length = stream.by_ref().take(HELD_STEP_BYTES).read_to_end(&mut bytes);
            (length, stream, bytes)
        };
        let length;
        (length, stream, bytes) = if is_pipe { awaited(step)? } else { step() };
        let length = length? as u64;
        shared.held.draw(length)?;
        if length < HELD_STEP_BYTES {
            bytes.shrink_to_fit();
            return Ok(Stored::held(bytes));
        }
    }
}

impl Archive {
    /// `None` if the file is no archive, or is a workbook or another document in a zip.
    pub fn open(content: Content, candidate: Candidate) -> io::Result<Option<Self>> {
        let Candidate { store, path, meta, outer, shared } = candidate;
        let (signature, content) = match content {
            Content::Stored(it) => {
                (Signature::read(Box::new(it.reader(0)), path)?, Content::Stored(it))
            }
            other => {
                let look = |stream| Signature::read(stream, path);
                let (signature, stream) = pipe::peek(other.into_stream(), look);
                (signature?, Content::Stream(stream, None))
            }
        };
        let Some(Signature(format, packing)) = signature else {
            return Ok(None);
        };
        let mut stored = match content {
            Content::Stored(stored) => stored,
            other => hold(other.into_stream(), false, shared)?,
        };
        let limits = match outer {
            Some(outer) if outer.depth == MAX_ARCHIVE_DEPTH => Err(Problem::NestedTooDeep)?,
            Some(outer) => Limits { depth: outer.depth + 1, ..outer },
            None => Limits {
                bytes: Budget::for_archive(stored.size()),
                reads: Budget::new(
                    MAX_READS.saturating_mul(in_proportion(stored.size())),
                    Problem::UnpacksTooFar,
                ),
                members: Budget::new(MAX_MEMBERS as u64, Problem::TooManyMembers),
                depth: 1,
            },
        };
        let mut listing = Listing { index: Index::default(), limits: &limits };
        let mut packed = None;
        if format == Format::Tar {
            let size = tar::list(&stored, packing, shared, &mut listing)?;
            packed = packing.map(|it| packed_tar::PackedTar::new(it, size, shared));
        } else {
            if let Some(Packing { name, unpack }) = packing {
                let unpacked = limits.bytes.drawn_by(unpack(Box::new(stored.reader(0)))?);
                stored = hold(unpacked, false, shared).map_err(|error| blame(name, error))?;
            }
            let members = zip::list(&stored)?;
            if zip::kind(&members, path) != zip::Kind::Archive {
                return Ok(None);
            }
            listing.add_zip(&stored, members)?;
        }
        let container = container(&stored, store, path, &meta)?;
        Ok(Some(Self { index: listing.index, container, packed, meta, limits }))
    }

    /// Where a member comes among those of all packed tar archives, or else 0.
    pub fn order(&self, path: &str) -> u64 {
        match (&self.packed, self.index.file(path)) {
            (Some(packed), Ok((_, Member::Tar(member)))) => packed.order(member),
            _ => 0,
        }
    }

    /// The first or last bytes of a member, if they were kept when the archive was listed.
    pub fn kept(&self, path: &str, length: usize, is_tail: bool) -> Option<Vec<u8>> {
        let Ok((_, Member::Tar(member))) = self.index.file(path) else {
            return None;
        };
        let length = member.size.min(length as u64) as usize;
        let bytes = if is_tail {
            member.tail.get(member.tail.len().checked_sub(length)?..)
        } else {
            member.head.get(..length)
        };
        bytes.map(<[u8]>::to_vec)
    }
}

fn container(
    stored: &Stored,
    store: Arc<dyn Store>,
    path: &str,
    meta: &Meta,
) -> io::Result<Container> {
    if !stored.is_open_file() {
        let stored = stored.part(0, stored.size())?;
        return Ok(Arc::new(move || stored.part(0, stored.size())));
    }
    let (path, version) = (path.to_owned(), meta.version.clone());
    Ok(Arc::new(move || match store.open(&path)?.content {
        Content::Stored(stored) if store.stat(&path)?.version == version => Ok(stored),
        _ => Err(Problem::Changed.into()),
    }))
}

/// An index that is being made.
struct Listing<'a> {
    index: Index<Member>,
    limits: &'a Limits,
}

impl Listing<'_> {
    /// `None` is a folder. A later member replaces an earlier one of its name.
    fn add(
        &mut self,
        format: &'static str,
        name: &str,
        node: Option<Node<Member>>,
    ) -> io::Result<()> {
        crate::waiting::check()?;
        let target = if let Some(Node::Link(target)) = &node { target.len() } else { 0 };
        if name.len().max(target) > MAX_NAME_BYTES {
            return Err(damaged(format, "a member's name is longer than any file system allows"));
        }
        let folders = self.index.folder_count();
        let is_file = node.is_some();
        match node {
            Some(node) => self.index.add(name, node),
            None => self.index.add_folder(name),
        }
        let added = self.index.folder_count() - folders + usize::from(is_file);
        self.limits.members.draw(added as u64)
    }

    fn add_zip(&mut self, stored: &Stored, members: Vec<zip::Member>) -> io::Result<()> {
        // Each member is held to its size when it is read, so nothing more need be drawn then.
        self.limits.bytes.draw(zip::total_size(&members))?;
        // Of a remote archive, that check would take a request for every picture.
        let is_at_hand = !stored.is_remote() || stored.size() <= CHECKED_REMOTE_BYTES;
        for member in members {
            // No checksum covers the directory, where a damaged name could hide a member.
            if is_at_hand {
                member.check_header(stored)?;
            }
            let name = member.name.clone();
            let node = if member.is_folder() {
                None
            } else if member.is_link {
                let mut target = Vec::new();
                member.stream(stored)?.take(MAX_NAME_BYTES as u64 + 1).read_to_end(&mut target)?;
                Some(Node::Link(crate::paths::from_bytes(&target).into()))
            } else {
                Some(Node::File { size: member.size, item: Member::Zip(member) })
            };
            self.add(zip::NAME, &name, node)?;
        }
        Ok(())
    }
}

impl Store for Archive {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        self.index.list(folder)
    }

    fn stat(&self, path: &str) -> io::Result<Meta> {
        let identity = std::ptr::from_ref(self).addr().to_le_bytes();
        self.index.stat(path, &identity, |member| {
            let (Member::Zip(zip::Member { start, .. }) | Member::Tar(tar::Member { start, .. })) =
                member;
            let mut meta = self.meta.clone();
            if !meta.version.is_empty() {
                meta.version.extend(start.to_le_bytes());
            }
            meta
        })
    }

    fn open(&self, path: &str) -> io::Result<Opened> {
        let (size, member) = self.index.file(path)?;
        let drawn = |stream| Content::Stream(self.limits.reads.drawn_by(stream), Some(size));
        let content = match (member, &self.packed) {
            (Member::Zip(member), _) => drawn(member.stream(&(self.container)()?)?),
            (Member::Tar(member), _) if member.is_sparse => Err(Problem::SparseMember)?,
            (Member::Tar(member), _) if member.head.len() as u64 == size => {
                self.limits.reads.draw(size)?;
                Content::Stored(Stored::held(member.head.clone()))
            }
            (Member::Tar(member), None) => {
                Content::Stored((self.container)()?.part(member.start, size)?)
            }
            (Member::Tar(member), Some(packed)) => drawn(packed.stream(member, &self.container)?),
        };
        Ok(Opened { content, budget: Some(self.limits.bytes.clone()) })
    }
}
