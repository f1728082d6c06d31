//! The keys of Hive folders, such as `year=2020/`.

use lrid_store::tree::{FileId, Tree};
use percent_encoding::percent_decode_str;

use crate::dataset::Partitions;

const NULL: &[u8] = b"__HIVE_DEFAULT_PARTITION__";

/// Only the folders below the path that was given are partitions.
pub struct Hive<'a> {
    tree: &'a Tree,
    /// For each file, the length of that path. Empty where no folder has a key.
    starts: Vec<usize>,
}

impl<'a> Hive<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let mut starts = Vec::new();
        if tree.folders.iter().any(|folder| folder.path.contains('=')) {
            starts.resize(tree.files.len(), usize::MAX);
            for given in &tree.given {
                for &file in &given.files {
                    starts[file] = starts[file].min(given.root.len());
                }
            }
        }
        Self { tree, starts }
    }

    pub fn partitions(&self, file: FileId) -> Partitions {
        let folder = &self.tree.folders[self.tree.files[file].folder].path;
        let below = self.starts.get(file).and_then(|start| folder.get(*start..));
        let mut partitions = Partitions::new();
        for (key, value) in below.unwrap_or_default().split('/').filter_map(|it| it.split_once('='))
        {
            let key = percent_decode_str(key).decode_utf8_lossy().into_owned();
            let value = Some(percent_decode_str(value).collect()).filter(|it: &Vec<u8>| it != NULL);
            match partitions.iter_mut().find(|(known, _)| *known == key) {
                Some(known) => known.1 = value,
                None if key.is_empty() => {}
                None => partitions.push((key, value)),
            }
        }
        partitions
    }
}
