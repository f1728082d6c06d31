//! Borrows columns of labels from NumPy arrays and Arrow streams.

use std::num::NonZeroUsize;

use arrow_data::ArrayData;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};

use super::arrays::{Array, contiguous, indices};
use super::arrow::chunks_of;
use lrid_core::score::counts::Values;
use lrid_tally::column::{Bits, Chunk, Column, Storage};
use lrid_tally::lists::{ListChunk, Lists, Starts, item_field};

/// Keeps a column's memory alive. `_core.pyi` lists the forms that Python passes.
pub enum Held<'py> {
    Arrow(Vec<ArrayData>),
    Bytes(Array<'py>, NonZeroUsize, Option<Array<'py>>),
    Runs { rows: usize, length: NonZeroUsize },
    Lists { labels: Box<Self>, offsets: Array<'py>, validity: Option<Array<'py>> },
}

impl<'py> Held<'py> {
    pub fn of(source: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Ok(capsule) = source.cast::<PyCapsule>() {
            return Ok(Self::Arrow(
                chunks_of(capsule)?.iter().map(arrow_array::Array::to_data).collect(),
            ));
        }
        if let Ok(parts) = source.cast::<PyDict>() {
            let part = |name| parts.as_any().get_item(name);
            return Ok(Self::Lists {
                labels: Box::new(Self::of(&part("labels")?)?),
                offsets: part("offsets")?.extract()?,
                validity: part("validity")?.extract()?,
            });
        }
        if source.len()? == 2 {
            let (rows, length) = source.extract()?;
            return Ok(Self::Runs { rows, length });
        }
        let (bytes, width, validity) = source.extract()?;
        Ok(Self::Bytes(bytes, width, validity))
    }

    /// The labels end to end and, if rows have several, which are whose.
    pub fn labels(&self) -> PyResult<(Column<'_>, Option<Lists<'_>>)> {
        match self {
            Self::Arrow(chunks) if chunks.iter().any(|it| item_field(it.data_type()).is_some()) => {
                let chunks = chunks.iter().filter(|data| !data.is_empty());
                let parts: Option<(Vec<_>, _)> = chunks.map(ListChunk::of_arrow).collect();
                let (lists, labels) = parts.ok_or_else(unreadable)?;
                Ok((Column::new(labels), Some(Lists::new(lists))))
            }
            Self::Lists { labels, offsets, validity } => {
                let (labels, validity) = (labels.column()?, validity.as_ref().map(bytes_of));
                let chunk = ListChunk {
                    rows: offsets.len()?.saturating_sub(1),
                    starts: Starts::Offsets(indices(offsets)?),
                    validity: validity.transpose()?.map(|bytes| Bits { bytes, offset: 0 }),
                    items: labels.len(),
                };
                Ok((labels, Some(Lists::new([chunk]))))
            }
            _ => Ok((self.column()?, None)),
        }
    }

    pub fn column(&self) -> PyResult<Column<'_>> {
        Ok(Column::new(match self {
            Self::Arrow(chunks) => {
                let chunks = chunks.iter().filter(|data| !data.is_empty());
                chunks
                    .map(|data| Chunk::of_arrow(data).ok_or_else(unreadable))
                    .collect::<PyResult<_>>()?
            }
            Self::Bytes(array, width, validity) => {
                let (bytes, width) = (bytes_of(array)?, width.get());
                let validity = validity.as_ref().map(bytes_of).transpose()?;
                vec![Chunk {
                    len: bytes.len() / width,
                    storage: Storage::Fixed { bytes, width },
                    validity: validity.map(|bytes| Bits { bytes, offset: 0 }),
                }]
            }
            Self::Runs { rows, length } => {
                vec![Chunk { len: *rows, storage: Storage::Runs(*length), validity: None }]
            }
            Self::Lists { .. } => return Err(unreadable()),
        }))
    }
}

fn unreadable() -> PyErr {
    PyTypeError::new_err("this kind of column cannot be counted")
}

fn bytes_of<'a>(array: &'a Array) -> PyResult<&'a [u8]> {
    match contiguous(array)? {
        Values::U8(bytes) => Ok(bytes),
        _ => Err(PyTypeError::new_err("expected an array of bytes")),
    }
}
