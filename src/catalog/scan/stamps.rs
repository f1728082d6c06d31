//! How a cache knows a job, and whether its files have changed.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lrid_read::formats::companions;
use lrid_store::paths::scheme;
use lrid_store::{Meta, Stores, from_os, to_os};

use super::bytes::Writer;
use super::job::Job;

/// A file's times move in ticks, and a second write within one would leave them as they were.
const TICK: Duration = Duration::from_millis(20);
/// The tick of a drive that keeps whole seconds, as FAT does.
const COARSE_TICK: Duration = Duration::from_secs(2);

pub struct Stamp {
    /// The version of each file that the job would open.
    pub versions: Vec<u8>,
    /// From then on, any write to those files changes their versions, so they may be read.
    pub settled: SystemTime,
    /// As [`Job::size`].
    pub size: u64,
}

impl Job {
    /// A bundle that gains a file keeps its key, and so takes the place of what it was.
    pub fn key(&self) -> Vec<u8> {
        let local = scheme(&self.path).is_none().then(|| Path::new(".").join(to_os(&self.path)));
        let absolute = local.and_then(|path| std::path::absolute(path).ok()).map(from_os);
        self.written(
            absolute.as_ref().unwrap_or(&self.path),
            self.members().get(..1).unwrap_or_default(),
        )
    }

    /// `None` where nothing would show a change.
    pub fn stamp(&self, stores: &Stores) -> Option<Stamp> {
        let (mut out, mut settled) = (Writer::default(), UNIX_EPOCH);
        let mut add = |name: &str, meta: Meta| {
            out.bytes(name);
            out.bytes(&meta.version);
            settled = settled.max(settling_time(&meta.changed));
            (!meta.version.is_empty()).then_some(())
        };
        if self.is_stream {
            return None;
        }
        let own = self.members().is_empty().then(|| stores.stat(&self.path)).transpose().ok()?;
        let size = own.as_ref().map_or_else(|| self.size(stores).ok(), |meta| Some(meta.size))?;
        own.into_iter().try_for_each(|meta| add("", meta))?;
        for name in self.members() {
            add(name, stores.stat(&[&*self.path, name].concat()).ok()?)?;
        }
        for (nth, path) in companions(&self.path).iter().enumerate() {
            match stores.stat(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                meta => add(&nth.to_string(), meta.ok()?)?,
            }
        }
        Some(Stamp { versions: out.0, settled, size })
    }

    /// The bytes that it counts for in the progress of a run.
    pub fn size(&self, stores: &Stores) -> io::Result<u64> {
        match &self.annotated {
            Some(bundle) if !bundle.members.is_empty() => Ok(bundle.size),
            _ => Ok(stores.stat(&self.path)?.size),
        }
    }
}

fn settling_time(times: &[SystemTime]) -> SystemTime {
    let is_fine =
        |time: &SystemTime| time.duration_since(UNIX_EPOCH).is_ok_and(|it| it.subsec_nanos() > 0);
    let (tick, now) =
        (if times.iter().any(is_fine) { TICK } else { COARSE_TICK }, SystemTime::now());
    // A time far ahead was set by hand, and no write will repeat it.
    let near = times.iter().filter(|time| **time < now + tick);
    near.max().map_or(UNIX_EPOCH, |time| *time + tick)
}
