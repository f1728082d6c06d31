//! What the layouts of annotated pictures share.
//!
//! A layout takes the files of its kind ([`files_ending`]), groups their folders into data sets
//! ([`groups`]), gives each a [`Draft`] with its splits ([`lists`]) and class names ([`legends`]),
//! and hands all the drafts to [`add_all`].

pub mod groups;
pub mod index;
mod legend_tables;
pub mod legends;
pub mod lists;
pub mod places;
pub mod words;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::file_names::MEDIA;
use lrid_read::sniff::refused::check_signature;
use lrid_store::tree::{File, FileId, FileType, FolderId, Tree};

use self::groups::Files;
use self::words::{FILLER, MASK_HINT, Pattern, has_extension, sure_split, word_in};
use crate::dataset::Dataset;
use crate::finder::{Claim, Finder};
use crate::kinds::Kind;

pub const PICTURE: &str = "a picture of the data set";
pub const LIST: &str = "a list of the data set's files";
/// How a file starts that Git LFS has not downloaded.
pub const LFS_POINTER: &str = "version https://git-lfs";
const GLANCE_BYTES: usize = 1024;
/// How far below the root of a data set a folder of its annotations may lie.
const LEVELS: usize = 4;

/// A data set, and the folders that it covers.
pub struct Draft {
    pub dataset: Dataset,
    /// The folder of the whole data set.
    pub root: FolderId,
    /// Folders elsewhere whose pictures are its own.
    pub folders: Vec<FolderId>,
    /// Whether the pictures around it may still be taken for classes.
    pub leaves_pictures: bool,
}

impl Draft {
    pub fn new(dataset: Dataset, root: FolderId, folders: Vec<FolderId>) -> Self {
        Self { dataset, root, folders, leaves_pictures: false }
    }
}

/// Whether a folder was walked, or stands for several paths that were given side by side, as in
/// `lrid audit train test`.
pub fn is_open(tree: &Tree, folder: FolderId) -> bool {
    let own = &tree.folders[folder];
    own.is_walked
        || (own.folders.len() + own.files.len() > 1
            && own.folders.iter().any(|&child| tree.folders[child].is_walked))
}

/// Whether this folder, or one above it, has such a name. Those that the user gave say nothing.
pub fn lies_in(tree: &Tree, folder: FolderId, names: &Pattern) -> bool {
    tree.discovered_names(folder).any(|name| names.matches(name))
}

/// What a detector writes has the very form of labels and class folders. Only its place tells.
pub fn skip_predictions(finder: &mut Finder) {
    static TASK: Pattern =
        Pattern::whole("(detect|segment|classify|pose|obb|track|train|val|predict)(-[a-z]+)?");
    static RESULTS: Pattern = Pattern::whole("detection[-_]results");
    let tree = finder.tree;
    for (folder, own) in tree.folders.iter().enumerate() {
        let is_runs = |it: FolderId| tree.folders[it].name() == "runs" && tree.is_discovered(it);
        if (own.parent.is_some_and(is_runs) && TASK.matches(own.name()))
            || (own.name().starts_with('d')
                && RESULTS.matches(own.name())
                && tree.is_discovered(folder))
        {
            let files = tree.below(folder).flat_map(|it| tree.folders[it].files.clone());
            for file in files.filter(|&file| !tree.files[file].is_named) {
                finder.skip(file, "a model's run has written it");
            }
        }
    }
}

/// The free files with this extension, by folder. Pipes are left out, since a read might not end.
pub fn files_ending(finder: &Finder, extension: &str) -> Vec<Files> {
    // The kinds lie together in memory, and spare most of a million pictures a look at their names.
    let is_media = MEDIA.contains(&extension);
    let fits = |&file: &FileId| {
        let (own, kind) = (&finder.tree.files[file], finder.kinds[file]);
        (kind == Kind::Media) == is_media
            && kind != Kind::Hidden
            && has_extension(&own.name, extension)
            && own.kind != FileType::Stream
    };
    let of_folder = |folder| (folder, finder.free_in(folder).filter(fits).collect::<Vec<_>>());
    (0..finder.tree.folders.len()).map(of_folder).filter(|(_, files)| !files.is_empty()).collect()
}

/// The pictures, sounds and videos of a folder, whoever has claimed them.
pub fn media_in(finder: &Finder, folder: FolderId) -> impl Iterator<Item = FileId> {
    finder.tree.folders[folder].files.clone().filter(|&file| finder.kinds[file] == Kind::Media)
}

/// The name of a folder that cannot be listed or was never downloaded, and an error for it.
///
/// A link that leads to nothing, or back to a folder above, is one only if it is named as a split.
pub fn unlisted(tree: &Tree, file: FileId) -> Option<(&str, String)> {
    let File { name, kind, folder, .. } = &tree.files[file];
    if let Some(name) = name.strip_suffix(".dvc").filter(|name| !name.contains('.')) {
        let is_there = tree.folder_at(&[&tree.folders[*folder].path, name, "/"].concat()).is_some();
        let error =
            format!("{}: this is a DVC pointer, not the data: run dvc pull", tree.path(file));
        return (!is_there).then_some((name, error));
    }
    let FileType::Broken(reason) = kind else { return None };
    let is_link = reason.starts_with("No such file") || reason.contains("link");
    (!name.contains('.') && (!is_link || sure_split(name).is_some()))
        .then(|| (&**name, format!("{}: {reason}", tree.path(file))))
}

/// UTF-8, or what a byte-order mark says.
pub fn decoded(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The start of each file, or an error that names it: it cannot be read, or is no text.
pub fn texts(
    finder: &Finder,
    files: &[FileId],
    length: usize,
) -> Result<Vec<std::result::Result<String, String>>> {
    let text = |(head, &file): (std::io::Result<Vec<u8>>, _)| {
        let text =
            head.map_err(Into::into).and_then(|it| check_signature(&it).map(|()| decoded(&it)));
        text.map_err(|fault| format!("{}: {fault}", finder.tree.path(file)))
    };
    Ok(finder.heads(files, length)?.into_iter().zip(files).map(text).collect())
}

/// Adds the data sets. Their pictures are then no classes, and their lists of pictures no tables.
pub fn add_all(finder: &mut Finder, drafts: Vec<Draft>) -> Result<()> {
    let (tree, mut owners, mut folders) = (finder.tree, HashMap::default(), Vec::new());
    let mut roots = Vec::new();
    for draft in drafts {
        let at = finder.datasets.len();
        if !draft.leaves_pictures
            && is_open(tree, draft.root)
            && *owners.entry(draft.root).or_insert(at) == at
        {
            roots.push((at, draft.root));
        }
        folders.extend(draft.folders.iter().map(|&folder| (at, folder)));
        finder.roots.push((draft.root, at));
        finder.add(draft.dataset);
    }
    for (at, folder) in folders {
        if finder.annotated.insert(folder) {
            let pictures: Vec<_> = media_in(finder, folder).collect();
            attach(finder, at, pictures, PICTURE);
        }
    }
    let (mut lists, mut legends) = (Vec::new(), Vec::new());
    for &(at, root) in &roots {
        claim_around(finder, at, root);
        let own = legends::names_files(tree, root)
            .filter(|&it| !has_extension(&tree.files[it].name, "csv"));
        legends.extend(own.filter(|&file| finder.is_free(file)).map(|file| (at, file)));
        let named = lists::lists_in(tree, root).into_iter().map(|(file, _)| (at, file));
        lists.extend(named.filter(|(_, file)| finder.is_free(*file)));
    }
    let names_media = |text: &str| text.lines().any(|line| lists::media_path(line).is_some());
    attach_if(finder, lists, LIST, names_media)?;
    attach_if(finder, legends, legends::LEGEND, |text| !names_media(text))?;
    fail_unlisted(finder, &owners);
    Ok(())
}

/// Adds those files that are still free to what the data set at this position uses.
pub fn attach(
    finder: &mut Finder,
    dataset: usize,
    files: impl IntoIterator<Item = FileId>,
    what: &'static str,
) {
    for file in files {
        if finder.is_free(file) && finder.kinds[file] != Kind::Hidden {
            finder.claims[file] = Claim::Dataset;
            finder.datasets[dataset].used.push((file, what));
        }
    }
}

/// As [`attach`], for each file whose first bytes pass a test, after the position of its data set.
pub fn attach_if(
    finder: &mut Finder,
    files: Vec<(usize, FileId)>,
    what: &'static str,
    test: impl Fn(&str) -> bool,
) -> Result<()> {
    let heads =
        texts(finder, &files.iter().map(|(_, file)| *file).collect::<Vec<_>>(), GLANCE_BYTES)?;
    for ((dataset, file), head) in files.into_iter().zip(heads) {
        if head.is_ok_and(|head| test(&head)) {
            attach(finder, dataset, [file], what);
        }
    }
    Ok(())
}

/// Marks a root, and the folders in it that are named like splits or pictures, as no classes.
fn mark_pictures(finder: &mut Finder, root: FolderId) -> Vec<FolderId> {
    let tree = finder.tree;
    let holds_pictures = |name: &str| match word_in(name) {
        Some(word) => word.is_sure,
        None => FILLER.matches(name) && !name.bytes().all(|byte| byte.is_ascii_digit()),
    };
    if !is_open(tree, root) {
        return Vec::new();
    }
    let tops =
        tree.folders[root].folders.iter().filter(|&&it| holds_pictures(tree.folders[it].name()));
    let folders: Vec<_> = tops.flat_map(|&top| tree.below(top)).collect();
    finder.annotated.extend(folders.iter().chain([&root]));
    folders
}

fn claim_around(finder: &mut Finder, dataset: usize, root: FolderId) {
    let tree = finder.tree;
    for folder in mark_pictures(finder, root) {
        // Masks beside boxes are left for their own layout.
        let may_be_masks =
            MASK_HINT.matches(&tree.folders[folder].path[tree.folders[root].path.len()..]);
        let is_mask = |file: &FileId| may_be_masks && has_extension(&tree.files[*file].name, "png");
        let pictures: Vec<_> = media_in(finder, folder).filter(|file| !is_mask(file)).collect();
        attach(finder, dataset, pictures, PICTURE);
    }
    if let Some(sets) = lists::child_named(tree, root, "imagesets") {
        attach(
            finder,
            dataset,
            tree.below(sets).flat_map(|it| tree.folders[it].files.clone()),
            LIST,
        );
    }
}

/// A folder of a data set that cannot be listed fails its split, or all of them.
fn fail_unlisted(finder: &mut Finder, owners: &HashMap<FolderId, usize>) {
    let tree = finder.tree;
    let mut failed = HashSet::default();
    for file in (0..tree.files.len())
        .filter(|&it| finder.kinds[it] != Kind::Media && !owners.is_empty())
        .collect::<Vec<_>>()
    {
        let Some((name, error)) = unlisted(tree, file).filter(|_| finder.is_free(file)) else {
            continue;
        };
        let mut above = tree.above(tree.files[file].folder).take(LEVELS);
        let Some((root, &at)) = above.find_map(|folder| owners.get_key_value(&folder)) else {
            continue;
        };
        let path =
            [&tree.folders[tree.files[file].folder].path[tree.folders[*root].path.len()..], name]
                .concat();
        let dataset = &mut finder.datasets[at];
        if let Some(split) = path.split('/').find_map(sure_split) {
            dataset.errors.push((Some(split.to_owned()), error));
        } else if path.to_ascii_lowercase().starts_with("imagesets") || MASK_HINT.matches(&path) {
            if failed.insert(at) {
                fail_all(dataset, &error);
            }
        } else {
            continue;
        }
        attach(finder, at, [file], "a folder of the data set that cannot be listed");
    }
}

pub fn fail_all(dataset: &mut Dataset, error: &str) {
    let splits = dataset.splits().into_iter().map(|split| split.map(str::to_owned));
    let errors: Vec<_> = splits.map(|split| (split, error.to_owned())).collect();
    dataset.errors.extend(errors);
}
