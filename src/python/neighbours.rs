//! The votes of each row's nearest rows.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::runtime::{detached, isa};
use lrid_core::error::Result;
use lrid_core::neighbours::difficulty::{self, Figures};
use lrid_core::neighbours::{self, Labelled, Method, Search};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("DIFFICULTY_NAMES", <(&str, &str, &str)>::from(difficulty::NAMES))?;
    module.add_function(wrap_pyfunction!(difficulty_of, module)?)?;
    module.add_function(wrap_pyfunction!(own_shares, module)?)
}

/// The fields of `lrid._labels.neighbours.Question`.
#[derive(FromPyObject)]
struct Question<'py> {
    values: PyReadonlyArray1<'py, f64>,
    is_scaled: PyReadonlyArray1<'py, u8>,
    classes: PyReadonlyArray1<'py, i64>,
    is_asked: Option<PyReadonlyArray1<'py, u8>>,
    k: usize,
    threads: usize,
}

impl Question<'_> {
    fn answer<T: Send>(&self, work: fn(&Labelled, &Search) -> Result<T>) -> PyResult<T> {
        let flags = |bytes: &PyReadonlyArray1<u8>| -> Vec<bool> {
            bytes.as_array().iter().map(|byte| *byte != 0).collect()
        };
        let (is_scaled, is_asked) = (flags(&self.is_scaled), self.is_asked.as_ref().map(flags));
        let (values, classes) = (self.values.as_slice()?, self.classes.as_slice()?);
        let (k, threads, isa, is_asked) = (self.k, self.threads, isa()?, is_asked.as_deref());
        detached(self.values.py(), |stop| {
            let search = Search { k, is_asked, method: Method::Cheaper, threads, isa, stop };
            work(&Labelled::new(values, &is_scaled, classes)?, &search)
        })
    }
}

/// The figures of the whole, and those of the classes end to end.
#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn difficulty_of(question: Question<'_>) -> PyResult<(Figures, Bound<'_, PyArray1<f64>>)> {
    let (whole, classes) = question.answer(difficulty::difficulty)?;
    Ok((whole, classes.into_flattened().into_pyarray(question.values.py())))
}

/// For each row, the share of its neighbours' votes that go to its own class.
#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn own_shares(question: Question<'_>) -> PyResult<Bound<'_, PyArray1<f64>>> {
    let shares = question.answer(neighbours::shares)?;
    Ok(PyArray1::from_iter(question.values.py(), shares.iter().map(|(_, shares)| shares.own)))
}
