//! Gives bytes to the readers, and checks what the real sinks rely on. The tests of the readers run
//! these too.

use std::sync::Arc;

use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_read::annotations::{self, Annotated, Opening, documents, siblings};
use lrid_read::fault::Result;
use lrid_read::formats::{self, Context};
use lrid_read::nested::{card, yaml};
use lrid_read::request::{Choice, Purpose, Quoting, Request, Separator};
use lrid_read::source::Source;
use lrid_read::{Batch, Sink, Table, target};
use lrid_store::Stores;

/// Checks the shape of each batch, which the real sinks rely on.
struct Check {
    width: usize,
}

impl Sink for Check {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        match batch {
            Batch::Text { cells, rows, line } => {
                assert_eq!(cells.len(), rows * self.width);
                assert!(*rows == 0 || line(rows - 1) > 0);
            }
            Batch::Arrow { arrays, .. } => assert_eq!(arrays.len(), self.width),
        }
        Ok(())
    }
}

fn worded(outcome: Result<()>) {
    if let Err(fault) = outcome {
        assert!(!fault.to_string().is_empty());
    }
}

/// The last byte of `data` chooses the flags, and its length one of the `names`.
pub fn file(names: &[&str], data: &[u8]) {
    if let Some((&flags, bytes)) = data.split_last() {
        worded(read_file(names[bytes.len() % names.len()], bytes, &request(flags)));
    }
}

/// The first line of `data` is a path, and the rest is JSON or XML.
pub fn path(data: &[u8]) {
    let (path, text) = data.split_at(data.iter().position(|it| *it == b'\n').unwrap_or(0));
    let target = Some(Choice::Name(String::from_utf8_lossy(path).into_owned()));
    worded(read_file("a.xml", text, &Request { target, ..Request::default() }));
}

/// The first byte of `data` tells which kind of annotations it is taken for.
pub fn annotations(data: &[u8]) {
    match data.first() {
        Some(b'{') => read_annotations("coco", data),
        Some(b'<') => read_annotations("voc", data),
        Some(0x89) => read_annotations("masks", data),
        Some(b'0'..=b'9') => read_annotations("yolo", data),
        Some(b'-') => drop(card::front_matter(data).and_then(|text| card::Card::parse(&text))),
        _ => drop(yaml::settings(data)),
    }
}

/// Takes `data` for one of many files, under each extension.
pub fn siblings(data: &[u8]) {
    let heads = [data.to_vec(), data.to_vec()];
    for extension in siblings::EXTENSIONS {
        if let Some(shape) = siblings::shape_of(extension, &heads, &Stop::new(&|| false)) {
            let with_path = shape.path.map(|path| documents::format_name(shape.format, &path));
            read_annotations(with_path.as_deref().unwrap_or(shape.format), data);
        }
    }
}

/// A line feed, with which most seeds end, asks for nothing.
fn request(flags: u8) -> Request {
    let (flags, plain) = (flags ^ b'\n', Request::default());
    let purposes = [Purpose::Labels, Purpose::Labels, Purpose::Features, Purpose::Vectors];
    let request = match flags >> 2 & 15 {
        1 => Request { target: Some(Choice::Position(0)), ..plain },
        2 => Request { target: Some(Choice::Name("meta.label".into())), ..plain },
        3 => Request { by: vec![Choice::Position(1)], ..plain },
        4 => Request { header: Some(true), ..plain },
        5 => Request { header: Some(false), ..plain },
        6 => Request { separator: Some(Separator::Spaces), ..plain },
        7 => Request { separator: Some(Separator::Byte(b'\t')), ..plain },
        8 => Request { quoting: Some(Quoting::Backslash), ..plain },
        9 => Request { quoting: Some(Quoting::None), ..plain },
        10 => Request { quoting: Some(Quoting::Double), ..plain },
        11 => Request { label_columns: vec![Choice::Name("0:1".into())], ..plain },
        12 => Request { label_separator: Some(b';'), ..plain },
        _ => plain,
    };
    Request { purpose: purposes[usize::from(flags & 3)], ..request }
}

fn read_annotations(layout: &str, data: &[u8]) {
    let (stores, stop) = (&Stores::in_memory([("d/a", data)]), &Stop::new(&|| false));
    let codes = data.len().is_multiple_of(2).then(|| vec![0, 1, 5]);
    let annotated = Annotated { layout: layout.into(), members: vec!["a".into()], codes, size: 0 };
    let path = if annotations::is_bundled(layout) { "d/" } else { "d/a" };
    let (annotated, request) = (&Arc::new(annotated), &Request::default());
    let opening = Opening { stores, path, is_file: true, annotated, request, stop };
    worded(annotations::open(&opening).and_then(|table| read_rows(&table, &[0], stop)));
}

fn read_file(path: &str, bytes: &[u8], request: &Request) -> Result<()> {
    let (stores, stop) = (&Stores::in_memory([(path, bytes)]), &Stop::new(&|| false));
    let isa = Isa::available().last().expect("there is always the scalar one");
    let source = Source::open(stores, path, true, stop)?;
    let mut table = formats::open(source, &Context { stores, path, request, isa, stop })?;
    let mut wanted = target::select(&mut table, request)?;
    if request.purpose != Purpose::Labels {
        wanted = (0..table.columns.own).collect();
    } else if !table.columns.label_columns.is_empty() {
        wanted.splice(..1, table.columns.label_columns.clone());
    } else {
        wanted.extend(table.columns.weights);
    }
    read_rows(&table, &wanted, stop)
}

fn read_rows(table: &Table, wanted: &[usize], stop: &Stop) -> Result<()> {
    let mut sink = Check { width: wanted.len() };
    while table.reader.read(wanted, &mut sink, stop)?.is_some() {}
    for note in table.notes.iter().chain(&table.reader.late_notes()) {
        assert!(!note.to_string().is_empty());
    }
    Ok(())
}

/// Lists an archive, and reads each of its members. The last byte of `data` is left out.
pub fn archive(data: &[u8]) {
    let stores = Stores::in_memory([("a.tar", &data[..data.len().saturating_sub(1)])]);
    let tree = lrid_store::walk(&stores, &["a.tar".into()], &|_| true, 1, &Stop::new(&|| false));
    let tree = tree.expect("nothing stops it");
    for path in (0..tree.files.len()).map(|file| tree.path(file)) {
        if let (Ok(bytes), Ok(meta)) = (stores.head(&path, 1 << 20), stores.stat(&path)) {
            assert_eq!(bytes.len() as u64, meta.size.min(1 << 20));
        }
    }
}
