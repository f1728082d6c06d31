//! Borrows columns of labels from NumPy arrays and Arrow streams.

use std::num::NonZeroUsize;

use arrow_data::ArrayData;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::arrays::{Array, contiguous};
use super::arrow::chunks_of;
use crate::score::counts::Values;
use crate::tally::column::{Bits, Chunk, Column, Storage};

/// Keeps a column's memory alive. `_core.pyi` lists the forms that Python passes.
pub enum Held<'py> {
    Arrow(Vec<ArrayData>),
    Bytes(Array<'py>, NonZeroUsize, Option<Array<'py>>),
    Runs { rows: usize, length: NonZeroUsize },
}

impl<'py> Held<'py> {
    pub fn of(source: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Ok(capsule) = source.cast::<PyCapsule>() {
            return Ok(Self::Arrow(
                chunks_of(capsule)?.iter().map(arrow_array::Array::to_data).collect(),
            ));
        }
        if source.len()? == 2 {
            let (rows, length) = source.extract()?;
            return Ok(Self::Runs { rows, length });
        }
        let (bytes, width, validity) = source.extract()?;
        Ok(Self::Bytes(bytes, width, validity))
    }

    pub fn column(&self) -> PyResult<Column<'_>> {
        Ok(Column::new(match self {
            Self::Arrow(chunks) => {
                let unreadable =
                    || PyTypeError::new_err("this kind of Arrow column cannot be counted");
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
        }))
    }
}

fn bytes_of<'a>(array: &'a Array) -> PyResult<&'a [u8]> {
    match contiguous(array)? {
        Values::U8(bytes) => Ok(bytes),
        _ => Err(PyTypeError::new_err("expected an array of bytes")),
    }
}
