//! Checks the sizes that a page of Parquet claims, before the library takes memory for them.

use std::io::{BufRead, BufReader};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use crate::fault::{Fault, Limit};
use crate::limits::{MAX_DISTINCT_BYTES, MAX_PAGE_BYTES};
use crate::text::varint;
use lrid_store::problem::blame;
use lrid_store::stored::{Stored, StoredReader};

const HEADER_BYTES: usize = 256;
/// In Thrift's compact form: the next field, an integer of 32 bits.
const NEXT_INTEGER: u8 = 0x15;
const DICTIONARY_PAGE: u64 = 2;

#[derive(Clone)]
pub struct CheckedFile {
    pub stored: Stored,
    /// The library passes an error on as text alone, so a limit or a store's fault is kept here.
    fault: Arc<OnceLock<Fault>>,
}

impl CheckedFile {
    pub fn new(stored: Stored) -> Self {
        Self { stored, fault: Arc::default() }
    }

    /// The same file, with other ranges at hand.
    pub fn with(&self, stored: Stored) -> Self {
        Self { stored, fault: Arc::clone(&self.fault) }
    }

    pub fn size(&self) -> u64 {
        self.stored.size()
    }

    pub fn fault(&self) -> Option<Fault> {
        self.fault.get().cloned()
    }

    fn fail(&self, fault: impl Into<Fault>) -> ParquetError {
        ParquetError::General(self.fault.get_or_init(|| fault.into()).to_string())
    }
}

/// A page header starts with the page's type and its size when unpacked.
fn is_too_large(mut header: &[u8]) -> Option<bool> {
    let mut field = || {
        header = header.strip_prefix(&[NEXT_INTEGER])?;
        Some(varint(&mut header)? >> 1)
    };
    let limit = if field()? == DICTIONARY_PAGE { MAX_DISTINCT_BYTES } else { MAX_PAGE_BYTES };
    Some(field()? > limit as u64)
}

impl Length for CheckedFile {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for CheckedFile {
    type T = BufReader<StoredReader>;

    /// The library asks for a reader at each page header, and nowhere else.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = BufReader::with_capacity(HEADER_BYTES, self.stored.reader(start));
        let header = reader.fill_buf().map_err(|error| self.fail(blame("Parquet", error)))?;
        if is_too_large(header) == Some(true) {
            return Err(self.fail(Limit::PageBytes));
        }
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.stored.bytes(start, length).map_err(|error| self.fail(blame("Parquet", error)))
    }
}

pub struct RowGroup<'a> {
    pub file: &'a Arc<CheckedFile>,
    pub metadata: &'a ParquetMetaData,
    pub group: usize,
}

impl RowGroups for RowGroup<'_> {
    fn num_rows(&self) -> usize {
        self.metadata.row_group(self.group).num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>> {
        let chunk = self.metadata.row_group(self.group).column(leaf);
        let pages = SerializedPageReader::new(Arc::clone(self.file), chunk, self.num_rows(), None)?;
        let levels = [chunk.column_descr().max_rep_level(), chunk.column_descr().max_def_level()];
        let level_runs = levels.iter().filter(|level| **level > 0).count();
        Ok(Box::new(OneChunk(Some(Box::new(CheckedPages { pages, level_runs })))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.metadata.row_group(self.group)))
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.metadata
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}

struct CheckedPages {
    pages: SerializedPageReader<CheckedFile>,
    /// How many runs of levels stand before the values of a page, each after its length.
    level_runs: usize,
}

impl CheckedPages {
    /// The number of values that the library would take memory for at once, and the most that
    /// the page can have.
    fn claim(&self, page: &Page) -> Option<(u64, u64)> {
        let mut bytes = &page.buffer()[..];
        let is_delta = matches!(
            page.encoding(),
            Encoding::DELTA_LENGTH_BYTE_ARRAY | Encoding::DELTA_BYTE_ARRAY
        );
        match page {
            Page::DictionaryPage { num_values, .. } => {
                return Some(((*num_values).into(), bytes.len() as u64 + 1));
            }
            _ if !is_delta => return None,
            Page::DataPage { .. } => {
                for _ in 0..self.level_runs {
                    let (length, rest) = bytes.split_first_chunk()?;
                    bytes = rest.get(u32::from_le_bytes(*length) as usize..)?;
                }
            }
            Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
                bytes =
                    bytes.get(*def_levels_byte_len as usize + *rep_levels_byte_len as usize..)?;
            }
        }
        // The size of a block and the number of its parts come first.
        let lengths = varint(&mut bytes).and(varint(&mut bytes)).and(varint(&mut bytes))?;
        Some((lengths, u64::from(page.num_values()).min(MAX_PAGE_BYTES as u64 / 4)))
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let page = self.pages.get_next_page()?;
        match page.as_ref().and_then(|page| self.claim(page)) {
            Some((claimed, most)) if claimed > most => {
                Err(ParquetError::General("a page claims more values than it can hold".into()))
            }
            _ => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}
