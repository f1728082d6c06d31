//! The members of a zip container, each as a stream of its own that ends in a check of its sum.
//!
//! The `zip` crate reads the directory. Its streams borrow the archive, so that they could not go
//! to other threads.

use std::io::{self, BufReader, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::Stream;
use crate::limits::MAX_MEMBERS;
use crate::paths::{from_bytes, has_extension};
use crate::problem::{Problem, blame, damaged};
use crate::stored::Stored;

pub(super) const NAME: &str = "zip";
const LOCAL_MARK: &[u8] = b"PK\x03\x04";
const LOCAL_BYTES: usize = 30;
const LISTED_MARK: &[u8] = b"PK\x01\x02";
const LISTED_BYTES: usize = 46;
/// The records that end an archive, with the longest comment.
const TAIL_BYTES: u64 = (1 << 16) + 128;
const BUFFER_BYTES: u64 = 1 << 16;

#[derive(Clone, Default)]
pub struct Member {
    pub name: String,
    /// Unpacked.
    pub size: u64,
    pub is_link: bool,
    /// Of its own header.
    pub(super) start: u64,
    /// Where the next member, or the directory, starts.
    end: u64,
    raw_name: Box<[u8]>,
    packed_size: u64,
    checksum: u32,
    is_encrypted: bool,
}

/// What a container is, as the names of its members show.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Archive,
    Arrays,
    Workbook,
    BinaryWorkbook,
    OfficeDocument,
    OpenDocument,
    AppleNumbers,
    PyTorch,
    Keras,
}

pub fn is(head: &[u8]) -> bool {
    [LOCAL_MARK, b"PK\x05\x06", b"PK\x07\x08PK"].iter().any(|mark| head.starts_with(mark))
}

/// Whether this is the member of a workbook that lists its sheets.
pub fn is_workbook_index(name: &str) -> bool {
    let name = crate::tree::parent_and_name(name).1.to_ascii_lowercase();
    name.starts_with("workbook") && name.rsplit('.').next() == Some("xml")
}

pub fn kind(members: &[Member], path: &str) -> Kind {
    let files = members.iter().filter(|it| it.is_content());
    let names = || files.clone().map(|member| member.name.as_str());
    let has = |name| names().any(|own| own.trim_start_matches('/').eq_ignore_ascii_case(name));
    let ends = |end| names().any(|name| name.ends_with(end));
    // Arrays that are zipped with their folders, or under the name of a zip, are each a file.
    let is_array = |name: &str| name.strip_suffix(".npy").is_some() && !name.contains('/');
    let may_be_npz = || names().all(is_array) && !has_extension(path, &["zip"]);
    let is_npz = ends(".npy") && (has_extension(path, &["npz"]) || may_be_npz());
    let is_office =
        || ["[Content_Types].xml", "_rels/.rels", "xl/workbook.xml"].into_iter().any(has);
    match () {
        () if has("xl/workbook.bin") => Kind::BinaryWorkbook,
        () if has("word/document.xml") || has("ppt/presentation.xml") => Kind::OfficeDocument,
        () if has("mimetype") && has("content.xml") => Kind::OpenDocument,
        () if has("Index/Document.iwa") => Kind::AppleNumbers,
        () if ends("/data.pkl") && ends("/version") => Kind::PyTorch,
        () if has("config.json") && has("model.weights.h5") => Kind::Keras,
        () if is_npz => Kind::Arrays,
        () if is_office() && names().any(is_workbook_index) => Kind::Workbook,
        () => Kind::Archive,
    }
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

fn unreadable(error: ZipError) -> io::Error {
    match error {
        ZipError::Io(error) => blame(NAME, error),
        other => damaged(NAME, other),
    }
}

/// In the order of the directory.
pub fn list(stored: &Stored) -> io::Result<Vec<Member>> {
    check_claimed_count(stored)?;
    let archive = ZipArchive::new(BufReader::new(stored.reader(0))).map_err(unreadable)?;
    if archive.len() > MAX_MEMBERS {
        return Err(Problem::TooManyMembers.into());
    }
    let (mut members, mut listed) = (Vec::with_capacity(archive.len()), Vec::new());
    for nth in 0..archive.len() {
        let entry = archive.by_index_data(nth).map_err(unreadable)?;
        listed.push(entry.central_header_start());
        // Many tools write UTF-8 and do not say so.
        let name = match str::from_utf8(entry.name_raw()) {
            Ok(name) => name.into(),
            Err(_) => entry.name().map_err(unreadable)?,
        };
        // The library gives the Unicode name of an extra field in place of the one in the headers.
        let mut raw_name = entry.name_raw().into();
        if !name.is_ascii() {
            let at = entry.central_header_start();
            let length = number(&stored.bytes(at, LISTED_BYTES)?[28..30]) as usize;
            raw_name = stored.bytes(at + LISTED_BYTES as u64, length)?[..].into();
        }
        members.push(Member {
            name: from_bytes(name.replace('\\', "/").as_bytes()),
            size: entry.size(),
            is_link: entry.is_symlink(),
            start: entry.header_start(),
            end: archive.central_directory_start(),
            raw_name,
            packed_size: entry.compressed_size(),
            checksum: entry.crc32(),
            is_encrypted: entry.encrypted(),
        });
    }
    listed.sort_unstable();
    let start = archive.central_directory_start();
    check_directory_end(stored, listed.last().copied(), start).map_err(|it| blame(NAME, it))?;
    let mut first = members.iter().map(|member| member.start).min();
    if archive.metadata().has_duplicate_names() {
        for member in replaced(stored, start, &listed).map_err(|error| blame(NAME, error))? {
            member.check_header(stored)?;
            first = first.min(Some(member.start));
        }
    }
    // With its own directory gone, the library may have found that of an archive inside it.
    if first.is_some_and(|first| first > LOCAL_BYTES as u64) {
        return Err(damaged(NAME, "its first member is not in its directory"));
    }
    set_ends(&mut members)?;
    Ok(members)
}

/// The members that the library has dropped for a later one of the same name, as `unzip -o` does.
/// Their own headers must show that the name is truly theirs.
fn replaced(stored: &Stored, mut at: u64, listed: &[u64]) -> io::Result<Vec<Member>> {
    let mut replaced = Vec::new();
    while listed.last().is_some_and(|last| at < *last) {
        let entry = stored.bytes(at, LISTED_BYTES)?;
        let [name, extra, comment] = [28, 30, 32].map(|at| number(&entry[at..at + 2]) as usize);
        if listed.binary_search(&at).is_err() {
            let rest = stored.bytes(at + LISTED_BYTES as u64, name + extra)?;
            let start = long_start(&entry, &rest[name..]).unwrap_or(number(&entry[42..46]));
            replaced.push(Member { start, raw_name: rest[..name].into(), ..Member::default() });
        }
        if replaced.len() > MAX_MEMBERS {
            return Err(Problem::TooManyMembers.into());
        }
        at += (LISTED_BYTES + name + extra + comment) as u64;
    }
    Ok(replaced)
}

/// Beyond 4 GiB a member's start is in the extra field 1, after any of its sizes that are as large.
fn long_start(entry: &[u8], mut extra: &[u8]) -> Option<u64> {
    let is_long = |at: &usize| entry[*at..*at + 4] == [0xff; 4];
    while extra.get(..2)? != [1, 0] {
        extra = extra.get(4 + number(extra.get(2..4)?) as usize..)?;
    }
    let at = 4 + 8 * [20, 24].into_iter().filter(is_long).count();
    extra.get(at..at + 8).filter(|_| is_long(&42)).map(number)
}

/// Only the long form of the last record can claim more members than the limit.
fn check_claimed_count(stored: &Stored) -> io::Result<()> {
    let length = stored.size().min(TAIL_BYTES);
    let tail = stored.bytes(stored.size() - length, length as usize)?;
    let record = memchr::memmem::rfind(&tail, b"PK\x06\x06").and_then(|at| tail.get(at..at + 60));
    match record.filter(|record| record.ends_with(b"PK\x06\x07")) {
        Some(it) if number(&it[32..40]) > MAX_MEMBERS as u64 => Err(Problem::TooManyMembers.into()),
        _ => Ok(()),
    }
}

/// No checksum covers the directory, where a wrong count or length would hide members.
fn check_directory_end(stored: &Stored, last_listed: Option<u64>, start: u64) -> io::Result<()> {
    let end = match last_listed {
        None => start,
        Some(last) => {
            let entry = stored.bytes(last, LISTED_BYTES)?;
            last + LISTED_BYTES as u64 + entry[28..34].chunks(2).map(number).sum::<u64>()
        }
    };
    let next = stored.bytes(end, 4)?;
    let is_hidden = last_listed.is_none() && stored.bytes(0, 4)? == LOCAL_MARK;
    if next == LISTED_MARK || !next.starts_with(b"PK") || is_hidden {
        return Err(damaged(NAME, "its directory is not as long as it says"));
    }
    Ok(())
}

fn set_ends(members: &mut [Member]) -> io::Result<()> {
    let mut in_order: Vec<_> = members.iter_mut().collect();
    in_order.sort_unstable_by_key(|member| member.start);
    let mut next = None;
    for member in in_order.into_iter().rev() {
        member.end = next.replace(member.start).unwrap_or(member.end);
        let room = member.end.saturating_sub(member.start);
        if room < member.packed_size.saturating_add(LOCAL_BYTES as u64) {
            return Err(damaged(NAME, "its members overlap"));
        }
    }
    Ok(())
}

pub fn total_size(members: &[Member]) -> u64 {
    members.iter().map(|member| member.size).fold(0, u64::saturating_add)
}

impl Member {
    pub(super) fn is_folder(&self) -> bool {
        self.name.ends_with('/') && self.size == 0
    }

    /// Whether it is a file, and not one that macOS has added.
    pub fn is_content(&self) -> bool {
        !self.is_folder() && !self.is_link && !self.name.starts_with("__MACOSX/")
    }

    /// Reads its own header up to the end of the name, which must be that in the directory.
    fn header(&self, reader: &mut impl Read) -> io::Result<Vec<u8>> {
        let mut header = vec![0; LOCAL_BYTES + self.raw_name.len()];
        reader.read_exact(&mut header).map_err(|error| blame(NAME, error))?;
        // Some tools turn the slashes in only one of the two places.
        let is_same = |(one, other): (&u8, &u8)| {
            one == other || (b"/\\".contains(one) && b"/\\".contains(other))
        };
        let is_named = number(&header[26..28]) == self.raw_name.len() as u64
            && header[LOCAL_BYTES..].iter().zip(&self.raw_name).all(is_same);
        if !header.starts_with(LOCAL_MARK) || !is_named {
            return Err(damaged(NAME, "a member is not where its directory has it"));
        }
        Ok(header)
    }

    pub(super) fn check_header(&self, stored: &Stored) -> io::Result<()> {
        self.header(&mut stored.reader(self.start)).map(drop)
    }

    pub fn stream(&self, stored: &Stored) -> io::Result<Stream> {
        if self.is_encrypted {
            return Err(Problem::EncryptedMember.into());
        }
        let own = stored.part(self.start, self.end - self.start).map_err(|it| blame(NAME, it))?;
        let mut own =
            BufReader::with_capacity(own.size().min(BUFFER_BYTES) as usize, own.reader(0));
        let header = self.header(&mut own)?;
        own.seek_relative(number(&header[28..30]) as i64)?;
        let packed = own.take(self.packed_size);
        let unpacked: Stream = match number(&header[8..10]) {
            0 => Box::new(packed),
            8 => Box::new(flate2::bufread::DeflateDecoder::new(packed)),
            9 => Box::new(deflate64::Deflate64Decoder::with_buffer(packed)),
            12 => Box::new(bzip2::bufread::BzDecoder::new(packed)),
            14 => lzma(packed, self.size).map_err(|error| blame(NAME, error))?,
            93 => Box::new(zstd::Decoder::with_buffer(packed)?),
            95 => Box::new(lzma_rust2::XzReader::new(packed, true)),
            method => return Err(Problem::ZipMethod(method as u16).into()),
        };
        let (left, expected) = (self.size, self.checksum);
        Ok(Box::new(Checked { unpacked: flate2::CrcReader::new(unpacked), left, expected }))
    }
}

/// The settings stand before the data, after a version and their length.
fn lzma(mut packed: impl Read + Send + 'static, size: u64) -> io::Result<Stream> {
    let mut header = [0; 9];
    packed.read_exact(&mut header)?;
    let window = number(&header[5..]).min(size).clamp(1 << 12, 1 << 29) as u32;
    Ok(Box::new(lzma_rust2::LzmaReader::new_with_props(packed, size, header[4], window, None)?))
}

/// Gives the size and the checksum that the directory lists, or fails.
struct Checked {
    unpacked: flate2::CrcReader<Stream>,
    left: u64,
    expected: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.unpacked.read(buffer).map_err(|error| blame(NAME, error))?;
        let is_cut = length == 0 && self.left > 0 && !buffer.is_empty();
        let left = self.left.checked_sub(length as u64).filter(|_| !is_cut);
        self.left = left.ok_or_else(|| damaged(NAME, "a member is not of its listed size"))?;
        if self.left == 0 && self.unpacked.crc().sum() != self.expected {
            return Err(damaged(NAME, "a checksum does not match"));
        }
        Ok(length)
    }
}
