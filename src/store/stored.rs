//! Bytes that can be read at any position, by several threads at once.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::remote::View;

/// A file or a part of one.
#[derive(Clone)]
pub struct Stored {
    place: Place,
    start: u64,
    size: u64,
}

#[derive(Clone)]
enum Place {
    File(Arc<File>),
    Held(Bytes),
    Remote(Arc<View>),
}

impl Stored {
    pub(crate) fn file(file: File, size: u64) -> Self {
        Self { place: Place::File(Arc::new(file)), start: 0, size }
    }

    pub(crate) fn remote(view: View, size: u64) -> Self {
        Self { place: Place::Remote(Arc::new(view)), start: 0, size }
    }

    pub fn held(bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        Self { size: bytes.len() as u64, start: 0, place: Place::Held(bytes) }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether it keeps a local file open.
    pub fn is_open_file(&self) -> bool {
        matches!(self.place, Place::File(_))
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.place, Place::Remote(_))
    }

    fn check(&self, start: u64, size: u64) -> io::Result<()> {
        if start.checked_add(size).is_none_or(|end| end > self.size) {
            return Err(io::Error::new(ErrorKind::UnexpectedEof, "a part lies past its end"));
        }
        Ok(())
    }

    /// Nothing outside the part is ever fetched for it.
    pub fn part(&self, start: u64, size: u64) -> io::Result<Self> {
        self.check(start, size)?;
        let place = match &self.place {
            Place::Remote(view) => Place::Remote(Arc::new(view.afresh())),
            local => local.clone(),
        };
        Ok(Self { place, start: self.start + start, size })
    }

    /// The same bytes, with these ranges at hand. A remote store fetches them all at once.
    pub fn read_ranges(&self, ranges: impl IntoIterator<Item = Range<u64>>) -> io::Result<Self> {
        let Place::Remote(view) = &self.place else {
            return Ok(self.clone());
        };
        let placed = |position: u64| self.start + position.min(self.size);
        let ranges = ranges.into_iter().map(|range| placed(range.start)..placed(range.end));
        Ok(Self { place: Place::Remote(Arc::new(view.with_ranges(ranges.collect())?)), ..*self })
    }

    /// A length that a file claims is checked against its size before any memory is taken.
    pub fn bytes(&self, start: u64, length: usize) -> io::Result<Bytes> {
        self.check(start, length as u64)?;
        if let Place::Held(bytes) = &self.place {
            let start = (self.start + start) as usize;
            return Ok(bytes.slice(start..start + length));
        }
        let mut bytes = bytemuck::try_zeroed_vec(length).map_err(|()| ErrorKind::OutOfMemory)?;
        self.reader(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }

    pub fn reader(&self, position: u64) -> StoredReader {
        StoredReader { stored: self.clone(), position }
    }
}

#[derive(Clone)]
pub struct StoredReader {
    stored: Stored,
    position: u64,
}

impl Read for StoredReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Stored { place, start, size } = &self.stored;
        let most = size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if most == 0 {
            return Ok(0);
        }
        let (buffer, at) = (&mut buffer[..most], start + self.position);
        let length = match place {
            #[cfg(unix)]
            Place::File(file) => std::os::unix::fs::FileExt::read_at(&**file, buffer, at),
            #[cfg(windows)]
            Place::File(file) => std::os::windows::fs::FileExt::seek_read(&**file, buffer, at),
            Place::Held(bytes) => (&bytes[at as usize..]).read(buffer),
            Place::Remote(view) => {
                (&*view.some(at, most as u64, *start..start + size)?).read(buffer)
            }
        }?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for StoredReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.stored.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
