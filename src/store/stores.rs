//! Takes each path to the store that holds it.

use std::io::{self, Read};

#[derive(Clone, Default)]
pub struct Stores;

impl Stores {
    /// At most the first `length` bytes of a file, as it is stored.
    pub fn head(&self, path: &str, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
