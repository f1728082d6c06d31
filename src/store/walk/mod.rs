//! Finds all that lies under some paths. Folders are listed level by level, many at a time.

mod assemble;
mod descent;
mod matches;

use lrid_core::error::{Error, Result};
use lrid_core::parallel::Stop;

use self::descent::Descent;
use crate::paths::{STDIN, as_folder, tidied};
use crate::pattern::WILDCARDS;
use crate::problem::{Problem, not_found};
use crate::remote::Remote;
use crate::tree::{FileType, Folder, Tree};
use crate::waiting::within;
use crate::{Kind, Stores, archive};

/// What every step of a walk needs.
#[derive(Clone, Copy)]
struct Walker<'a> {
    stores: &'a Stores,
    threads: usize,
    stop: &'a Stop<'a>,
}

/// A path or pattern that was given, and the files and folders that it stands for.
struct Expanded {
    root: String,
    is_pattern: bool,
    /// In order of path. No path ends in `/`, but for that of a root folder.
    tops: Vec<(String, Kind)>,
}

/// `enters` says, by its name, whether a folder that was found is walked.
///
/// The same `stores` must then read the files, since they keep what was seen of a pipe.
pub fn walk(
    stores: &Stores,
    given: &[String],
    enters: &(dyn Fn(&str) -> bool + Sync),
    threads: usize,
    stop: &Stop,
) -> Result<Tree> {
    if given.iter().filter(|path| *path == STDIN).count() > 1 {
        return Err(Error::shape("standard input can be read only once: give - once"));
    }
    let walker = Walker { stores, threads, stop };
    let paths: Vec<_> = given.iter().map(|path| tidied(path)).collect();
    let kinds = stores.map(&paths, threads, stop, |path| named_kind(stores, path))?;
    // One writer may fill several pipes in turn, so that a look into each would wait for ever.
    let may_peek = kinds.iter().filter(|kind| **kind == Some(Kind::Stream)).count() == 1;
    let expand = |(path, kind): (&String, Option<Kind>)| {
        let kind = match kind {
            None => return matches::expand(walker, path),
            Some(Kind::Stream) if may_peek => {
                as_archive(within(stop, || stores.pipes_archive(path)), Kind::Stream)
            }
            Some(kind) => kind,
        };
        let root = if kind == Kind::Folder { as_folder(path) } else { path.clone() };
        Ok(Expanded { root, is_pattern: false, tops: vec![(without_slash(path).to_owned(), kind)] })
    };
    let expanded = paths.iter().zip(kinds).map(expand).collect::<Result<Vec<_>>>()?;

    let mut descent = Descent::new(walker, enters, true);
    for Expanded { tops, is_pattern, .. } in &expanded {
        let is_wanted = |path: &str| !is_pattern || enters(crate::tree::parent_and_name(path).1);
        // Where a pattern matches nothing else, such folders are what was meant.
        let takes_all = !tops.iter().any(|(path, _)| is_wanted(path));
        for (path, kind) in tops {
            let is_archive = *is_pattern && *kind == Kind::File && archive::has_suffix(path);
            if (*kind == Kind::Folder || is_archive) && (takes_all || is_wanted(path)) {
                descent.start_at(path, is_archive);
            }
        }
    }
    let listings = descent.run()?;
    let tree = assemble::tree(given, expanded, listings, stop)?;
    if let Some(remote) = stores.remote() {
        remote.requests.client.found(within(stop, || new_size(stores, remote, &tree)));
    }
    Ok(tree)
}

/// That of the remote files and archives that no earlier walk has found. It takes no request.
fn new_size(stores: &Stores, remote: &Remote, tree: &Tree) -> u64 {
    let is_in_archive = |path: &str| !matches!(stores.route(path), Ok((None, _)));
    let size = |path: &str| remote.size_once(path);
    let own_size = |folder: &Folder| match folder.path.trim_end_matches('/') {
        path if is_in_archive(path) => 0,
        path if is_in_archive(&folder.path) => size(path),
        _ => {
            let files = folder.files.clone().filter(|it| tree.files[*it].kind == FileType::Regular);
            files.map(|file| size(&tree.path(file))).sum()
        }
    };
    tree.folders.iter().filter(|folder| stores.is_remote(&folder.path)).map(own_size).sum()
}

fn without_slash(path: &str) -> &str {
    path.strip_suffix('/').filter(|bare| !bare.is_empty() && !bare.ends_with('/')).unwrap_or(path)
}

fn broken(error: &std::io::Error) -> Kind {
    Kind::Broken(Problem::of(error).to_string().into())
}

fn as_archive(is_archive: std::io::Result<bool>, otherwise: Kind) -> Kind {
    is_archive.map_or_else(|error| broken(&error), |is| if is { Kind::Folder } else { otherwise })
}

/// `None` for a pattern. A file may well have a wildcard in its name.
fn named_kind(stores: &Stores, path: &str) -> Option<Kind> {
    let meta = if path.is_empty() { Err(not_found()) } else { stores.stat(path) };
    match meta.map(|meta| meta.kind) {
        Ok(Kind::File) => Some(as_archive(stores.holds_archive(path), Kind::File)),
        Ok(kind) => Some(kind),
        Err(_) if path.contains(WILDCARDS) => None,
        Err(error) => Some(broken(&error)),
    }
}
