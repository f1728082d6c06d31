//! Reads lists and tuples of Python's own ints and floats. Any other object is left to Python.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(join_lists, module)?)
}

#[derive(Clone, Copy)]
pub enum Number {
    Int(i64),
    Float(f64),
}

/// An exact list or tuple, which no subclass can have given other items.
#[derive(Clone, Copy)]
pub enum Sequence<'a, 'py> {
    List(&'a Bound<'py, PyList>),
    Tuple(&'a Bound<'py, PyTuple>),
}

impl<'a, 'py> Sequence<'a, 'py> {
    #[inline(always)]
    pub fn of(object: &'a Bound<'py, PyAny>) -> Option<Self> {
        match object.cast_exact() {
            Ok(list) => Some(Self::List(list)),
            Err(_) => object.cast_exact().ok().map(Self::Tuple),
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::List(list) => list.len(),
            Self::Tuple(tuple) => tuple.len(),
        }
    }

    fn get(self, index: usize) -> Option<Bound<'py, PyAny>> {
        match self {
            Self::List(list) => list.get_item(index).ok(),
            Self::Tuple(tuple) => tuple.get_item(index).ok(),
        }
    }

    /// Fills the start of `slots`, and says how many. `None` if they are too few, or an item is
    /// neither a float nor an int of 64 bits.
    ///
    /// It borrows each item. The safe iterators count references, which under the stable ABI makes
    /// a call on ten numbers a quarter slower.
    #[inline(always)]
    pub fn read<T>(self, slots: &mut [T], mut convert: impl FnMut(Number) -> T) -> Option<usize> {
        let len = self.len();
        for (index, slot) in slots.get_mut(..len)?.iter_mut().enumerate() {
            let index = index as ffi::Py_ssize_t;
            // SAFETY: `index` is under the length. The module requires a GIL, which is held, and
            // none of these calls on exact ints and floats runs Python code, nor can `convert`,
            // so the sequence cannot change and keeps the item alive.
            *slot = convert(unsafe {
                let item = match self {
                    Self::List(list) => ffi::PyList_GetItem(list.as_ptr(), index),
                    Self::Tuple(tuple) => ffi::PyTuple_GetItem(tuple.as_ptr(), index),
                };
                if ffi::PyLong_CheckExact(item) != 0 {
                    let mut overflow = 0;
                    let value = ffi::PyLong_AsLongLongAndOverflow(item, &raw mut overflow);
                    (overflow == 0).then_some(Number::Int(value))?
                } else if ffi::PyFloat_CheckExact(item) != 0 {
                    Number::Float(ffi::PyFloat_AsDouble(item))
                } else {
                    return None;
                }
            });
        }
        Some(len)
    }
}

impl Number {
    #[inline(always)]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

type Joined<'py> = (Bound<'py, PyAny>, Bound<'py, PyArray1<i64>>);

/// The values of a sequence of sequences end to end, and the offsets of its rows. The values are
/// float64 if any is a float, and else int64. `None` if anything else is among them.
#[pyfunction]
#[pyo3(signature = (rows, /))]
fn join_lists<'py>(rows: &Bound<'py, PyAny>) -> PyResult<Option<Joined<'py>>> {
    let py = rows.py();
    let Some((rows, offsets)) = Sequence::of(rows).and_then(|rows| Some((rows, offsets(rows)?)))
    else {
        return Ok(None);
    };
    // NumPy turns a failed allocation into an exception, and asks for large pages.
    let values = py.import("numpy")?.call_method1("empty", (offsets[offsets.len() - 1], "i8"))?;
    let mut slots = values.cast::<PyArray1<i64>>()?.try_readwrite()?;
    let Some(floats) = read_rows(rows, &offsets, slots.as_slice_mut()?) else {
        return Ok(None);
    };
    drop(slots);
    let values = if floats { values.call_method1("view", ("f8",))? } else { values };
    Ok(Some((values, PyArray1::from_vec(py, offsets))))
}

fn offsets(rows: Sequence) -> Option<Vec<i64>> {
    let (mut offsets, mut end) = (Vec::new(), 0i64);
    offsets.try_reserve_exact(rows.len() + 1).ok()?;
    offsets.push(end);
    for row in 0..rows.len() {
        end = end.checked_add(Sequence::of(&rows.get(row)?)?.len() as i64)?;
        offsets.push(end);
    }
    Some(offsets)
}

/// Says whether `slots` have come to hold the bits of floats.
fn read_rows(rows: Sequence, offsets: &[i64], slots: &mut [i64]) -> Option<bool> {
    let bits = |value: f64| value.to_bits() as i64;
    let mut floats = false;
    for (row, ends) in offsets.windows(2).enumerate() {
        let (row, (start, end)) = (rows.get(row)?, (ends[0] as usize, ends[1] as usize));
        let (row, (earlier, slots)) = (Sequence::of(&row)?, slots[..end].split_at_mut(start));
        // Another thread may have changed it since it was measured.
        if row.len() != slots.len() {
            return None;
        }
        if !floats {
            row.read(slots, |number| match number {
                Number::Int(value) => value,
                Number::Float(_) => {
                    floats = true;
                    0
                }
            })?;
            if !floats {
                continue;
            }
            for slot in earlier {
                *slot = bits(*slot as f64);
            }
        }
        row.read(slots, |number| bits(number.to_f64()))?;
    }
    Some(floats)
}
