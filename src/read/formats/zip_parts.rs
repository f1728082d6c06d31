//! The files in a zip container, each as a stream of its own that ends in a check of its sum.
//!
//! The `zip` crate reads the directory. Its streams borrow the archive, so that they could not go
//! to other threads.

use std::io::{self, BufReader, Read};

use zip::ZipArchive;

use crate::allowance::Allowance;
use crate::fault::{Cause, Fault, Limit, Result};
use crate::limits::MAX_MEMBERS;
use crate::source::{Source, Stream};
use crate::stored::Stored;
use lrid_core::parallel::Stop;

const NAME: &str = "zip";
const LOCAL_MARK: &[u8] = b"PK\x03\x04";
const LOCAL_BYTES: usize = 30;
const LISTED_MARK: &[u8] = b"PK\x01\x02";
const LISTED_BYTES: usize = 46;
/// The records that end an archive, with the longest comment.
const TAIL_BYTES: u64 = (1 << 16) + 128;
const BUFFER_BYTES: u64 = 1 << 16;

#[derive(Clone)]
pub struct Part {
    pub name: String,
    /// Unpacked.
    pub size: u64,
    raw_name: Vec<u8>,
    start: u64,
    packed_size: u64,
    checksum: u32,
    is_encrypted: bool,
    stored: Stored,
    pub allowance: Allowance,
}

pub fn is(head: &[u8]) -> bool {
    [LOCAL_MARK, b"PK\x05\x06", b"PK\x07\x08PK"].iter().any(|mark| head.starts_with(mark))
}

fn damaged(reason: impl std::fmt::Display) -> Fault {
    Fault::damaged(NAME, reason)
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

/// The container, and its files without folders and links.
pub fn list(source: Source, stop: &Stop) -> Result<(Stored, Vec<Part>)> {
    let (stored, allowance) = source.stored_archive(stop)?;
    check_claimed_count(&stored)?;
    let archive = ZipArchive::new(BufReader::new(stored.reader(0))).map_err(damaged)?;
    if archive.len() > MAX_MEMBERS {
        return Err(Limit::Members.into());
    }
    let (mut parts, mut last_listed) = (Vec::new(), None);
    for nth in 0..archive.len() {
        let entry = archive.by_index_data(nth).map_err(damaged)?;
        last_listed = last_listed.max(Some(entry.central_header_start()));
        if (entry.is_dir() && entry.size() == 0) || entry.is_symlink() {
            continue;
        }
        // Many tools write UTF-8 and do not say so.
        let name = match str::from_utf8(entry.name_raw()) {
            Ok(name) => name.into(),
            Err(_) => entry.name().map_err(damaged)?,
        };
        parts.push(Part {
            name: name.replace('\\', "/"),
            size: entry.size(),
            raw_name: entry.name_raw().to_vec(),
            start: entry.header_start(),
            packed_size: entry.compressed_size(),
            checksum: entry.crc32(),
            is_encrypted: entry.encrypted(),
            stored: stored.clone(),
            allowance: allowance.clone(),
        });
    }
    check_directory_end(&stored, last_listed, archive.central_directory_start())?;
    check_apart(&parts)?;
    Ok((stored, parts))
}

/// Only the long form of the last record can claim more members than the limit.
fn check_claimed_count(stored: &Stored) -> Result<()> {
    let length = stored.size().min(TAIL_BYTES);
    let tail = stored.bytes(stored.size() - length, length as usize)?;
    let record = memchr::memmem::rfind(&tail, b"PK\x06\x06").and_then(|at| tail.get(at..at + 60));
    match record.filter(|record| record.ends_with(b"PK\x06\x07")) {
        Some(record) if number(&record[32..40]) > MAX_MEMBERS as u64 => Err(Limit::Members.into()),
        _ => Ok(()),
    }
}

/// No checksum covers the directory, where a wrong count or length would hide members.
fn check_directory_end(stored: &Stored, last_listed: Option<u64>, start: u64) -> Result<()> {
    let end = match last_listed {
        None => start,
        Some(last) => {
            let entry = stored.bytes(last, LISTED_BYTES).map_err(damaged)?;
            last + LISTED_BYTES as u64 + entry[28..34].chunks(2).map(number).sum::<u64>()
        }
    };
    let next = stored.bytes(end, 4).map_err(damaged)?;
    let is_hidden = last_listed.is_none() && stored.bytes(0, 4)? == LOCAL_MARK;
    if next == LISTED_MARK || !next.starts_with(b"PK") || is_hidden {
        return Err(damaged("its directory is not as long as it says"));
    }
    Ok(())
}

pub fn total_size(parts: &[Part]) -> u64 {
    parts.iter().map(|part| part.size).fold(0, u64::saturating_add)
}

fn check_apart(parts: &[Part]) -> Result<()> {
    let mut spans: Vec<_> = parts.iter().map(|part| (part.start, part.packed_size)).collect();
    spans.sort_unstable();
    let overlap =
        |pair: &[(u64, u64)]| pair[1].0 - pair[0].0 < pair[0].1.saturating_add(LOCAL_BYTES as u64);
    if spans.windows(2).any(overlap) { Err(damaged("its members overlap")) } else { Ok(()) }
}

impl Part {
    pub fn stream(&self) -> Result<Stream> {
        if self.is_encrypted {
            return Err(Cause::EncryptedMember.into());
        }
        let header = self.stored.bytes(self.start, LOCAL_BYTES + self.raw_name.len());
        let header = header.map_err(damaged)?;
        // Some tools turn the slashes in only one of the two places.
        let is_same = |(one, other): (&u8, &u8)| one == other || b"/\\".contains(other);
        let is_named = header[LOCAL_BYTES..].iter().zip(&self.raw_name).all(is_same);
        if !header.starts_with(LOCAL_MARK) || !is_named {
            return Err(damaged("a member is not where its directory has it"));
        }
        let data =
            self.start + LOCAL_BYTES as u64 + header[26..30].chunks(2).map(number).sum::<u64>();
        let packed = self.stored.reader(data).take(self.packed_size);
        let packed =
            BufReader::with_capacity(self.packed_size.clamp(1, BUFFER_BYTES) as usize, packed);
        let unpacked: Stream = match number(&header[8..10]) {
            0 => Box::new(packed),
            8 => Box::new(flate2::bufread::DeflateDecoder::new(packed)),
            9 => Box::new(deflate64::Deflate64Decoder::with_buffer(packed)),
            12 => Box::new(bzip2::bufread::BzDecoder::new(packed)),
            14 => lzma(packed, self.size).map_err(damaged)?,
            93 => Box::new(zstd::Decoder::with_buffer(packed)?),
            95 => Box::new(lzma_rust2::XzReader::new(packed, true)),
            method => return Err(Cause::ZipMethod(method as u16).into()),
        };
        let (left, expected) = (self.size, self.checksum);
        let checked = Checked { unpacked: flate2::CrcReader::new(unpacked), left, expected };
        Ok(self.allowance.drawn_by(Box::new(checked)))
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
        let fail = |reason: &dyn std::fmt::Display| io::Error::other(damaged(reason));
        let length = self.unpacked.read(buffer).map_err(|error| fail(&error))?;
        let is_cut = length == 0 && self.left > 0 && !buffer.is_empty();
        let left = self.left.checked_sub(length as u64).filter(|_| !is_cut);
        self.left = left.ok_or_else(|| fail(&"a member is not of the size that is listed"))?;
        if self.left == 0 && self.unpacked.crc().sum() != self.expected {
            return Err(fail(&"a checksum does not match"));
        }
        Ok(length)
    }
}
