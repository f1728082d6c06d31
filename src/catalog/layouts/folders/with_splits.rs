//! Class folders that lie in folders of splits, as `train/cat` and `test/cat`.

use foldhash::{HashMap, HashSet};
use lrid_read::splits::{TRAIN, split_in, split_named};
use lrid_read::text::shown;
use lrid_store::tree::FolderId;

use super::{CONTAINER, Found, NO_CLASS, Search, UNLABELLED, classes_of, labelled};
use crate::finder::{TWICE, dataset_name};

impl Search<'_, '_> {
    /// The data sets whose splits are the folders in this one. What is left of their names once the
    /// split word is gone tells them apart.
    pub(super) fn with_splits(&mut self, folder: FolderId) -> Vec<Found> {
        let (mut all, mut positions) = (Vec::<(String, Found)>::new(), HashMap::default());
        let negated = self.negated(folder);
        for child in self.children(folder) {
            let name = self.name(child);
            let Some(word) =
                split_in(name).filter(|_| !negated.contains(&name.to_ascii_lowercase()))
            else {
                continue;
            };
            if self.census.total(child) == 0 && !self.awaits_samples(child, word.split) {
                continue;
            }
            let rest =
                [word.before, word.after].concat().trim_matches(['-', '_', '.', ' ']).to_owned();
            let at = *positions.entry(rest.clone()).or_insert(all.len());
            if at == all.len() {
                all.push((rest, self.found(folder)));
            }
            self.add_split(&mut all[at].1, word.split, child);
        }
        // One folder that happens to have such a word in its name is no split.
        all.retain(|(rest, found)| {
            (!classes_of(&found.dataset).is_empty()
                || found.tops.iter().any(|&it| self.is_unfilled(it)))
                && (rest.is_empty() || found.dataset.splits().len() > 1)
        });
        let are_several = all.len() > 1;
        if let Some((_, first)) = all.first_mut() {
            self.add_other_splits(first, folder);
        }
        let path = &self.finder.tree.folders[folder].path;
        let named = |(rest, mut found): (String, Found)| {
            found.dataset.name = dataset_name(path, if are_several { &rest } else { "" });
            found
        };
        all.into_iter().map(named).collect()
    }

    /// A split has a row even if nothing, or nothing known, was put into its class folders.
    fn awaits_samples(&self, top: FolderId, split: &str) -> bool {
        !self.finder.annotated.contains(&top)
            && self.children(top).next().is_some()
            && (split == TRAIN || self.census.is_empty(self.finder, top))
    }

    /// Whether this is a training split with several class folders, and no file in any of them.
    pub(super) fn is_unfilled(&self, top: FolderId) -> bool {
        let is_class = |name: &str| !CONTAINER.matches(name) && !NO_CLASS.matches(name);
        split_named(self.name(top)) == Some(TRAIN)
            && self.census.is_empty(self.finder, top)
            && self.children(top).filter(|&child| is_class(self.name(child))).count() > 1
    }

    /// All below a class's folder is of that class, as torchvision has it.
    fn add_split(&self, found: &mut Found, split: &str, top: FolderId) {
        let (split, mut parent) = (Some(split.to_owned()), top);
        let mut classes = self.filled(top);
        while let [only] = classes[..]
            && (CONTAINER.matches(self.name(only))
                || split_in(self.name(only)).is_some_and(|it| Some(it.split) == split.as_deref()))
        {
            (parent, classes) = (only, self.filled(only));
        }
        let is_sure = |name: &&str| !CONTAINER.matches(name) && !NO_CLASS.matches(name);
        let sure = classes.iter().map(|&class| self.name(class)).filter(is_sure).count();
        // A lone folder in which the pictures are few among tables holds figures.
        let are_figures = matches!(classes[..], [only] if self.census.sure_total(only) == 0);
        if (sure == 0 && !self.takes_any_name) || are_figures || self.are_views(&classes) {
            classes.clear();
        }
        // Among other classes, `unknown` or `photos` is one too.
        let odd = if sure > 1 || self.takes_any_name { &UNLABELLED } else { &CONTAINER };
        for class in classes.extract_if(.., |class| odd.matches(self.name(*class))) {
            let note =
                format!("the files in {} were taken to have no label", shown(self.name(class)));
            if !found.dataset.notes.contains(&note) {
                found.dataset.notes.push(note);
            }
        }
        let samples = |top| self.census.samples_below(self.finder, top);
        let parts =
            classes.iter().map(|&it| labelled(split.clone(), Some(self.name(it)), samples(it)));
        found.dataset.parts.extend(parts);
        let rest = self.census.samples_beside(self.finder, top, &classes);
        if !rest.is_empty() || classes.is_empty() {
            found.dataset.parts.push(labelled(split.clone(), None, rest));
        }
        if !classes.is_empty() || self.census.total(top) == 0 {
            found.parents.push((split, parent));
        }
        found.tops.push(top);
    }

    /// A folder beside the splits is one too if it has their classes, and is not their sum.
    fn add_other_splits(&mut self, found: &mut Found, folder: FolderId) {
        let classes: HashSet<String> =
            classes_of(&found.dataset).into_iter().map(Into::into).collect();
        let total: usize = found.dataset.parts.iter().map(|part| part.files().len()).sum();
        for child in self.filled(folder) {
            let own = self.filled(child);
            let has_classes =
                !own.is_empty() && own.iter().all(|&it| classes.contains(self.name(it)));
            if !has_classes || split_in(self.name(child)).is_some() {
                continue;
            }
            if self.census.total(child) == total {
                for file in self.census.samples_below(self.finder, child) {
                    self.finder.skip(file, TWICE);
                }
                found.tops.push(child);
            } else {
                self.add_split(found, self.name(child), child);
            }
        }
    }
}
