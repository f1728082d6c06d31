//! What every call shares: the instruction set, the GIL, Ctrl-C and errors.

use std::sync::OnceLock;

use pyo3::create_exception;
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

use lrid_core::error::{self, Error};
use lrid_core::isa::{self, Isa};
use lrid_core::parallel::Stop;
use lrid_read::fault::Fault;

create_exception!(
    lrid._core,
    InvalidRow,
    PyValueError,
    "Its arguments are the row, the class (None for a total that is too large) and the value."
);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("InvalidRow", module.py().get_type::<InvalidRow>())?;
    module.add_function(wrap_pyfunction!(simd, module)?)?;
    module.add_function(wrap_pyfunction!(available_cores, module)?)
}

/// An error of the Rust crates, as Python's exception.
pub trait Raise {
    fn raise(self) -> PyErr;
}

impl Raise for Fault {
    fn raise(self) -> PyErr {
        if self.is_stop() {
            Error::Stopped.raise()
        } else {
            PyValueError::new_err(self.to_string())
        }
    }
}

impl Raise for Error {
    fn raise(self) -> PyErr {
        match self {
            Error::Count { row, class, value } => InvalidRow::new_err((row, Some(class), value)),
            Error::Total { row, total } => InvalidRow::new_err((row, None::<usize>, total)),
            Error::Shape(message) => PyValueError::new_err(message),
            Error::Stopped => PyKeyboardInterrupt::new_err(()),
        }
    }
}

/// The instruction set in use. `LRID_SIMD` is read once, at the first call.
#[inline]
pub fn isa() -> PyResult<Isa> {
    static CHOSEN: OnceLock<Result<Isa, String>> = OnceLock::new();
    let choose = || {
        let setting = std::env::var_os("LRID_SIMD").unwrap_or_default();
        let cap = setting.to_string_lossy().trim().to_ascii_lowercase();
        Isa::best_up_to(if cap.is_empty() { "avx512" } else { &cap }).ok_or_else(|| {
            format!("LRID_SIMD is {cap:?}: unset it, or use one of {}", isa::NAMES.join(", "))
        })
    };
    let chosen = CHOSEN.get_or_init(choose).as_ref().copied();
    chosen.map_err(|message| PyValueError::new_err(message.clone()))
}

/// Runs `work` without the GIL. An exception from a signal handler stops it, and is raised.
pub fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Stop) -> error::Result<T> + Send,
) -> PyResult<T> {
    let raised = OnceLock::new();
    let interrupted = || {
        let signal = Python::try_attach(|py| py.check_signals().err()).flatten();
        signal.map(|error| raised.set(error)).is_some()
    };
    let outcome = py.detach(|| {
        let stop = &Stop::new(&interrupted);
        lrid_store::waiting::within(stop, || work(stop))
    });
    raised.into_inner().map_or(outcome.map_err(Raise::raise), Err)
}

#[pyfunction]
fn simd() -> PyResult<&'static str> {
    Ok(isa()?.name())
}

/// Honours CPU affinity and container quotas.
#[pyfunction]
fn available_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
