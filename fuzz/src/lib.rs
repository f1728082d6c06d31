//! Reads bytes as the command line reads a file. Any fault is a fine outcome, and a panic is not.

use std::path::Path;
use std::sync::Once;
use std::{panic, process};

use lrid::isa::Isa;
use lrid::parallel::Stop;
use lrid::read::fault::{Result, guarded};
use lrid::read::formats::{self, Context, Opened};
use lrid::read::request::{Choice, Purpose, Quoting, Request, Separator};
use lrid::read::source::Source;
use lrid::read::{Batch, Sink, target};

/// Checks the shape of each batch, which the real sinks rely on.
struct Check {
    width: usize,
}

impl Sink for Check {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        match batch {
            Batch::Text { cells, rows, line } => {
                assert_eq!(cells.len(), rows * self.width);
                assert!(line(rows - 1) > 0);
            }
            Batch::Arrow { arrays, .. } => assert_eq!(arrays.len(), self.width),
        }
        Ok(())
    }
}

/// The last byte of `data` chooses the flags, and its length one of the `names`.
pub fn read(names: &[&str], data: &[u8]) {
    static HOOK: Once = Once::new();
    HOOK.call_once(abort_on_own_panics);
    let Some((&flags, bytes)) = data.split_last() else {
        return;
    };
    let (stop, request) = (Stop::new(&|| false), request(flags));
    let path = Path::new(names[bytes.len() % names.len()]);
    let isa = Isa::available().last().expect("there is always the scalar one");
    let context = Context { path, request: &request, isa, stop: &stop };
    let source = Source::of_bytes(bytes.to_vec(), &stop);
    if let Err(fault) = source.and_then(|source| read_all(source, &context, true)) {
        assert!(!fault.to_string().is_empty());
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
    }
    let mut sink = Check { width: wanted.len() };
    while table.reader.read(&wanted, &mut sink, context.stop)?.is_some() {}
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
