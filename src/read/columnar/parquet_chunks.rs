//! Fetches the wanted column chunks of a remote Parquet file, for many row groups at a time.

use std::ops::Range;
use std::sync::Mutex;

use lrid_core::parallel::lock;
use lrid_store::stored::Stored;
use parquet::file::metadata::ParquetMetaData;

use crate::fault::Result;

/// Row groups are fetched together up to this many bytes, or this many chunks.
const BATCH_BYTES: u64 = 8 << 20;
const BATCH_CHUNKS: usize = 128;
/// Of a row group that is larger than this, the rest is fetched page by page.
const GROUP_BYTES: u64 = 64 << 20;
/// The first rows seldom need more of a chunk.
const PREVIEW_BYTES: u64 = 128 << 10;

/// The row groups that were fetched last.
#[derive(Default)]
pub struct Chunks(Mutex<Option<(Range<usize>, Stored)>>);

/// The first `most` bytes of each wanted chunk of a row group.
fn ranges(
    metadata: &ParquetMetaData,
    group: usize,
    leaves: &[usize],
    most: u64,
) -> Vec<Range<u64>> {
    let range = |&leaf: &usize| {
        let chunk = metadata.row_group(group).column(leaf);
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) as u64;
        start..start.saturating_add(most.min(chunk.compressed_size() as u64))
    };
    leaves.iter().map(range).collect()
}

impl Chunks {
    /// The file, with these chunks at hand. `leaves` must be the same in all calls but previews.
    pub fn fetch(
        &self,
        file: &Stored,
        metadata: &ParquetMetaData,
        (group, leaves): (usize, &[usize]),
        is_preview: bool,
    ) -> Result<Stored> {
        let most = GROUP_BYTES / leaves.len().max(1) as u64;
        if is_preview {
            return Ok(file.read_ranges(ranges(
                metadata,
                group,
                leaves,
                most.min(PREVIEW_BYTES),
            ))?);
        }
        let mut last = lock(&self.0);
        if let Some((_, fetched)) = last.as_ref().filter(|(groups, _)| groups.contains(&group)) {
            return Ok(fetched.clone());
        }
        let (mut wanted, mut bytes, mut end) = (Vec::new(), 0, group);
        while end < metadata.num_row_groups() && bytes < BATCH_BYTES && wanted.len() < BATCH_CHUNKS
        {
            let own = ranges(metadata, end, leaves, most);
            bytes += own.iter().map(|range| range.end - range.start).sum::<u64>();
            wanted.extend(own);
            end += 1;
        }
        *last = None;
        Ok(last.insert((group..end, file.read_ranges(wanted)?)).1.clone())
    }
}
