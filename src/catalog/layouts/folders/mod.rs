//! A folder for each class, of pictures, sound or video. No sample is opened.

mod census;
mod checks;
mod listed;
mod with_splits;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::splits::split_named;
use lrid_store::tree::{FileId, FolderId};

use self::census::Census;
use super::about_media;
use super::annotated::is_open;
use super::annotated::words::{Pattern, UNMASKED, stem, sure_split, word_in};
use crate::dataset::{Content, Dataset, Part, Split};
use crate::finder::{Finder, dataset_name};

static UNLABELLED: Pattern = Pattern::whole("unlabell?ed|unsup");
/// Folders that hold samples, and say nothing of their class.
static CONTAINER: Pattern = Pattern::whole(
    "(jpeg|raw_?)?(images?|imgs?|pictures?|pics|photos?|frames|audio|wavs?|sounds?|videos?|clips)\
     ([-_]?[0-9]+)?|(fold|batch|chunk|shard)[-_]?[0-9]+|data|files|unknown|unlabell?ed|unsup",
);
static NO_CLASS: Pattern = Pattern::whole(
    "docs?|figures?|figs?|plots?|assets|static|media|icons?|logos?|screenshots?|examples?|demo\
     |results?|outputs?|masks?|annotations?|labels?|resources?|res|runs|samples?\
     |logs|predict[0-9]*|exp[0-9]*|checkpoints?|weights",
);
static VIEW: Pattern = Pattern::anywhere(
    "(^|[-_ ])(inputs?|outputs?|targets?|sources?|gt|ground.?truth|hr|lr|rgb|depth|thermal|ir\
     |visible|originals?|raw|resized|cropped|gr[ae]y(scale)?|(pre)?processed|enhanced)($|[-_ ])",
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
                found = self.without_splits(folder);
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

    /// Whether they hold the same pictures in several forms, as `input` and `target` do. Equal names
    /// alone do not show it, since the files of each class are often numbered from the start.
    fn are_views(&self, folders: &[FolderId]) -> bool {
        let stems = |folder: &FolderId| -> HashSet<_> {
            let files = self.census.samples_below(self.finder, *folder).into_iter();
            files.map(|file| stem(&self.finder.tree.files[file].name)).collect()
        };
        !self.census.with_text
            && folders.iter().filter(|&&it| VIEW.matches(self.name(it))).count() > 1
            && folders.windows(2).all(|pair| stems(&pair[0]) == stems(&pair[1]))
    }

    fn without_splits(&self, folder: FolderId) -> Vec<Found> {
        let (tree, filled) = (self.finder.tree, self.filled(folder));
        let children: Vec<_> = self.children(folder).collect();
        let has_faces = children.iter().any(|&child| UNMASKED.matches(self.name(child)));
        let negated = self.negated(folder);
        let classes =
            filled.iter().filter(|&&child| self.is_class(child, has_faces, &negated)).count();
        let is_empty = |child: &&FolderId| self.census.is_empty(self.finder, **child);
        let others = children.len() - children.iter().filter(is_empty).count();
        let sure = filled.iter().filter(|&&child| self.census.sure_total(child) > 0).count();
        if classes < 2 || 2 * classes <= sure || 2 * classes < others || self.are_views(&filled) {
            return Vec::new();
        }
        // `cars-train` beside `cars-val` are splits with no classes.
        let words: Vec<_> = filled.iter().filter_map(|&child| word_in(self.name(child))).collect();
        if words.len() == filled.len() && words.iter().all(|word| word.pattern == words[0].pattern)
        {
            return Vec::new();
        }
        let split = split_named(self.name(folder)).map(str::to_owned);
        let mut found = self.found(folder);
        if split.is_none() && !self.census.with_text {
            if !tree.folders[folder].is_walked {
                return self.given_apart(&filled);
            } else if checks::are_decoration(tree, &self.census, folder, &filled) {
                return Vec::new();
            }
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
                found.dataset.parts.push(labelled(split.clone(), Some(self.name(class)), samples));
            }
            found.tops.push(class);
        }
        found.parents.push((split, folder));
        vec![found]
    }

    /// Folders that were given one by one may be classes, or sets with no labels. The user must say.
    fn given_apart(&self, given: &[FolderId]) -> Vec<Found> {
        let error = "it holds media with no labels: if the given folders are the classes of one \
                     data set, name the folder above them, or pass --layout folders";
        let failed = |&folder: &FolderId| {
            let mut found = Found { tops: vec![folder], ..self.found(folder) };
            let files = self.census.samples_below(self.finder, folder);
            found.dataset.parts.push(labelled(None, None, files));
            found.dataset.errors.push((None, error.into()));
            found
        };
        let are_bare = given.iter().all(|&it| self.census.has_only_samples(self.finder, it));
        given.iter().filter(|_| are_bare).map(failed).collect()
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

fn labelled(split: Split, label: Option<&str>, files: Vec<FileId>) -> Part {
    Part::new(split, Content::Labelled { label: label.map(str::to_owned), files })
}
