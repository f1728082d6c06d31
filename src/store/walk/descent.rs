//! Lists some folders and all below them. Links are followed, and only a loop is cut.

use std::io;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;

use super::Walker;
use crate::limits::{MAX_REPEATED_FILES, MAX_REPEATED_FOLDERS};
use crate::paths::as_folder;
use crate::problem::Problem;
use crate::{Entry, Kind, archive};

/// The limits on links are checked between so many folders.
const FOLDERS_AT_ONCE: usize = 4096;

/// By the path of each folder or archive that was entered.
pub type Listings = HashMap<String, std::result::Result<Vec<Entry>, Problem>>;

struct Task {
    path: String,
    /// Whether it is a file with the name of an archive.
    is_archive: bool,
    /// Positions among the tasks.
    parent: Option<usize>,
    top: usize,
    /// What all the paths of the folder share, once it is listed.
    identity: Vec<u8>,
}

pub struct Descent<'a> {
    walker: Walker<'a>,
    enters: &'a (dyn Fn(&str) -> bool + Sync),
    enters_archives: bool,
    tasks: Vec<Task>,
    queued: HashSet<String>,
}

impl<'a> Descent<'a> {
    pub fn new(
        walker: Walker<'a>,
        enters: &'a (dyn Fn(&str) -> bool + Sync),
        enters_archives: bool,
    ) -> Self {
        Self { walker, enters, enters_archives, tasks: Vec::new(), queued: HashSet::default() }
    }

    pub fn start_at(&mut self, path: &str, is_archive: bool) {
        self.queue(as_folder(path), is_archive, None);
    }

    fn queue(&mut self, path: String, is_archive: bool, parent: Option<usize>) {
        if self.queued.insert(path.clone()) {
            let top = parent.map_or(self.tasks.len(), |parent| self.tasks[parent].top);
            self.tasks.push(Task { path, is_archive, parent, top, identity: Vec::new() });
        }
    }

    /// The identity and the entries of a folder. `None` for a file that is no archive after all.
    fn list(&self, task: &Task) -> io::Result<Option<(Vec<u8>, Vec<Entry>)>> {
        let stores = self.walker.stores;
        if task.is_archive && stores.archive(task.path.trim_end_matches('/'))?.is_none() {
            return Ok(None);
        }
        let identity = stores.stat(&task.path)?.version;
        let mut above = std::iter::successors(task.parent, |at| self.tasks[*at].parent);
        if above.any(|at| self.tasks[at].identity == identity) {
            return Err(Problem::LinkLoop.into());
        }
        Ok(Some((identity, stores.list(&task.path)?)))
    }

    pub fn run(mut self) -> Result<Listings> {
        let Walker { stores, threads, stop } = self.walker;
        let (mut listings, mut done) = (Listings::default(), 0);
        let (mut seen, mut repeated) =
            (HashSet::default(), HashMap::<usize, [usize; 2]>::default());
        let is_over = |[folders, files]: &[usize; 2]| {
            *folders > MAX_REPEATED_FOLDERS || *files > MAX_REPEATED_FILES
        };
        while done < self.tasks.len() {
            let batch = done..self.tasks.len().min(done + FOLDERS_AT_ONCE);
            done = batch.end;
            let is_wanted = |at: &usize| !repeated.get(&self.tasks[*at].top).is_some_and(is_over);
            let batch: Vec<_> = batch.filter(is_wanted).collect();
            let listed = stores.map(&batch, threads, stop, |at| self.list(&self.tasks[*at]))?;
            for (at, listed) in batch.into_iter().zip(listed) {
                let (path, top) = (self.tasks[at].path.clone(), self.tasks[at].top);
                let Some(listed) = listed.transpose() else {
                    continue;
                };
                let entries = listed.map(|(identity, entries)| {
                    if !seen.insert((top, identity.clone())) {
                        let [folders, files] = repeated.entry(top).or_default();
                        (*folders, *files) = (*folders + 1, *files + entries.len());
                    }
                    self.tasks[at].identity = identity;
                    self.queue_inner(at, &entries);
                    entries
                });
                listings.insert(path, entries.map_err(|error| Problem::of(&error)));
            }
        }
        for (top, _) in repeated.into_iter().filter(|(_, counts)| is_over(counts)) {
            listings.insert(self.tasks[top].path.clone(), Err(Problem::RepeatedByLinks));
        }
        Ok(listings)
    }

    fn queue_inner(&mut self, parent: usize, entries: &[Entry]) {
        for Entry { name, kind } in entries {
            let is_archive =
                self.enters_archives && *kind == Kind::File && archive::has_suffix(name);
            if (*kind == Kind::Folder || is_archive) && (self.enters)(name) {
                let path = format!("{}{name}/", self.tasks[parent].path);
                self.queue(path, is_archive, Some(parent));
            }
        }
    }
}
