//! The files of this machine.

use std::borrow::Cow;
use std::fs::{self, File, FileType, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::problem::{Problem, is_folder};
use crate::stored::Stored;
use crate::{Content, Entry, Kind, Meta, Opened, Store, from_os, to_os};

#[derive(Default)]
pub struct Local {
    /// Where relative paths start, if not in the current folder.
    pub base: Option<PathBuf>,
}

impl Local {
    pub fn located<'a>(&self, path: &'a str) -> Cow<'a, Path> {
        let path = to_os(if path.is_empty() { "." } else { path });
        self.base.as_ref().map(|base| base.join(&path).into()).unwrap_or(path)
    }
}

fn kind_of(kind: FileType) -> Kind {
    match kind {
        _ if kind.is_file() => Kind::File,
        _ if kind.is_dir() => Kind::Folder,
        _ => Kind::Stream,
    }
}

impl Store for Local {
    /// A small file is counted in a few times the cost of a `stat`, so only links get one.
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let entry = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let kind = match entry.file_type() {
                Ok(kind) if !kind.is_symlink() => kind_of(kind),
                _ => match fs::metadata(entry.path()) {
                    Ok(about) => kind_of(about.file_type()),
                    Err(error) => Kind::Broken(Problem::of(&error).to_string().into()),
                },
            };
            Ok(Entry { name: from_os(entry.file_name()).as_str().into(), kind })
        };
        self.located(folder).read_dir()?.map(entry).collect()
    }

    fn stat(&self, path: &str) -> io::Result<Meta> {
        let located = self.located(path);
        let about = fs::metadata(&located)?;
        let (device, inode, change_time) = identity(&about);
        let mut meta = Meta { kind: kind_of(about.file_type()), ..Meta::default() };
        match meta.kind {
            // Some drives give every folder the inode 0.
            Kind::Folder if inode == 0 => {
                meta.version = fs::canonicalize(located)?.into_os_string().into_encoded_bytes();
            }
            Kind::Folder => meta.version = [device, inode].map(u64::to_le_bytes).concat(),
            // These names mean another file in another process.
            Kind::File if path.starts_with("/dev/fd/") || path == "/dev/stdin" => {
                meta.kind = Kind::Stream;
            }
            Kind::File => {
                meta.size = about.len();
                meta.changed = about.modified().into_iter().chain(change_time).collect();
                // The inode tells apart two files of one size and time whose folders were swapped.
                let numbers = [meta.size, inode].into_iter().chain(meta.changed.iter().map(nanos));
                meta.version = numbers.flat_map(u64::to_le_bytes).collect();
            }
            Kind::Stream | Kind::Broken(_) => {}
        }
        Ok(meta)
    }

    fn open(&self, path: &str) -> io::Result<Opened> {
        let file = File::open(self.located(path))?;
        let about = file.metadata()?;
        Ok(Opened::from(match kind_of(about.file_type()) {
            Kind::Folder => return Err(is_folder()),
            // A file that the system makes up as it is read claims to be empty.
            Kind::File if about.len() == 0 => Content::Stream(Box::new(file), None),
            Kind::File => Content::Stored(Stored::file(file, about.len())),
            Kind::Stream | Kind::Broken(_) => Content::Pipe(Box::new(file)),
        }))
    }
}

fn nanos(time: &SystemTime) -> u64 {
    match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as u64,
        Err(before) => (before.duration().as_nanos() as u64).wrapping_neg(),
    }
}

/// The device, the inode and the time of the last change.
#[cfg(unix)]
fn identity(about: &Metadata) -> (u64, u64, Option<SystemTime>) {
    use std::os::unix::fs::MetadataExt;
    let since = std::time::Duration::new(about.ctime().max(0) as u64, about.ctime_nsec() as u32);
    (about.dev(), about.ino(), UNIX_EPOCH.checked_add(since))
}

/// Windows has the time of creation in place of that of the last change, which it is not.
#[cfg(not(unix))]
fn identity(_: &Metadata) -> (u64, u64, Option<SystemTime>) {
    (0, 0, None)
}
