//! The client of remote stores: `lrid._remote.Remote`, called from the store's threads.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use lrid_store::Stores;
use lrid_store::problem::Problem;
use lrid_store::remote::{Chunks, Client, Object};
use pyo3::exceptions::{PyFileNotFoundError, PyNotImplementedError, PyPermissionError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

pyo3::import_exception!(lrid._remote.client, ChangedError);

/// The fields of `lrid._remote.client.Object`.
type Fields = (u64, String, bool, bool);

struct Remote(Py<PyAny>);

/// The stores of one run. A `Remote` that has admitted no URL is false.
pub fn stores(remote: Option<&Bound<'_, PyAny>>) -> PyResult<Stores> {
    Ok(match remote {
        Some(remote) if remote.is_truthy()? => {
            Stores::default().with_remote(Arc::new(Remote(remote.clone().unbind())))
        }
        _ => Stores::default(),
    })
}

fn object((size, version, is_versioned, has_ranges): Fields) -> Object {
    Object { size, version, is_versioned, has_ranges }
}

fn copied(bytes: &Bound<'_, PyAny>) -> PyResult<Bytes> {
    Ok(Bytes::copy_from_slice(bytes.cast::<PyBytes>()?.as_bytes()))
}

/// A request that was left behind may outlive the interpreter.
fn attached<T>(call: impl FnOnce(Python) -> PyResult<T>) -> io::Result<T> {
    let fault = |py: Python, error: PyErr| {
        let kind = match error {
            _ if error.is_instance_of::<ChangedError>(py) => return Problem::Changed.into(),
            _ if error.is_instance_of::<PyFileNotFoundError>(py) => ErrorKind::NotFound,
            _ if error.is_instance_of::<PyPermissionError>(py) => ErrorKind::PermissionDenied,
            _ if error.is_instance_of::<PyNotImplementedError>(py) => ErrorKind::Unsupported,
            _ => ErrorKind::Other,
        };
        io::Error::new(kind, Problem::System(error.value(py).to_string()))
    };
    let outcome = Python::try_attach(|py| call(py).map_err(|error| fault(py, error)));
    outcome.unwrap_or_else(|| Err(Problem::Stopped.into()))
}

impl Client for Remote {
    fn list(&self, folder: &str) -> io::Result<Vec<(String, Option<Object>)>> {
        let listing: Vec<(String, Option<Fields>)> =
            attached(|py| self.0.call_method1(py, "list", (folder,))?.extract(py))?;
        Ok(listing.into_iter().map(|(name, fields)| (name, fields.map(object))).collect())
    }

    fn stat(&self, path: &str) -> io::Result<Object> {
        attached(|py| self.0.call_method1(py, "stat", (path,))?.extract(py)).map(object)
    }

    fn read(&self, path: &str, object: &Object, range: Range<u64>) -> io::Result<Bytes> {
        let fields = (object.size, &object.version, object.is_versioned, object.has_ranges);
        let arguments = (path, fields, range.start, range.end);
        attached(|py| copied(&self.0.bind(py).call_method1("read", arguments)?))
    }

    fn stream(&self, path: &str) -> io::Result<Chunks> {
        let chunks = attached(|py| self.0.call_method1(py, "stream", (path,)))?;
        let next = move || {
            attached(|py| chunks.bind(py).try_iter()?.next().map(|it| copied(&it?)).transpose())
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn found(&self, bytes: u64) {
        drop(attached(|py| self.0.call_method1(py, "found", (bytes,)).map(drop)));
    }
}
