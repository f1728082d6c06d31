//! Files in memory, for tests.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use bytes::Bytes;

use crate::index::{Index, Node};
use crate::stored::Stored;
use crate::{Content, Entry, Meta, Opened, Store};

pub struct Memory(Index<Bytes>);

impl Memory {
    /// A path that ends in `/` is an empty folder.
    pub fn new(files: impl Iterator<Item = (String, Vec<u8>)>) -> Self {
        let mut index = Index::default();
        for (path, bytes) in files {
            if path.ends_with('/') {
                index.add_folder(&path);
            } else {
                index.add(&path, Node::File { size: bytes.len() as u64, item: bytes.into() });
            }
        }
        Self(index)
    }
}

impl Store for Memory {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        self.0.list(folder)
    }

    fn stat(&self, path: &str) -> io::Result<Meta> {
        self.0.stat(path, b"", |bytes| {
            let mut hasher = DefaultHasher::new();
            bytes.hash(&mut hasher);
            Meta { version: hasher.finish().to_le_bytes().into(), ..Meta::default() }
        })
    }

    fn open(&self, path: &str) -> io::Result<Opened> {
        Ok(Content::Stored(Stored::held(self.0.file(path)?.1.clone())).into())
    }
}
