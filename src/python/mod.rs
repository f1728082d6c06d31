//! The extension module `lrid._core`: the only code that knows Python.

mod arrays;
mod runtime;
mod score;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    runtime::register(module)?;
    score::register(module)?;
    Ok(())
}
