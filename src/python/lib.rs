//! The extension module `lrid._core`: the only code that knows Python.

mod arrays;
mod arrow;
mod columns;
mod counted;
mod features;
mod jobs;
mod lists;
mod neighbours;
mod per_class;
mod remote;
mod request;
mod run;
mod runtime;
mod score;
mod small;
mod split;
mod table;
mod tally;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    arrow::register(module)?;
    counted::register(module)?;
    features::register(module)?;
    neighbours::register(module)?;
    per_class::register(module)?;
    request::register(module)?;
    lists::register(module)?;
    runtime::register(module)?;
    run::register(module)?;
    jobs::register(module)?;
    score::register(module)?;
    small::register(module)?;
    split::register(module)?;
    table::register(module)?;
    tally::register(module)?;
    Ok(())
}
