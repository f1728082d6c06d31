//! Lists that name the pictures of each split: VOC's `ImageSets`, and Darknet's `train.txt`.

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::file_names::MEDIA;
use lrid_read::splits::{TRAIN, TRAINVAL, VALIDATION};
use lrid_read::text::shown;
use lrid_store::tree::{FileId, FolderId, Tree};

use super::groups::{Group, parts_of};
use super::index::Index;
use super::words::{counted, has_extension, stem, sure_split};
use super::{LIST, is_open, texts};
use crate::dataset::{Content, Dataset, Part};
use crate::finder::Finder;

pub const MAX_LIST_BYTES: usize = 1 << 28;

/// The list of one split.
pub struct List {
    pub file: FileId,
    pub split: &'static str,
    /// Or else why it cannot be used.
    pub text: std::result::Result<String, String>,
}

/// The lists of the folders that were asked about.
pub type Lists = HashMap<FolderId, Vec<List>>;

pub fn child_named(tree: &Tree, folder: FolderId, name: &str) -> Option<FolderId> {
    let mut children = tree.folders[folder].folders.iter().copied();
    children.find(|&child| tree.folders[child].name().eq_ignore_ascii_case(name))
}

/// The text files of a folder that are named after a split.
pub fn lists_in(tree: &Tree, folder: FolderId) -> Vec<(FileId, &'static str)> {
    let list = |file: FileId| {
        let name = &*tree.files[file].name;
        let may_be = has_extension(name, "txt") && b"tvdmeh".contains(&(name.as_bytes()[0] | 0x20));
        Some((file, may_be.then(|| sure_split(stem(name)))??))
    };
    tree.folders[folder].files.clone().filter_map(list).collect()
}

/// The whole text of each list. One that is empty or too long is an error.
pub fn read_lists(
    finder: &Finder,
    files: &[FileId],
) -> Result<Vec<std::result::Result<String, String>>> {
    let checked = |(text, &file): (std::result::Result<String, String>, _)| {
        let fault = match &text {
            Ok(text) if text.trim().is_empty() => "the list is empty: fill it, or delete it",
            Ok(text) if text.len() > MAX_LIST_BYTES => "the list is over the limit of 256 MiB",
            _ => return text,
        };
        Err(format!("{}: {fault}", finder.tree.path(file)))
    };
    Ok(texts(finder, files, MAX_LIST_BYTES + 1)?.into_iter().zip(files).map(checked).collect())
}

/// By their roots, the lists of the groups whose folders are not several splits. `find` gives the folder of
/// lists for a root.
pub fn lists_of(
    finder: &Finder,
    groups: &[Group],
    find: impl Fn(FolderId) -> Option<FolderId>,
) -> Result<Lists> {
    let roots = groups.iter().filter(|group| !group.is_cut()).map(|group| group.place().root);
    let mut found = Vec::new();
    for root in roots.collect::<HashSet<_>>().into_iter().filter(|&it| is_open(finder.tree, it)) {
        let mut lists = find(root).map(|it| lists_in(finder.tree, it)).unwrap_or_default();
        if lists.iter().any(|(_, split)| [TRAIN, VALIDATION].contains(split)) {
            lists.retain(|(_, split)| *split != TRAINVAL);
        }
        found.extend(lists.into_iter().map(|(file, split)| (root, file, split)));
    }
    let files: Vec<_> = found.iter().map(|(_, file, _)| *file).collect();
    let mut lists = Lists::default();
    for ((root, file, split), text) in found.into_iter().zip(read_lists(finder, &files)?) {
        lists.entry(root).or_default().push(List { file, split, text });
    }
    Ok(lists)
}

/// VOC's lists, from the folder of this `task` if `ImageSets` has one, or else any lists of splits.
pub fn image_sets(finder: &Finder, groups: &[Group], task: &str) -> Result<Lists> {
    let child = |folder, name| child_named(finder.tree, folder, name);
    lists_of(finder, groups, |root| {
        let sets = child(root, "imagesets").map(|sets| child(sets, task).unwrap_or(sets));
        sets.or_else(|| {
            ["splits", "split", "lists", "list"].iter().find_map(|name| child(root, name))
        })
        .or(Some(root))
    })
}

/// Splits a group by its `ImageSets`, or else by its folders. `kind` is what a message calls its
/// files, such as `XML`.
pub fn split_by_image_sets(
    tree: &Tree,
    group: &Group,
    sets: &Lists,
    kind: &str,
    dataset: &mut Dataset,
    content: impl Fn(Vec<FileId>) -> Content,
) {
    let lists = sets.get(&group.place().root).filter(|_| !group.is_cut());
    let listed = lists.map(|lists| listed(tree, group, lists)).unwrap_or_default();
    let is_declared = |it: &Listed| {
        let mut above = tree.above(tree.files[it.list.file].folder).take(2);
        above.any(|folder| tree.folders[folder].name().eq_ignore_ascii_case("imagesets"))
    };
    let tells = |it: &Listed| !it.files.is_empty() || (is_declared(it) && it.list.text.is_err());
    if !listed.iter().any(tells) {
        return group.split_by_folders(dataset, content);
    }
    // A test split is often listed while its labels are kept back, so some must be there.
    for own in listed.iter().filter(|it| !it.files.is_empty() && !it.lacking.is_empty()) {
        let more = match own.lacking.len() - 1 {
            0 => String::new(),
            more => format!(" (nor have {})", counted(more, "other")),
        };
        let (path, first) = (tree.path(own.list.file), shown(own.lacking[0]));
        let error =
            format!("{path}: {first} has no {kind} file{more}: add it, or take it off the list");
        dataset.errors.push((Some(own.list.split.to_owned()), error));
    }
    split_as_listed(tree, group, listed, dataset, content);
}

/// What a list names.
pub struct Listed<'a> {
    pub list: &'a List,
    pub files: Vec<FileId>,
    /// The lines that name no file of the group.
    pub lacking: Vec<&'a str>,
}

pub fn listed<'a>(tree: &Tree, group: &Group, lists: &'a [List]) -> Vec<Listed<'a>> {
    let index = Index::new(tree, group.files().collect());
    let of_list = |list: &'a List| {
        let (mut own, mut seen) =
            (Listed { list, files: Vec::new(), lacking: Vec::new() }, HashSet::default());
        for line in lines(list.text.as_deref().unwrap_or_default()).filter(|it| seen.insert(*it)) {
            match index.named_by(line) {
                Some(file) => own.files.push(file),
                None => own.lacking.push(line),
            }
        }
        own
    };
    lists.iter().map(of_list).collect()
}

/// The files that no list names are a part with no split.
pub fn split_as_listed(
    tree: &Tree,
    group: &Group,
    listed: Vec<Listed>,
    dataset: &mut Dataset,
    content: impl Fn(Vec<FileId>) -> Content,
) {
    let has_failed = listed.iter().any(|it| it.list.text.is_err());
    let mut splits: Vec<(&str, Vec<FileId>)> = Vec::new();
    for Listed { list, files, lacking } in listed {
        let split = Some(list.split.to_owned());
        dataset.used.push((list.file, LIST));
        dataset.errors.extend(list.text.as_ref().err().map(|error| (split.clone(), error.clone())));
        if !lacking.is_empty() {
            let names = lacking.into_iter().map(str::to_owned).collect();
            dataset.parts.push(Part::new(split, Content::Listed { label: None, names }));
        }
        match splits.iter_mut().find(|(split, _)| *split == list.split) {
            Some((_, own)) => own.extend(files),
            None => splits.push((list.split, files)),
        }
    }
    for (split, files) in splits {
        dataset.parts.extend(parts_of(tree, &Some(split.to_owned()), files, &content));
    }
    let seen = note_shared(dataset);
    let rest: Vec<_> = group.files().filter(|file| !seen.contains(file)).collect();
    if let Some((split, _)) = dataset.errors.first().filter(|_| has_failed) {
        // These may be the files of the list that cannot be read.
        dataset.parts.extend(parts_of(tree, split, rest, content));
    } else if !rest.is_empty() {
        dataset.notes.push(format!("no split lists {}", counted(rest.len(), "picture")));
        dataset.parts.extend(parts_of(tree, &None, rest, content));
    }
}

/// Notes the files that several splits have, and returns all the files of the parts.
pub fn note_shared(dataset: &mut Dataset) -> HashSet<FileId> {
    let mut seen = HashSet::default();
    let files = dataset.parts.iter().flat_map(Part::files);
    let shared: HashSet<_> = files.filter(|&&file| !seen.insert(file)).collect();
    if !shared.is_empty() {
        let pictures = counted(shared.len(), "picture");
        dataset.notes.push(format!("{pictures} listed in several splits, and counted in each"));
    }
    seen
}

/// Without blank lines and comments.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'))
}

/// The start of a line up to the extension of a picture, a sound or a video, and what follows.
pub fn media_path(line: &str) -> Option<(&str, &str)> {
    let ends = line.match_indices([' ', '\t', ',', ';']).map(|(at, _)| at).chain([line.len()]);
    let mut start = 0;
    for end in ends {
        let extension = line[start..end].rsplit_once('.').map(|(_, extension)| extension);
        if extension.is_some_and(|own| MEDIA.iter().any(|known| known.eq_ignore_ascii_case(own))) {
            return Some(line.split_at(end));
        }
        start = end;
    }
    None
}
