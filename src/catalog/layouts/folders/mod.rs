//! A folder for each class, of pictures, sound or video. No sample is opened.

mod census;
mod checks;
mod listed;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::splits::{TRAIN, split_in, split_named};
use lrid_read::text::shown;
use lrid_store::tree::{FileId, FolderId};

use self::census::Census;
use super::about_media;
use super::annotated::is_open;
use super::annotated::words::{Pattern, UNMASKED, sure_split, word_in};
use crate::dataset::{Content, Dataset, Part, Split};
use crate::finder::{Finder, TWICE, dataset_name};

static UNLABELLED: Pattern = Pattern::whole("unlabell?ed|unsup");
/// Folders that hold samples, and say nothing of their class.
static CONTAINER: Pattern = Pattern::whole(
    "(jpeg|raw_?)?(images?|imgs?|pictures?|pics|photos?|frames|audio|wavs?|sounds?|videos?|clips)\
     ([-_]?[0-9]+)?|data|files|unknown|unlabell?ed|unsup",
);
static NO_CLASS: Pattern = Pattern::whole(
    "docs?|figures?|figs?|plots?|assets|static|media|icons?|logos?|screenshots?|examples?|demo\
     |results?|outputs?|masks?|annotations?|labels?|resources?|res|runs|samples?\
     |logs|checkpoints?|weights",
);
/// Beside `invalid`, `valid` is a class.
const NEGATIONS: [&str; 6] = ["in", "not", "not_", "not-", "non_", "non-"];

/// With `is_named`, files of text count too, and at last folders of any name.
pub fn find(finder: &mut Finder, is_named: bool) -> Result<()> {
    // A user who names the layout overrules the tables.
    let descriptions = if is_named { Vec::new() } else { about_media::descriptions(finder)? };
    about_media::overrule_folders(finder, &descriptions);
    let census = Census::new(finder, is_named);
    let mut search = Search { finder, census, takes_any_name: false, roots: HashMap::default() };
    search.run()?;
    if is_named && search.roots.is_empty() {
        search.takes_any_name = true;
        search.run()?;
    }
    listed::apply(search.finder, &search.roots, &descriptions)?;
    about_media::hand_to_tables(search.finder, &descriptions)
}

struct Search<'a, 'b> {
    finder: &'a mut Finder<'b>,
    census: Census,
    /// Whether `photos` or `icons` is a sign of classes too.
    takes_any_name: bool,
    /// The folder of each data set that was found, with its position in the finder.
    roots: HashMap<FolderId, usize>,
}

/// A data set, and the folders that it would take.
struct Found {
    dataset: Dataset,
    tops: Vec<FolderId>,
    /// Each folder of classes, after its split.
    parents: Vec<(Split, FolderId)>,
}

impl<'b> Search<'_, 'b> {
    fn run(&mut self) -> Result<()> {
        let tree = self.finder.tree;
        for folder in 0..tree.folders.len() {
            let own = &tree.folders[folder];
            if own.folders.is_empty()
                || self.finder.annotated.contains(&folder)
                || !is_open(tree, folder)
            {
                continue;
            }
            self.finder.stop.check()?;
            if !self.children(folder).any(|it| self.census.total(it) > 0 || self.is_unfilled(it)) {
                continue;
            }
            let mut found = self.with_splits(folder);
            if found.is_empty() {
                found.extend(self.without_splits(folder));
            }
            for mut found in found {
                checks::check(self.finder, &self.census, &found.parents, &mut found.dataset);
                self.roots.entry(folder).or_insert(self.finder.datasets.len());
                self.finder.add(found.dataset);
                found.tops.into_iter().for_each(|top| self.census.take(self.finder, top));
            }
        }
        Ok(())
    }

    fn name(&self, folder: FolderId) -> &'b str {
        self.finder.tree.folders[folder].name()
    }

    fn children(&self, folder: FolderId) -> impl Iterator<Item = FolderId> + use<'b> {
        let tree = self.finder.tree;
        tree.folders[folder].folders.iter().copied().filter(|&it| tree.folders[it].is_walked)
    }

    /// The folders in this one that have samples.
    fn filled(&self, folder: FolderId) -> Vec<FolderId> {
        self.children(folder).filter(|&child| self.census.total(child) > 0).collect()
    }

    fn labelled(&self, split: &Split, label: Option<&str>, files: Vec<FileId>) -> Part {
        Part::new(split.clone(), Content::Labelled { label: label.map(str::to_owned), files })
    }

    fn found(&self, folder: FolderId) -> Found {
        let name = dataset_name(&self.finder.tree.folders[folder].path, "");
        Found { dataset: Dataset::new(name, "folders"), tops: Vec::new(), parents: Vec::new() }
    }

    /// The names, in lower case, of the folders that have their opposite beside them.
    fn negated(&self, folder: FolderId) -> HashSet<String> {
        let names = self.children(folder).map(|child| self.name(child).to_ascii_lowercase());
        names
            .flat_map(|name| NEGATIONS.map(|start| name.strip_prefix(start).map(str::to_owned)))
            .flatten()
            .collect()
    }

    /// The data sets whose splits are the folders in this one. What is left of their names once the
    /// split word is gone tells them apart.
    fn with_splits(&mut self, folder: FolderId) -> Vec<Found> {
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
    fn is_unfilled(&self, top: FolderId) -> bool {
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
        if (sure == 0 && !self.takes_any_name) || are_figures {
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
            classes.iter().map(|&it| self.labelled(&split, Some(self.name(it)), samples(it)));
        found.dataset.parts.extend(parts);
        let rest = self.census.samples_beside(self.finder, top, &classes);
        if !rest.is_empty() || classes.is_empty() {
            found.dataset.parts.push(self.labelled(&split, None, rest));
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

    fn without_splits(&self, folder: FolderId) -> Option<Found> {
        let (tree, filled) = (self.finder.tree, self.filled(folder));
        let children: Vec<_> = self.children(folder).collect();
        let has_faces = children.iter().any(|&child| UNMASKED.matches(self.name(child)));
        let negated = self.negated(folder);
        let classes =
            filled.iter().filter(|&&child| self.is_class(child, has_faces, &negated)).count();
        let is_empty = |child: &&FolderId| self.census.is_empty(self.finder, **child);
        let others = children.len() - children.iter().filter(is_empty).count();
        let sure = filled.iter().filter(|&&child| self.census.sure_total(child) > 0).count();
        if classes < 2 || 2 * classes <= sure || 2 * classes < others {
            return None;
        }
        // `cars-train` beside `cars-val` are splits with no classes.
        let words: Vec<_> = filled.iter().filter_map(|&child| word_in(self.name(child))).collect();
        if words.len() == filled.len() && words.iter().all(|word| word.pattern == words[0].pattern)
        {
            return None;
        }
        let split = split_named(self.name(folder)).map(str::to_owned);
        let mut found = self.found(folder);
        // Folders that were given one by one are classes only if they can be nothing else.
        if !tree.folders[folder].is_walked && split.is_none() && !self.census.with_text {
            if !children.iter().all(|&child| self.census.has_only_samples(self.finder, child)) {
                return None;
            }
            found
                .dataset
                .notes
                .push("the given folders were taken as the classes of one data set".into());
        }
        for class in filled {
            let inner = self.filled(class);
            let splits: Option<Vec<_>> =
                inner.iter().map(|&it| split_named(self.name(it))).collect();
            // Some collections have the splits inside the classes.
            let parts: Vec<_> = match splits.filter(|_| self.census.own(class) == 0) {
                Some(splits) => {
                    splits.into_iter().map(|it| Some(it.to_owned())).zip(inner).collect()
                }
                None => vec![(split.clone(), class)],
            };
            for (split, top) in parts {
                let samples = self.census.samples_below(self.finder, top);
                found.dataset.parts.push(self.labelled(&split, Some(self.name(class)), samples));
            }
            found.tops.push(class);
        }
        found.parents.push((split, folder));
        Some(found)
    }

    /// Whether its samples lie in it, or in folders that say nothing more of them.
    fn is_class(&self, folder: FolderId, has_faces: bool, negated: &HashSet<String>) -> bool {
        let (name, census) = (self.name(folder), &self.census);
        let lower = name.to_ascii_lowercase();
        let is_split = sure_split(name).is_some() && !negated.contains(&lower);
        let is_other = NO_CLASS.matches(name) && !(has_faces && lower.contains("mask"));
        if is_split || ((is_other || CONTAINER.matches(name)) && !self.takes_any_name) {
            return false;
        }
        if census.own(folder) > 0 && !census.has_figures(folder) {
            return 2 * census.own(folder) >= census.total(folder);
        }
        let is_plain = |&inner: &FolderId| {
            (CONTAINER.matches(self.name(inner)) || split_named(self.name(inner)).is_some())
                && census.total(inner) == census.own(inner)
        };
        census.sure_total(folder) > 0
            && !census.has_tables(folder)
            && self.filled(folder).iter().all(is_plain)
    }
}

fn classes_of(dataset: &Dataset) -> HashSet<&str> {
    let labels = dataset.parts.iter().filter_map(|part| match &part.content {
        Content::Labelled { label, .. } => label.as_deref(),
        _ => None,
    });
    labels.collect()
}
