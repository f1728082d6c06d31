//! What else lies among class folders: empty ones, unknown media, side files and unreadable folders.

use foldhash::{HashMap, HashSet};
use lrid_read::text::shown;
use lrid_store::tree::{FileId, FolderId, Tree};

use super::NO_CLASS;
use super::census::Census;
use crate::dataset::{Dataset, Split};
use crate::finder::Finder;
use crate::kinds::Kind;
use crate::layouts::annotated::words::{Pattern, stem, sure_split, without_mask_ending};
use crate::layouts::annotated::{lies_in, unlisted};

/// Files that are no samples of another kind of media.
static NOT_MEDIA: Pattern = Pattern::anywhere(
    "^[^.]*$|[.](csv|tsv|txt|jsonl?|parquet|xlsx?|xml|md|py|ipynb|ya?ml|pth?|pkl|h5|onnx|log|pyc)$",
);
static ANSWERS: Pattern = Pattern::whole("submissions|predictions");
static ASSETS: Pattern = Pattern::whole(
    "docs?|figures?|figs?|plots?|screenshots?|results?|static|public|res|icons?|(.*[.]xc)?assets",
);
/// In such a folder, classes have so many samples on average.
const FEWEST_AMONG_ASSETS: usize = 20;
/// So many names are shown in a note.
const SHOWN: usize = 3;
/// So many files of so many classes are looked at for pairs.
const LOOKED_AT: usize = 4;

/// Whether these folders in `parent` hold the few pictures of a page or an app, or a model's.
pub fn are_decoration(tree: &Tree, census: &Census, parent: FolderId, own: &[FolderId]) -> bool {
    let total: usize = own.iter().map(|&it| census.total(it)).sum();
    (total < FEWEST_AMONG_ASSETS * own.len() && lies_in(tree, parent, &ASSETS))
        || lies_in(tree, parent, &ANSWERS)
}

/// `parents` are the folders that hold the class folders, each after its split.
pub fn check(
    finder: &mut Finder,
    census: &Census,
    parents: &[(Split, FolderId)],
    dataset: &mut Dataset,
) {
    let tree = finder.tree;
    let (mut empty, mut unknown) = (Vec::new(), Vec::new());
    let samples: HashSet<_> =
        dataset.parts.iter().filter_map(|it| it.files().first()).copied().collect();
    let labelled: HashSet<_> =
        samples.iter().flat_map(|&it| tree.above(tree.files[it].folder)).collect();
    for (split, parent) in parents {
        fail_unlisted(finder, *parent, split, dataset);
        for &class in &tree.folders[*parent].folders {
            let name = tree.folders[class].name();
            let files = tree.below(class).flat_map(|folder| finder.free_in(folder));
            let mut others: Vec<_> =
                files.filter(|&it| matches!(finder.kinds[it], Kind::Data | Kind::Other)).collect();
            others.retain(|&file| !tree.files[file].is_named);
            if labelled.contains(&class) {
                tree.below(class).for_each(|folder| fail_unlisted(finder, folder, split, dataset));
                for &it in &others {
                    finder.skip(it, "it is a side file in a class folder");
                }
            } else if NO_CLASS.matches(name) || census.total(class) > 0 {
            } else if census.is_empty(finder, class) {
                empty.push(name);
            } else if others.iter().any(|&file| !NOT_MEDIA.matches(&*tree.files[file].name)) {
                for &it in &others {
                    finder.skip(it, "it is no known picture, sound or video");
                }
                unknown.push(name);
            }
        }
    }
    // A whole split may be unreadable too.
    let above =
        parents.iter().filter(|it| it.0.is_some()).filter_map(|it| tree.folders[it.1].parent);
    for file in above.take(1).flat_map(|folder| tree.folders[folder].files.clone()) {
        if let Some((name, error)) = unlisted(tree, file)
            && let Some(split) = sure_split(name)
        {
            dataset.errors.push((Some(split.to_owned()), error));
            dataset.used.push((file, UNLISTED));
        }
    }
    dataset.notes.extend(listing("empty folders are no classes", empty));
    let what = "folders with no known picture, sound or video are no classes";
    dataset.notes.extend(listing(what, unknown));
    dataset.notes.extend(twin_note(tree, dataset));
}

const UNLISTED: &str = "a folder of the data set that cannot be listed";

fn fail_unlisted(finder: &Finder, folder: FolderId, split: &Split, dataset: &mut Dataset) {
    let files = finder.tree.folders[folder].files.clone();
    for file in files.filter(|&file| finder.kinds[file] != Kind::Media) {
        if let Some((_, error)) = unlisted(finder.tree, file) {
            dataset.errors.push((split.clone(), error));
            dataset.used.push((file, UNLISTED));
        }
    }
}

fn listing(what: &str, mut names: Vec<&str>) -> Option<String> {
    names.sort_unstable();
    names.dedup();
    let first: Vec<_> = names.iter().take(SHOWN).map(|name| shown(name).to_string()).collect();
    let more = if names.len() > SHOWN {
        format!(" and {} more", names.len() - SHOWN)
    } else {
        String::new()
    };
    (!names.is_empty()).then(|| format!("{what}: {}{more}", first.join(", ")))
}

/// A picture's mask or copy often lies beside it. The first names of a few classes show it.
fn twin_note(tree: &Tree, dataset: &Dataset) -> Option<String> {
    let name = |file: FileId| &*tree.files[file].name;
    dataset.parts.iter().take(LOOKED_AT).find_map(|part| {
        let (files, mut firsts) =
            (&part.files()[..part.files().len().min(LOOKED_AT)], HashMap::default());
        let twins = files.iter().filter_map(|&file| {
            let stem = stem(name(file));
            let picture = without_mask_ending(stem).unwrap_or(stem);
            let first = *firsts.entry((tree.files[file].folder, picture)).or_insert(file);
            (first != file).then_some([first, file])
        });
        let twins: Vec<_> = twins.collect();
        let [first, second] =
            twins.first().filter(|_| 2 * twins.len() >= files.len())?.map(|it| shown(name(it)));
        Some(format!("files such as {first} and {second} may be one sample, but each was counted"))
    })
}
