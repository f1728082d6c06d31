//! The extension module `lrid._core`: the only code that knows Python.

mod arrays;
mod columns;
mod files;
mod runtime;
mod score;
mod small;
mod tally;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    files::register(module)?;
    runtime::register(module)?;
    score::register(module)?;
    small::register(module)?;
    tally::register(module)?;
    Ok(())
}
