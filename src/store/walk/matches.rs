//! The paths that a pattern matches. `**` stands for any number of folders that are not hidden.
//!
//! A wildcard leads into an archive only where it is spelled as one, as in `*.zip/train.csv`.

use std::collections::BTreeMap;

use lrid_core::error::Result;

use super::descent::{Descent, Listings};
use super::{Expanded, Walker, broken, without_slash};
use crate::pattern::{WILDCARDS, fits};
use crate::problem::Problem;
use crate::stores::is_absent;
use crate::{Entry, Kind, archive};

struct Search<'a> {
    walker: Walker<'a>,
    listings: Listings,
    /// A folder that cannot be listed might have held a match, so it is one.
    found: BTreeMap<String, Kind>,
}

pub fn expand(walker: Walker, pattern: &str) -> Result<Expanded> {
    let plain = &pattern[..pattern.find(WILDCARDS).unwrap_or(0)];
    let root = &plain[..plain.rfind('/').map_or(0, |at| at + 1)];
    let mut names: Vec<_> = pattern[root.len()..].split('/').collect();
    // A folder that matches is walked anyway.
    while let [.., "**"] | [.., "**", ""] = names[..] {
        names.retain(|name| !name.is_empty());
        names.pop();
        names.push(if root.is_empty() && names.is_empty() { "*" } else { "" });
    }
    let mut search = Search { walker, listings: Listings::default(), found: BTreeMap::new() };
    let (last, mut folders) = (names.pop().unwrap_or_default(), vec![root.to_owned()]);
    for name in names {
        folders = match name {
            "**" => search.all_below(&folders)?,
            _ if !name.contains(WILDCARDS) => {
                folders.iter().map(|it| format!("{it}{name}/")).collect()
            }
            _ => {
                let leads_on = |kind: &Kind| {
                    *kind == Kind::Folder || (*kind == Kind::File && archive::has_suffix(name))
                };
                let matches = search.matches(&folders, name)?.into_iter();
                matches.filter(|(_, kind)| leads_on(kind)).map(|(path, _)| path + "/").collect()
            }
        };
    }
    let matches = search.matches(&folders, last)?;
    search.found.extend(matches);
    Ok(Expanded {
        root: root.to_owned(),
        is_pattern: true,
        tops: search.found.into_iter().collect(),
    })
}

impl Search<'_> {
    fn fail(found: &mut BTreeMap<String, Kind>, folder: &str, problem: &Problem) {
        found.insert(without_slash(folder).to_owned(), Kind::Broken(problem.to_string().into()));
    }

    fn all_below(&mut self, folders: &[String]) -> Result<Vec<String>> {
        let is_shown = |name: &str| !name.starts_with('.');
        let mut descent = Descent::new(self.walker, &is_shown, false);
        for (folder, _) in self.existing(folders, "")?.iter().filter(|it| it.1 == Kind::Folder) {
            descent.start_at(folder, false);
        }
        let mut listings = descent.run()?;
        let is_refused = |it: &_| matches!(it, Err(Problem::RepeatedByLinks));
        if listings.values().any(is_refused) {
            listings.retain(|_, listing| is_refused(listing));
        }
        // All that lies beyond a loop is matched by a shorter path.
        listings.retain(|_, listing| *listing != Err(Problem::LinkLoop));
        let mut below = Vec::new();
        for (folder, listing) in &listings {
            match listing {
                Ok(_) => below.push(folder.clone()),
                Err(problem) => Self::fail(&mut self.found, folder, problem),
            }
        }
        self.listings.extend(listings);
        Ok(below)
    }

    /// This name in each of the folders that has it.
    fn existing(&mut self, folders: &[String], name: &str) -> Result<Vec<(String, Kind)>> {
        let Walker { stores, threads, stop } = self.walker;
        let found = stores.map(folders, threads, stop, |folder| {
            let path = [folder, name].concat();
            match stores.stat(&path) {
                Err(error) if is_absent(&error) => None,
                Err(error) => Some((without_slash(&path).to_owned(), broken(&error))),
                Ok(meta) => Some((without_slash(&path).to_owned(), meta.kind)),
            }
        })?;
        let found: Vec<_> = found.into_iter().flatten().collect();
        self.found.extend(found.iter().filter(|it| matches!(it.1, Kind::Broken(_))).cloned());
        Ok(found)
    }

    fn matches(&mut self, folders: &[String], pattern: &str) -> Result<Vec<(String, Kind)>> {
        if !pattern.contains(WILDCARDS) {
            return self.existing(folders, pattern);
        }
        let Walker { stores, threads, stop } = self.walker;
        let new: Vec<_> = folders.iter().filter(|it| !self.listings.contains_key(*it)).collect();
        let listed = stores.map(&new, threads, stop, |folder| match stores.list(folder) {
            Err(error) if is_absent(&error) => Ok(Vec::new()),
            listed => listed.map_err(|error| Problem::of(&error)),
        })?;
        self.listings.extend(new.into_iter().cloned().zip(listed));
        let mut matches = Vec::new();
        for folder in folders {
            match &self.listings[folder] {
                Ok(entries) => {
                    let path =
                        |entry: &Entry| ([folder, &*entry.name].concat(), entry.kind.clone());
                    matches.extend(entries.iter().filter(|it| fits(pattern, &it.name)).map(path));
                }
                Err(problem) => Self::fail(&mut self.found, folder, problem),
            }
        }
        Ok(matches)
    }
}
