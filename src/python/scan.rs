//! Folders to listings, and data files to counts of labels.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::counted::Counted;
use super::request::{Column, Reading};
use super::runtime::{detached, isa};
use lrid_catalog::scan::counted::{self, About};
use lrid_catalog::scan::files::{self, Input, Keeping};
use lrid_catalog::scan::listing;
use lrid_read::annotations::Annotated;
use lrid_read::fault::Fault;
use lrid_read::limits::MAX_YAML_BYTES;
use lrid_read::nested::yaml;
use lrid_read::request::{Choice, Purpose};
use lrid_tally::Tally;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(list_folder, module)?)?;
    module.add_function(wrap_pyfunction!(yaml_settings, module)?)?;
    module.add("MAX_YAML_BYTES", MAX_YAML_BYTES)?;
    module.add_class::<Media>()?;
    module.add_class::<Scan>()
}

/// The names of the pictures, sounds and videos of a folder.
#[pyclass(frozen, module = "lrid._core")]
struct Media(Vec<OsString>);

#[pymethods]
impl Media {
    fn __len__(&self) -> usize {
        self.0.len()
    }

    /// How many of them none of these files is named after, but for the extension.
    #[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
    fn count_without(&self, files: Vec<FileName>) -> usize {
        let stems: foldhash::HashSet<_> = files.iter().map(|name| stem(&name.0)).collect();
        self.0.iter().filter(|name| !stems.contains(stem(name))).count()
    }

    /// The first of them in order of name.
    fn names(&self, most: usize) -> Vec<&OsString> {
        let mut names: Vec<_> = self.0.iter().collect();
        if most < names.len() {
            names.select_nth_unstable(most);
            names.truncate(most);
        }
        names.sort_unstable();
        names
    }
}

fn stem(name: &OsString) -> &[u8] {
    let name = name.as_encoded_bytes();
    &name[..name.iter().rposition(|&byte| byte == b'.').unwrap_or(name.len())]
}

/// Nearly all are ASCII, which needs no call to the file system's codec.
struct FileName(OsString);

impl FromPyObject<'_, '_> for FileName {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match name.extract::<&str>() {
            Ok(text) if text.is_ascii() => Ok(Self(text.into())),
            _ => name.extract().map(Self),
        }
    }
}

type Settings = (Option<Vec<(i64, String)>>, Vec<(String, String)>);

/// The names of the classes, and the other keys with their texts.
#[pyfunction]
fn yaml_settings(text: &[u8]) -> PyResult<Settings> {
    let settings = yaml::settings(text)
        .map_err(|fault| pyo3::exceptions::PyValueError::new_err(fault.to_string()))?;
    Ok((settings.names, settings.texts))
}

/// The plain files, whatever else needs a closer look, and the media.
#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn list_folder(
    py: Python<'_>,
    path: PathBuf,
    media_extensions: Vec<String>,
) -> PyResult<(Vec<OsString>, Vec<OsString>, Media)> {
    let listed = py.detach(|| listing::list(&path, &media_extensions));
    let listed = listed
        .map_err(|error| pyo3::exceptions::PyOSError::new_err(Fault::from(error).to_string()))?;
    Ok((listed.files, listed.others, Media(listed.media)))
}

/// Some fields of `lrid._files.finding.Entry`.
#[derive(FromPyObject)]
struct Unusual {
    is_stream: bool,
    target: Option<Column>,
    may_lack_target: bool,
    layout: Option<String>,
    members: Vec<FileName>,
    codes: Option<Vec<i64>>,
    size: u64,
    folders: Vec<(String, Option<Vec<u8>>)>,
}

#[pyclass(frozen, module = "lrid._core")]
struct Scan(files::Scan);

#[pymethods]
#[allow(clippy::needless_pass_by_value)]
impl Scan {
    /// `unusual` speaks of some paths, by their positions.
    #[new]
    fn new(
        paths: Vec<PathBuf>,
        reading: Reading,
        mut unusual: HashMap<usize, Unusual>,
        keeping: &str,
    ) -> PyResult<Self> {
        let input = |(at, path)| match unusual.remove(&at) {
            None => Input { path, is_file: true, ..Input::default() },
            Some(own) => {
                let Unusual { target, may_lack_target, folders, codes, size, .. } = own;
                let members =
                    own.members.into_iter().map(|name| lrid_store::from_os(name.0)).collect();
                let annotated =
                    own.layout.map(|layout| Arc::new(Annotated { layout, members, codes, size }));
                Input {
                    path,
                    is_file: !own.is_stream,
                    target: target.map(Into::into),
                    may_lack_target,
                    annotated,
                    folders,
                }
            }
        };
        let inputs = paths.into_iter().enumerate().map(input).collect();
        let keeping = match keeping {
            "merged" => Keeping::Merged,
            "apart" => Keeping::Apart,
            _ => Keeping::BySplit,
        };
        Ok(Self(files::Scan::new(inputs, reading.request(Purpose::Labels), keeping, isa()?)))
    }

    fn unfinished(&self) -> Vec<usize> {
        self.0.unfinished()
    }

    fn is_done(&self) -> bool {
        self.0.is_done()
    }

    fn next_counted(
        &self,
        py: Python<'_>,
        threads: usize,
        sift: Py<PyAny>,
        advance: Option<Py<PyAny>>,
    ) -> PyResult<Counted> {
        let (tally, outcomes) = self.next(py, threads, &sift, advance.as_ref())?;
        let counted = py.detach(|| counted::Counted::new(tally, outcomes, self.0.ignores_case()));
        Ok(Counted(counted, Vec::new()))
    }

    /// For each file, the fields of `lrid._files.reading.Read`.
    fn next_reads<'py>(
        &self,
        py: Python<'py>,
        threads: usize,
        sift: Py<PyAny>,
        advance: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let read = |counted::Outcome { input, member, about }| {
            let (nth, name) = member.map_or((0, None), |(nth, name)| (nth, Some(name)));
            let fault = about.as_ref().err().map(|fault| (fault.to_string(), kind_of(fault)));
            let About { target, notes, record, columns, .. } = about.unwrap_or_default();
            let notes = PyTuple::new(py, notes.iter().map(ToString::to_string))?;
            let (error, kind) = fault.unzip();
            (input, nth, name, target, notes, columns, record, error, kind).into_pyobject(py)
        };
        self.next(py, threads, &sift, advance.as_ref())?.1.into_iter().map(read).collect()
    }
}

fn kind_of(fault: &Fault) -> &'static str {
    match fault {
        _ if fault.is_not_data() => "not data",
        _ if fault.is_empty_file() => "empty",
        _ if fault.lacks_column() => "no column",
        _ => "other",
    }
}

impl Scan {
    fn next(
        &self,
        py: Python<'_>,
        threads: usize,
        sift: &Py<PyAny>,
        advance: Option<&Py<PyAny>>,
    ) -> PyResult<(Tally, Vec<counted::Outcome>)> {
        // Ctrl-C may be raised inside a callback, and must not be lost there.
        let raised = OnceLock::new();
        let keep = |error| drop(raised.set(error));
        let progress = |bytes: u64| {
            let call =
                |advance: &Py<PyAny>| Python::try_attach(|py| advance.call1(py, (bytes,)).err());
            advance.and_then(call).flatten().map(keep);
            raised.get().is_none()
        };
        let sift = |input, names: Vec<&str>| {
            let mut sifted = vec![None; names.len()];
            let call = |py: Python| {
                sift.call1(py, (input, names))?.extract::<Vec<(usize, Option<Column>)>>(py)
            };
            let chosen = Python::try_attach(call).and_then(|chosen| chosen.map_err(keep).ok());
            for (nth, target) in chosen.unwrap_or_default() {
                let target = target.map(Choice::from);
                sifted.get_mut(nth).into_iter().for_each(|slot| *slot = Some(target.clone()));
            }
            sifted
        };
        let counted = detached(py, |stop| self.0.next(threads, &sift, &progress, stop));
        raised.into_inner().map_or(counted, Err)
    }
}
