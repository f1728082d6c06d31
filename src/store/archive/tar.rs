//! Lists a tar archive, in one pass.
//!
//! To read a member of a packed archive takes another pass, up to that member. So this pass keeps
//! what is likely to be asked for: small members whole, and both ends of the others.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use bytes::Bytes;
use tar::{EntryType, Header};

use super::{Listing, Shared};
use crate::Stream;
use crate::index::Node;
use crate::packing::Packing;
use crate::paths::from_bytes;
use crate::problem::{blame, damaged};
use crate::stored::{Stored, StoredReader};
use crate::waiting::{check, skip};

const NAME: &str = "tar";
pub const BLOCK: usize = 512;
const WHOLE_BYTES: u64 = 4 << 20;
const END_BYTES: u64 = 1 << 16;
/// Enough to tell what a picture is like.
const MEDIA_BYTES: u64 = 128;
/// Headers and padding. The library takes memory for a name of any length.
const MAX_BYTES_BETWEEN_MEMBERS: u64 = 64 << 20;

#[derive(Clone)]
pub struct Member {
    /// Of its data, in the unpacked archive.
    pub start: u64,
    pub size: u64,
    pub is_sparse: bool,
    /// What was kept of it.
    pub head: Bytes,
    pub tail: Bytes,
}

/// The oldest archives have no signature, and an empty one is all zeros.
pub fn is(head: &[u8], is_named: bool) -> bool {
    if head.len() < BLOCK {
        return false;
    }
    let mut header = Header::from_byte_slice(&head[..BLOCK]).clone();
    let listed = header.cksum().ok();
    header.set_cksum();
    let is_old = listed == header.cksum().ok() || head.iter().all(|byte| *byte == 0);
    head[256..].starts_with(b"\0ustar") || (is_named && is_old)
}

enum Input {
    Plain(StoredReader),
    Unpacked(Stream),
}

struct Pass<'a> {
    input: Input,
    position: u64,
    /// No read may start after this.
    limit: &'a Cell<u64>,
}

impl Read for Pass<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position > self.limit.get() {
            return Err(damaged(NAME, "a header is too long"));
        }
        check()?;
        let length = match &mut self.input {
            Input::Plain(reader) => reader.read(buffer),
            Input::Unpacked(stream) => stream.read(buffer),
        }?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Pass<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Current(ahead @ 0..) = to else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        self.position = match &mut self.input {
            Input::Plain(reader) => reader.seek(to)?,
            Input::Unpacked(stream) => self.position + skip(stream, ahead as u64)?,
        };
        Ok(self.position)
    }
}

/// Returns the size of the unpacked archive.
pub fn list(
    stored: &Stored,
    packing: Option<Packing>,
    shared: &Shared,
    listing: &mut Listing,
) -> io::Result<u64> {
    let input = match packing {
        Some(packing) => {
            let unpacked = (packing.unpack)(Box::new(stored.reader(0)))?;
            let buffered = io::BufReader::with_capacity(END_BYTES as usize, unpacked);
            Input::Unpacked(listing.limits.bytes.drawn_by(Box::new(buffered)))
        }
        None => Input::Plain(stored.reader(0)),
    };
    let (limit, mut end) = (Cell::new(MAX_BYTES_BETWEEN_MEMBERS), 0);
    let mut archive = tar::Archive::new(Pass { input, position: 0, limit: &limit });
    // So a header that was wiped does not end the list, and the packing's checksum is reached.
    archive.set_ignore_zeros(true);
    let mut add = |entry: io::Result<tar::Entry<Pass>>| {
        let mut entry = entry?;
        let is_sparse = entry.header().entry_type().is_gnu_sparse();
        let size = if is_sparse { entry.header().entry_size()? } else { entry.size() };
        end = entry.raw_file_position().saturating_add(size);
        limit.set(end.saturating_add(MAX_BYTES_BETWEEN_MEMBERS));
        if packing.is_some() {
            listing.limits.bytes.check(size.saturating_sub(END_BYTES))?;
        }
        // A remote archive fetches the small members anyway, since they lie between its headers.
        let is_kept = packing.is_some() || (stored.is_remote() && size <= END_BYTES);
        add_entry(&mut entry, is_kept.then_some(shared), listing)
    };
    let listed = archive.entries_with_seek().and_then(|mut entries| entries.try_for_each(&mut add));
    listed.map_err(|error| blame(NAME, error))?;
    let size = if packing.is_some() { archive.into_inner().position } else { stored.size() };
    if size / BLOCK as u64 <= end.div_ceil(BLOCK as u64) {
        return Err(damaged(NAME, "it ends before its end marker"));
    }
    Ok(size)
}

fn add_entry(
    entry: &mut tar::Entry<Pass>,
    keeping: Option<&Shared>,
    listing: &mut Listing,
) -> io::Result<()> {
    let name = from_bytes(&entry.path_bytes());
    let target = from_bytes(&entry.link_name_bytes().unwrap_or_default());
    let node = match entry.header().entry_type() {
        EntryType::Directory => None,
        EntryType::Regular if name.ends_with('/') => None,
        EntryType::Symlink => Some(Node::Link(target.into())),
        EntryType::Link => Some(match listing.index.file(target.trim_start_matches('/')) {
            Ok((size, member)) => Node::File { size, item: member.clone() },
            Err(_) => Node::Link("/".into()),
        }),
        kind @ (EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse) => {
            let mut extensions = entry.pax_extensions()?.into_iter().flatten().flatten();
            let is_sparse = kind.is_gnu_sparse()
                || extensions.any(|it| it.key_bytes().starts_with(b"GNU.sparse."));
            let (start, size) = (entry.raw_file_position(), entry.size());
            let (head, tail) = match keeping.filter(|_| !is_sparse) {
                Some(shared) => ends(entry, size, shared)?,
                None => Default::default(),
            };
            let member = Member { start, size, is_sparse, head, tail };
            Some(Node::File { size, item: super::Member::Tar(member) })
        }
        _ => return Ok(()),
    };
    listing.add(NAME, &name, node)
}

/// Whether it is a picture, a sound or a video. Few of those are ever opened.
fn is_media(head: &[u8]) -> bool {
    let marks: [&[u8]; 9] = [
        b"\xff\xd8\xff",
        b"\x89PNG",
        b"GIF8",
        b"RIFF",
        b"fLaC",
        b"OggS",
        b"ID3",
        b"II*\0",
        b"MM\0*",
    ];
    marks.iter().any(|mark| head.starts_with(mark)) || head.get(4..8) == Some(b"ftyp")
}

/// What is kept of the start and the end of a member.
fn ends(member: &mut impl Read, size: u64, shared: &Shared) -> io::Result<(Bytes, Bytes)> {
    let extend = |member: &mut dyn Read, mut bytes: Vec<u8>, length: u64| {
        let known = bytes.len();
        bytes.reserve_exact(length as usize - known);
        bytes.resize(length as usize, 0);
        member.read_exact(&mut bytes[known..]).map(|()| bytes)
    };
    let start = extend(member, Vec::new(), size.min(MEDIA_BYTES))?;
    let is_wanted = !is_media(&start);
    // Large members leave the last of the room to small ones, of which there may be many.
    let may_keep = |bytes: u64| {
        let spare = if bytes > END_BYTES { crate::limits::MAX_KEPT_BYTES / 4 } else { 0 };
        is_wanted && shared.kept.check(bytes + spare).and_then(|()| shared.kept.draw(bytes)).is_ok()
    };
    if size <= MEDIA_BYTES || (size <= WHOLE_BYTES && may_keep(size)) {
        let whole = Bytes::from(extend(member, start, size)?);
        return Ok((whole.clone(), whole));
    }
    if size <= 2 * END_BYTES || !may_keep(2 * END_BYTES) {
        return Ok((start.into(), Bytes::new()));
    }
    let head = extend(member, start, END_BYTES)?;
    skip(member, size - 2 * END_BYTES)?;
    Ok((head.into(), extend(member, Vec::new(), END_BYTES)?.into()))
}
