//! Reads bytes as the command line reads a file. Any fault is a fine outcome, and a panic is not.

use std::path::Path;
use std::sync::{Arc, Once};
use std::{env, fs, panic, process};

use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_read::fault::{Result, guarded};
use lrid_read::annotations::{self, Annotated, Opening};
use lrid_read::formats::{self, Context, Opened};
use lrid_read::request::{Choice, Purpose, Quoting, Request, Separator};
use lrid_read::source::Source;
use lrid_read::{Batch, Sink, Table, target};
use lrid_read::nested::yaml;

static HOOK: Once = Once::new();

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

/// The last byte of `data` chooses the flags, and its length one of the `names`.
pub fn read(names: &[&str], data: &[u8]) {
    HOOK.call_once(abort_on_own_panics);
    let Some((&flags, bytes)) = data.split_last() else {
        return;
    };
    let (stop, request) = (Stop::new(&|| false), request(flags));
    let path = Path::new(names[bytes.len() % names.len()]);
    let isa = Isa::available().last().expect("there is always the scalar one");
    let context = Context { path, request: &request, isa, stop: &stop };
    let source = || Source::of_bytes(bytes.to_vec(), &stop);
    if let Err(fault) = guarded("file's", || read_all(source()?, &context, true)) {
        assert!(!fault.to_string().is_empty());
    }
}

/// The readers of annotations take a path. The first byte of `data` tells which one it is for.
pub fn read_annotations(data: &[u8]) {
    HOOK.call_once(abort_on_own_panics);
    let layout = match data.first() {
        Some(b'{') => "coco",
        Some(b'<') => "voc",
        Some(0x89) => "masks",
        Some(b'0'..=b'9') => "yolo",
        _ => return drop(yaml::settings(data)),
    };
    let (folder, name) = (env::temp_dir(), format!("lrid-fuzz-{}", process::id()));
    let (file, stop) = (folder.join(&name), Stop::new(&|| false));
    fs::write(&file, data).expect("the temporary folder takes a file");
    let codes = data.len().is_multiple_of(2).then(|| vec![0, 1, 5]);
    let annotated = Annotated { layout: layout.into(), members: vec![name.into()], codes, size: 0 };
    let path = if matches!(layout, "voc" | "yolo") { &folder } else { &file };
    let opening = Opening {
        path,
        is_file: true,
        annotated: &Arc::new(annotated),
        encoding: None,
        stop: &stop,
    };
    if let Err(fault) = annotations::open(&opening).and_then(|it| read_rows(&it, &[0], &stop)) {
        assert!(!fault.to_string().is_empty());
    }
    fs::remove_file(file).expect("it was just written");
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

fn read_all(source: Source, context: &Context, may_unpack: bool) -> Result<()> {
    let mut table = match formats::open(source, context)? {
        Opened::Table(table) => table,
        Opened::Archive(members) => {
            let mut members = members.into_iter().filter(|_| may_unpack);
            return members.try_for_each(|it| read_all((it.open)(context.stop)?, context, false));
        }
    };
    let mut wanted = target::select(&mut table, context.request)?;
    if context.request.purpose != Purpose::Labels {
        wanted = (0..table.columns.own).collect();
    } else if !table.columns.label_columns.is_empty() {
        wanted.splice(..1, table.columns.label_columns.clone());
    }
    read_rows(&table, &wanted, context.stop)
}

fn read_rows(table: &Table, wanted: &[usize], stop: &Stop) -> Result<()> {
    let mut sink = Check { width: wanted.len() };
    while table.reader.read(wanted, &mut sink, stop)?.is_some() {}
    for note in table.notes.iter().chain(&table.reader.late_notes()) {
        assert!(!note.to_string().is_empty());
    }
    Ok(())
}

/// `guarded` makes a quiet fault of any panic. Only those of other crates may pass so here.
fn abort_on_own_panics() {
    // Its first call sets a hook, which would come before this one.
    drop(guarded("", || Ok(())));
    panic::set_hook(Box::new(|about| {
        if about.location().is_none_or(|place| !place.file().contains("/registry/src/")) {
            eprintln!("{about}");
            process::abort();
        }
    }));
}
