//! From the paths that were given to the data sets that they hold.

use foldhash::{HashMap, HashSet};
use lrid_core::error::{Error, Result};
use lrid_core::parallel::Stop;
use lrid_store::Stores;
use lrid_store::tree::{FileId, FileType, Folder, FolderId, Tree};
use lrid_store::waiting::within;

use crate::dataset::{Content, Dataset, Part, TableFile, Twin};
use crate::finder::{Claim, Finder};
use crate::hub_cache;
use crate::kinds::{self, Kind};
use crate::layouts::LAYOUTS;
use crate::layouts::annotated::skip_predictions;
use crate::layouts::table::{self, DeltaReader, Hive};
use crate::layouts::yolo::paths_in_yaml;
use crate::rules::{Rules, first};
use crate::sift::sift;

pub const BY_SETTINGS: &str = "the settings say to skip it";
const OTHER_LAYOUT: &str = "it is not of the layout that was asked for";

pub struct Catalog {
    pub stores: Stores,
    pub tree: Tree,
    /// For each file, who has taken it.
    pub claims: Vec<Claim>,
    pub datasets: Vec<Dataset>,
    pub delta: Option<DeltaReader>,
}

impl Catalog {
    /// Lists every file. None is in a data set yet.
    pub fn walk(stores: Stores, given: &[String], threads: usize, stop: &Stop) -> Result<Self> {
        if given.iter().filter(|path| *path == "-").count() > 1 {
            return Err(Error::shape("standard input can be read only once: give - once"));
        }
        let led = within(stop, || {
            given.iter().flat_map(|it| paths_in_yaml(&stores, it)).collect::<Vec<_>>()
        });
        let all = [given, &led].concat();
        let mut tree = lrid_store::walk(&stores, &all, &kinds::enters, threads, stop)?;
        // What a YAML file leads to was not named by the user.
        for list in tree.given.split_off(given.len()).iter().filter(|it| it.folders.is_empty()) {
            list.files.iter().for_each(|file| tree.files[*file].is_named = false);
        }
        // A pattern that matches no name of data, such as `*.names`, means those very files.
        for pattern in tree.given.iter().filter(|given| given.folders.is_empty()) {
            let may_be_data = |file: &FileId| kinds::of_name(&tree.files[*file].name) == Kind::Data;
            if !pattern.files.iter().any(may_be_data) {
                pattern.files.iter().for_each(|file| tree.files[*file].is_named = true);
            }
        }
        let mut claims = vec![Claim::Free; tree.files.len()];
        hub_cache::skip_copies(&tree, &stores, &mut claims, stop);
        Ok(Self { stores, tree, claims, datasets: Vec::new(), delta: None })
    }

    /// The files of this size that may be read. One of them may be about to be overwritten.
    pub fn files_of_size(&self, size: u64) -> impl Iterator<Item = FileId> {
        (0..self.tree.files.len()).filter(move |&id| {
            let file = &self.tree.files[id];
            (file.is_named || kinds::of_name(&file.name) == Kind::Data)
                && self.claims[id] == Claim::Free
                && self
                    .stores
                    .stat(&self.tree.path(id))
                    .is_ok_and(|meta| meta.size == size || file.kind == FileType::Stream)
        })
    }

    /// Leaves out the run's own settings and results.
    pub fn skip_own(&mut self, files: &[FileId]) {
        for file in files {
            if let Some(claim) = self.claims.get_mut(*file) {
                *claim = Claim::Skipped("it holds settings or results of lrid");
            }
        }
        // A shell's `*.csv` names them too.
        if self.tree.given.len() > 1 {
            self.tree.given.retain(|given| !matches!(&given.files[..], [only] if files.contains(only) && self.tree.files[*only].is_named));
        }
    }

    /// For `score`: each data file is a data set, in the order that the paths were given.
    pub fn find_files(&mut self, threads: usize, stop: &Stop) -> Result<()> {
        self.with_finder(threads, stop, |finder| {
            let (tree, hive) = (finder.tree, Hive::new(finder.tree));
            let may_be_data = |finder: &Finder, id: FileId| {
                let (file, kind) = (&tree.files[id], finder.kinds[id]);
                let is_file = matches!(file.kind, FileType::Regular | FileType::Broken(_));
                (file.is_named || (is_file && kind == Kind::Data))
                    && !matches!(finder.claims[id], Claim::Skipped(_))
            };
            let files: Vec<_> = (0..tree.files.len()).filter(|id| may_be_data(finder, *id)).collect();
            table::skip_dead(finder, &files)?;
            let logged: HashSet<_> = files.iter().filter(|id| !finder.is_free(**id)).collect();
            sift(finder, &files)?;
            for given in &tree.given {
                let before = finder.datasets.len();
                for &file in &given.files {
                    if may_be_data(finder, file) {
                        finder.add(one_table(tree, &hive, file));
                    }
                }
                if finder.datasets.len() == before && !given.files.iter().any(|it| logged.contains(it)) {
                    let error = "no data files were found: name a file to have it read whatever it is called";
                    finder.add(Dataset::failed(&given.text, "table", error));
                }
            }
            Ok(())
        })
    }

    /// For `audit`. `layout` serves wherever no rule names one.
    pub fn find_datasets(
        &mut self,
        layout: Option<&str>,
        rules: &Rules,
        threads: usize,
        stop: &Stop,
    ) -> Result<()> {
        self.with_finder(threads, stop, |finder| {
            skip_predictions(finder);
            let by_rule = layouts_by_rule(finder.tree, rules);
            let wanted = |file: FileId| by_rule.get(file).copied().flatten().or(layout);
            let files = 0..finder.tree.files.len();
            for scope in LAYOUTS.iter().map(|(name, _)| Some(*name)).chain([None]) {
                if scope != layout && !by_rule.iter().any(|it| it.is_some() && *it == scope) {
                    continue;
                }
                let outside =
                    files.clone().filter(|it| wanted(*it) != scope && finder.is_free(*it));
                let outside: Vec<_> = outside.collect();
                for &file in &outside {
                    finder.skip(file, OTHER_LAYOUT);
                }
                for (_, find) in LAYOUTS.iter().filter(|it| scope.is_none_or(|name| name == it.0)) {
                    find(finder, scope.is_some())?;
                }
                for file in outside {
                    if finder.claims[file] == Claim::Skipped(OTHER_LAYOUT) {
                        finder.claims[file] = Claim::Free;
                    }
                }
            }
            let hive = Hive::new(finder.tree);
            for id in files {
                let file = &finder.tree.files[id];
                if file.is_named && matches!(file.kind, FileType::Broken(_)) && finder.is_free(id) {
                    finder.add(one_table(finder.tree, &hive, id));
                } else if wanted(id).is_some() && finder.kinds[id] == Kind::Data {
                    finder.skip(id, OTHER_LAYOUT);
                }
            }
            tell_names_apart(&mut finder.datasets);
            pair_formats(finder);
            Ok(())
        })
    }

    fn with_finder(
        &mut self,
        threads: usize,
        stop: &Stop,
        find: impl FnOnce(&mut Finder) -> Result<()>,
    ) -> Result<()> {
        let mut finder = Finder::new(&self.tree, &self.stores, threads, stop);
        finder.claims = std::mem::take(&mut self.claims);
        finder.delta = self.delta.as_ref();
        let found = find(&mut finder);
        (self.claims, self.datasets) = (finder.claims, finder.datasets);
        found
    }
}

fn one_table(tree: &Tree, hive: &Hive, file: FileId) -> Dataset {
    let table = TableFile { file, partitions: hive.partitions(file), target: None };
    let parts = vec![Part::new(None, Content::Table(table))];
    Dataset { parts, ..Dataset::new(tree.path(file), "table") }
}

/// For each file, the layout of the rule that it or a folder above it matches. Empty if none has any.
fn layouts_by_rule<'a>(tree: &Tree, rules: &'a Rules) -> Vec<Option<&'a str>> {
    if rules.list.iter().all(|rule| rule.layout.is_none()) {
        return Vec::new();
    }
    let of_folders = rules.of_folders(tree);
    let layout = |id: FileId| {
        let rule = first([of_folders[tree.files[id].folder], rules.of_file(&tree.path(id))])?;
        rules.list[rule].layout.as_deref()
    };
    (0..tree.files.len()).map(layout).collect()
}

/// Class folders may lie beside tables, or masks beside boxes. The surer layout keeps the name.
fn tell_names_apart(datasets: &mut [Dataset]) {
    let mut layouts = HashMap::default();
    let is_taken =
        datasets.iter().map(|it| *layouts.entry(&*it.name).or_insert(it.layout) != it.layout);
    for (is_taken, dataset) in is_taken.collect::<Vec<_>>().into_iter().zip(datasets) {
        if is_taken {
            dataset.name = format!("{} ({})", dataset.name, dataset.layout);
        }
    }
}

/// Annotations are often converted in place: to another layout, or to a table of the same splits.
/// Their counts will show whether they are one data set.
fn pair_formats(finder: &mut Finder) {
    let (tree, datasets) = (finder.tree, &mut finder.datasets);
    let mut in_root = HashMap::<FolderId, Vec<usize>>::default();
    let mut of_folder = HashMap::default();
    for &(root, at) in &finder.roots {
        // Layouts that share a folder may still differ on its root.
        let first = datasets[at].parts.iter().flat_map(Part::files).min();
        let root =
            first.map_or(root, |&it| *of_folder.entry(tree.files[it].folder).or_insert(root));
        in_root.entry(root).or_default().push(at);
    }
    let splits =
        |it: &Dataset| -> HashSet<_> { it.parts.iter().map(|it| it.split.clone()).collect() };
    let tables = datasets.iter().enumerate().filter(|(_, it)| it.layout == "table");
    for (at, table) in tables.filter(|(_, it)| it.twin.is_none() && !finder.roots.is_empty()) {
        let Some(&file) = table.parts.first().and_then(|part| part.files().first()) else {
            continue;
        };
        let mut near = tree.above(tree.files[file].folder).take(2);
        if let Some(own) =
            near.find(|it| in_root.contains_key(it)).and_then(|it| in_root.get_mut(&it))
            && splits(&datasets[own[0]]) == splits(table)
        {
            own.push(at);
        }
    }
    for (root, mut own) in in_root {
        // Two data sets of one layout are two, even where their counts are the same.
        let mut times = HashMap::<&str, usize>::default();
        for &at in &own {
            *times.entry(datasets[at].layout).or_default() += 1;
        }
        own.retain(|&at| times[datasets[at].layout] == 1);
        for &at in own.iter().filter(|_| own.len() > 1) {
            let (place, name) =
                (format!("{}\0", tree.folders[root].path), datasets[at].name.clone());
            datasets[at].twin = Some(Twin { place, name });
        }
    }
}

/// Whether the names show parts of a data set, which `score` would take apart: shards, pictures
/// in several folders, or a folder of annotations.
pub fn shows_larger_datasets(tree: &Tree) -> bool {
    let has_media = |folder: &&Folder| {
        let files = &tree.files[folder.files.clone()];
        files.iter().take(8).any(|file| kinds::of_name(&file.name) == Kind::Media)
    };
    let has_annotations = |folder: &Folder| {
        ["labels", "annotations"].iter().any(|name| folder.name().eq_ignore_ascii_case(name))
    };
    let walked = tree.folders.iter().filter(|folder| folder.is_walked);
    table::has_shards(tree)
        || walked.clone().any(has_annotations)
        || walked.filter(has_media).nth(1).is_some()
}
