//! What every place of files can do.

use std::io::{self, Read};
use std::time::SystemTime;

use compact_str::CompactString;

use crate::budget::Budget;
use crate::stored::Stored;

pub type Stream = Box<dyn Read + Send>;

pub trait Store: Send + Sync {
    /// In any order. The path of a folder ends in `/`, or is empty.
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>>;

    /// Links are followed.
    fn stat(&self, path: &str) -> io::Result<Meta>;

    /// Ranges are read from what this returns, so that they all come from one version of the file.
    fn open(&self, path: &str) -> io::Result<Opened>;
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Kind {
    #[default]
    File,
    Folder,
    /// A pipe or a device.
    Stream,
    /// A link to nothing, with the reason. Only a listing has these.
    Broken(Box<str>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// A short name lies in place, so a pass over a million of them stays in the cache.
    pub name: CompactString,
    pub kind: Kind,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Meta {
    pub kind: Kind,
    pub size: u64,
    /// Of a file, it changes whenever the content may have, and is empty if nothing would show a
    /// change. Of a folder, it is the same by whatever path the folder is reached.
    pub version: Vec<u8>,
    /// The local times that are part of the version.
    pub changed: Vec<SystemTime>,
}

pub enum Content {
    /// It can be read at any position.
    Stored(Stored),
    /// It can be read from start to end. With its size, if that is known.
    Stream(Stream, Option<u64>),
    /// A stream whose reads may never return.
    Pipe(Stream),
}

pub struct Opened {
    pub content: Content,
    /// Of a member of an archive: whatever is unpacked from it counts against this.
    pub budget: Option<Budget>,
}

impl Content {
    pub fn size(&self) -> Option<u64> {
        match self {
            Self::Stored(stored) => Some(stored.size()),
            Self::Stream(_, size) => *size,
            Self::Pipe(_) => None,
        }
    }

    /// The most that a reader from start to end holds of it, if it holds a stream whole.
    pub fn held_bytes(&self) -> u64 {
        match self {
            Self::Stored(stored) => stored.size().min(crate::remote::View::BYTES),
            other => other.size().unwrap_or(u64::MAX),
        }
    }

    pub fn into_stream(self) -> Stream {
        match self {
            Self::Stored(stored) => Box::new(stored.reader(0)),
            Self::Stream(stream, _) | Self::Pipe(stream) => stream,
        }
    }
}

impl From<Content> for Opened {
    fn from(content: Content) -> Self {
        Self { content, budget: None }
    }
}
