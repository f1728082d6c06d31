//! Labels to counts.

use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arrays::{Array, contiguous};
use super::columns::Held;
use super::runtime::detached;
use lrid_core::score::counts::Values;
use lrid_tally::{self as core, Amount, MISSING, Samples, Weighted};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MISSING", MISSING)?;
    module.add_function(wrap_pyfunction!(count_close_integers, module)?)?;
    module.add_class::<Tally>()
}

/// The classes of a short vector of integers, and then what `Tally.arrange` gives. `None` where
/// they lie far apart.
#[pyfunction]
#[pyo3(signature = (labels, /))]
fn count_close_integers<'py>(labels: &Array<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
    let py = labels.py();
    macro_rules! counted {
        ($($kind:ident)*) => {
            match contiguous(labels)? {
                $(Values::$kind(labels) => core::count_close(labels).map(|(classes, counts)| {
                    (PyArray1::from_slice(py, &classes).into_any(), counts)
                }),)*
                Values::F32(_) | Values::F64(_) => None,
            }
        };
    }
    let arranged = counted!(I8 I16 I32 I64 U8 U16 U32 U64).map(|(classes, counts)| {
        let offsets = PyArray1::from_slice(py, &[0, counts.len() as i64]);
        let positions = PyArray1::from_slice(py, &(0..counts.len() as i32).collect::<Vec<_>>());
        let missing = PyArray1::from_slice(py, &[0i64]);
        (classes, offsets, positions, PyArray1::from_slice(py, &counts), missing).into_pyobject(py)
    });
    arranged.transpose()
}

enum Sums {
    Rows(core::Tally<i64>),
    Weights(core::Tally<Weighted>),
}

/// Evaluates `$body` with `$tally` bound to either kind.
macro_rules! either {
    ($sums:expr, $tally:ident => $body:expr) => {
        match $sums {
            Sums::Rows($tally) => $body,
            Sums::Weights($tally) => $body,
        }
    };
}

/// The counts of each distinct label within each distinct combination of keys.
#[pyclass(frozen, module = "lrid._core")]
struct Tally {
    sums: Sums,
    /// For lists, the row in which each label first stands, and its position there.
    places: Option<Vec<Option<(usize, usize)>>>,
}

#[pymethods]
#[allow(clippy::needless_pass_by_value)]
impl Tally {
    #[new]
    fn new(
        py: Python<'_>,
        labels: &Bound<'_, PyAny>,
        keys: Vec<Bound<'_, PyAny>>,
        weights: Option<Array>,
        repeats: Option<Array>,
        threads: usize,
    ) -> PyResult<Self> {
        let labels = Held::of(labels)?;
        let keys = keys.iter().map(Held::of).collect::<PyResult<Vec<_>>>()?;
        let (labels, lists) = labels.labels()?;
        let samples = Samples {
            labels: &labels,
            lists: lists.as_ref(),
            keys: &keys.iter().map(Held::column).collect::<PyResult<Vec<_>>>()?,
        };
        let weights = weights.as_ref().map(contiguous).transpose()?;
        let repeats = repeats.as_ref().map(contiguous).transpose()?;
        let sums = detached(py, |stop| match weights.or(repeats) {
            None => core::count(&samples, threads, stop).map(Sums::Rows),
            Some(weights) => {
                core::weigh(&samples, weights, repeats, threads, stop).map(Sums::Weights)
            }
        })?;
        let items = either!(&sums, tally => tally.labels().first_rows());
        let places = lists.map(|lists| items.iter().map(|item| lists.locate(*item)).collect());
        Ok(Self { sums, places })
    }

    fn group_rows<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        either!(&self.sums, tally => row_numbers(py, tally.group_rows()))
    }

    fn class_rows<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        either!(&self.sums, tally => row_numbers(py, tally.labels().first_rows()))
    }

    /// For lists, in place of `class_rows`: the row and the position of each label. Both are -1
    /// for the label of a null list.
    fn class_places<'py>(&self, py: Python<'py>) -> [Bound<'py, PyArray1<i64>>; 2] {
        let places = self.places.as_deref().unwrap_or_default();
        let each = |part: fn((usize, usize)) -> usize| {
            PyArray1::from_iter(py, places.iter().map(|it| it.map_or(-1, |it| part(it) as i64)))
        };
        [each(|(row, _)| row), each(|(_, position)| position)]
    }

    /// The number of rows and the sum of the weights of each group.
    fn totals<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        either!(&self.sums, tally => rows_and_weights(py, &tally.totals()).into_pyobject(py))
    }

    fn arrange<'py>(
        &self,
        py: Python<'py>,
        group_map: PyReadonlyArray1<i64>,
        rows: usize,
        class_map: PyReadonlyArray1<i64>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        either!(&self.sums, tally => arranged(py, tally, &group_map, rows, &class_map))
    }
}

/// Offsets, positions and sums, and the number of each row's missing labels.
pub fn arranged<'py, A: Amount<Weight: Element>>(
    py: Python<'py>,
    tally: &core::Tally<A>,
    group_map: &PyReadonlyArray1<i64>,
    rows: usize,
    class_map: &PyReadonlyArray1<i64>,
) -> PyResult<Bound<'py, PyTuple>> {
    // Copies, since they are checked once and then used as indices.
    let (group_map, class_map) = (group_map.as_slice()?.to_vec(), class_map.as_slice()?.to_vec());
    let sums = detached(py, |stop| tally.arrange(&group_map, rows, &class_map, stop))?;
    let (offsets, positions) = (sums.offsets.into_pyarray(py), sums.positions.into_pyarray(py));
    let missing = sums.missing.into_pyarray(py);
    (offsets, positions, sums.weights.into_pyarray(py), missing).into_pyobject(py)
}

fn rows_and_weights<'py, A: Amount<Weight: Element>>(
    py: Python<'py>,
    sums: &[A],
) -> (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<A::Weight>>) {
    let rows = PyArray1::from_iter(py, sums.iter().map(|sum| sum.rows()));
    (rows, PyArray1::from_iter(py, sums.iter().map(|sum| sum.weight())))
}

fn row_numbers<'py>(py: Python<'py>, rows: &[usize]) -> Bound<'py, PyArray1<i64>> {
    PyArray1::from_iter(py, rows.iter().map(|row| *row as i64))
}
