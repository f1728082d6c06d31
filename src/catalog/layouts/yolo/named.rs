//! A YAML file that the user names is followed wherever its paths lead, as the trainer would.

use foldhash::HashSet;
use lrid_store::paths::scheme;
use lrid_store::tree::parent_and_name;
use lrid_store::{Kind, Stores};

use super::paths::{meanings, with_other_folder};
use crate::layouts::annotated::decoded;
use crate::layouts::annotated::legends::{READ_BYTES, is_yaml, parse_yaml};
use crate::layouts::annotated::lists::{MAX_LIST_BYTES, lines, media_path};
use crate::layouts::annotated::words::has_extension;

/// The folders and lists that must be walked too, if this given path is a YOLO YAML file.
///
/// What is wrong with the file is reported later, when its data set is found.
pub fn paths_in_yaml(stores: &Stores, yaml: &str) -> Vec<String> {
    let kind = |path: &str| stores.stat(path).ok().map(|meta| meta.kind);
    let text = |path: &str, length| decoded(&stores.head(path, length).unwrap_or_default());
    if !is_yaml(yaml) || kind(yaml) != Some(Kind::File) {
        return Vec::new();
    }
    let Ok(Some((_, paths))) = parse_yaml(&text(yaml, READ_BYTES)) else { return Vec::new() };
    let home = parent_and_name(yaml).0;
    // A remote file leads nowhere outside its bucket or server, and so never to a local path.
    let origin: String =
        scheme(yaml).map(|_| yaml.split_inclusive('/').take(3).collect()).unwrap_or_default();
    let places = |start: &str, base: &str, path: &str| {
        let all = meanings(start, base, path).into_iter();
        all.filter(|path| path.starts_with(&origin))
    };
    // The pictures and their labels. One of the two is enough.
    let folders = |pictures: String| {
        let both = with_other_folder(&pictures, "images", "labels").into_iter().chain([pictures]);
        let both = both.map(|path| if path.is_empty() { "./".to_owned() } else { path });
        Some(both.filter(|path| kind(path) == Some(Kind::Folder)).collect::<Vec<_>>())
            .filter(|it| !it.is_empty())
    };

    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    for (_, path) in paths.splits.iter().filter(|(_, path)| seen.insert(path)) {
        let mut meanings = places(home, &paths.base, path);
        if !has_extension(path, "txt") {
            found.extend(meanings.find_map(folders).into_iter().flatten());
            continue;
        }
        let mut files = meanings.map(|path| path.trim_end_matches('/').to_owned());
        let Some(list) = files.find(|path| kind(path) == Some(Kind::File)) else { continue };
        let text = text(&list, MAX_LIST_BYTES);
        let pictures = lines(&text).filter_map(media_path);
        let named =
            pictures.map(|(path, _)| &path[..path.rfind(['/', '\\']).map_or(0, |at| at + 1)]);
        for folder in named.collect::<HashSet<_>>() {
            let starts = [parent_and_name(&list).0, home];
            let mut meanings = starts.into_iter().flat_map(|start| places(start, "", folder));
            found.extend(meanings.find_map(folders).into_iter().flatten());
        }
        found.push(list);
    }
    found.sort_unstable();
    found.dedup();
    found
}
