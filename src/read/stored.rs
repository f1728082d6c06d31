//! Bytes that can be read at any position, by several threads at once.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::Arc;

use bytes::Bytes;

#[derive(Clone)]
pub enum Stored {
    /// With its size.
    File(Arc<File>, u64),
    Held(Bytes),
}

impl Stored {
    pub fn size(&self) -> u64 {
        match self {
            Self::File(_, size) => *size,
            Self::Held(bytes) => bytes.len() as u64,
        }
    }

    /// A length that a file claims is checked against its size before any memory is taken.
    pub fn bytes(&self, start: u64, length: usize) -> io::Result<Bytes> {
        if start.checked_add(length as u64).is_none_or(|end| end > self.size()) {
            return Err(io::Error::new(ErrorKind::UnexpectedEof, "a part lies past its end"));
        }
        if let Self::Held(bytes) = self {
            return Ok(bytes.slice(start as usize..start as usize + length));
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
        let length = match &self.stored {
            #[cfg(unix)]
            Stored::File(file, _) => {
                std::os::unix::fs::FileExt::read_at(&**file, buffer, self.position)
            }
            #[cfg(windows)]
            Stored::File(file, _) => {
                std::os::windows::fs::FileExt::seek_read(&**file, buffer, self.position)
            }
            Stored::Held(bytes) => {
                (&bytes[self.position.min(bytes.len() as u64) as usize..]).read(buffer)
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
