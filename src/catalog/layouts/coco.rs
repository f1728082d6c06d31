//! COCO and LVIS: a JSON file for each split, told by its first and last bytes.

use std::io;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::nested::json_text::opening_mark;
use lrid_read::splits::TRAIN;
use lrid_store::tree::{FileId, FileType, FolderId, Tree};

use super::annotated::groups::{Group, Member, grouped};
use super::annotated::places::{Place, place_of, places_of};
use super::annotated::words::{Pattern, WHOLE, stem, word_in};
use super::annotated::{Draft, add_all, files_ending};
use crate::dataset::{Content, Dataset, Part};
use crate::finder::{Finder, TWICE, dataset_name};

const PEEK_BYTES: usize = 1 << 16;
/// So many files are looked into at once.
const BATCH: usize = 512;

static HOLDERS: Pattern = Pattern::whole("annotations?|annots?|anns?|labels?");
static LIST: Pattern =
    Pattern::anywhere(r#"(?-i)"(images|annotations|categories)"\s*:\s*\[\s*(?:[{\]]|$)"#);
static NEXT_LINE: Pattern = Pattern::anywhere(r"\}[ \t\r]*\n\s*\{");
static SHAPE: Pattern =
    Pattern::anywhere(r#""(bbox|segmentation|segments_info|label)"|"categories"\s*:\s*\[\s*\{"#);
static PICTURE_FOLDER: Pattern = Pattern::anywhere(r#""file_name"\s*:\s*"([^"/\\]+)[/\\]"#);

/// What the ends of a JSON file show.
enum Seen {
    /// With the first folder in the path of its first picture.
    Coco(Option<String>),
    Captions,
    /// It is empty, unreadable or not downloaded.
    Nothing,
    Other,
}

/// With `is_named`, a file that the user named is taken whatever it looks like.
pub fn find(finder: &mut Finder, is_named: bool) -> Result<()> {
    let tree = finder.tree;
    let is_forced = |file: &FileId| is_named && tree.files[*file].is_named;
    let mut files: Vec<_> = files_ending(finder, "json").into_iter().flat_map(|it| it.1).collect();
    files.retain(|file| !is_forced(file));
    let (mut found, mut blank) = (HashMap::default(), HashSet::default());
    for batch in files.chunks(BATCH) {
        for (&file, seen) in batch.iter().zip(look_into(finder, batch, is_named)?) {
            match seen {
                Seen::Coco(pictures) => drop(found.insert(file, pictures)),
                Seen::Captions if !tree.files[file].is_named => {
                    finder.skip(file, "it holds captions, which have no classes");
                }
                Seen::Nothing => drop(blank.insert(file)),
                _ => {}
            }
        }
    }
    let forced = (0..tree.files.len()).filter(is_forced).filter(|&file| finder.is_free(file));
    let forced = forced.filter(|&file| !matches!(tree.files[file].kind, FileType::Broken(_)));
    found.extend(forced.map(|file| (file, None)));
    if found.is_empty() {
        return Ok(());
    }

    // A file that shows nothing is a split if it is named like one that is COCO.
    let mut groups = groups_of(tree, found.keys().chain(&blank).copied().collect());
    groups.retain(|group| group.files().any(|file| found.contains_key(&file)));
    drop_wholes(finder, &mut groups);
    let mut in_root = HashMap::<FolderId, usize>::default();
    for group in &groups {
        *in_root.entry(group.place().root).or_default() += 1;
    }
    let (mut drafts, mut covered) = (Vec::new(), HashSet::default());
    for group in &groups {
        let place = group.place();
        let root = &tree.folders[place.root];
        let name = if let [only] = &group.members[..] {
            tree.path(only.files[0])
        } else {
            let says_nothing = place.steps.len() > 1 || stem(&place.steps[0]) == "*";
            let is_enough = says_nothing && in_root[&place.root] == 1;
            let short = dataset_name(&root.path, "");
            finder.new_name(is_enough.then_some(&short), &place.pattern(tree))
        };
        let part = |it: &Member| {
            let content = Content::Annotations { format: "coco", files: it.files.clone() };
            Part::new(it.place.split.clone(), content)
        };
        let parts = group.members.iter().map(part).collect();
        // Where its pictures lie in folders with any names, those beside them are taken to be alike.
        let mut named = group.files().filter_map(|file| found.get(&file)?.as_ref());
        let has_folders =
            named.any(|name| tree.folder_at(&format!("{}{name}/", root.path)).is_some());
        let folders = if has_folders && covered.insert(place.root) {
            tree.below(place.root).skip(1).collect()
        } else {
            Vec::new()
        };
        let dataset = Dataset { parts, ..Dataset::new(name, "coco") };
        drafts.push(Draft::new(dataset, place.root, folders));
    }
    add_all(finder, drafts)
}

fn look_into(finder: &Finder, files: &[FileId], is_named: bool) -> Result<Vec<Seen>> {
    let heads = finder.heads(files, PEEK_BYTES)?.into_iter().map(io::Result::unwrap_or_default);
    let heads: Vec<_> = heads.map(|head| (starts_like_coco(&head), head)).collect();
    let is_long = |(is_like, head): &(bool, Vec<u8>)| *is_like && head.len() == PEEK_BYTES;
    let long: Vec<_> =
        files.iter().zip(&heads).filter(|it| is_long(it.1)).map(|it| *it.0).collect();
    let mut tails = finder.tails(&long, PEEK_BYTES)?.into_iter();
    let seen = |mut own: (bool, Vec<u8>)| {
        if is_long(&own) {
            own.1.push(0);
            own.1.extend(tails.next().and_then(io::Result::ok).unwrap_or_default());
        }
        match own {
            (true, ends) => judge(&ends, is_named),
            (_, head) if opening_mark(&head).is_some() && head.len() > 16 => Seen::Other,
            _ => Seen::Nothing,
        }
    };
    Ok(heads.into_iter().map(seen).collect())
}

/// Whether this is the start of one object with a list of COCO's.
fn starts_like_coco(head: &[u8]) -> bool {
    opening_mark(head) == Some(b'{') && LIST.matches(head) && !NEXT_LINE.matches(head)
}

fn judge(ends: &[u8], is_named: bool) -> Seen {
    let has = |key: &str| memchr::memmem::find(ends, format!("\"{key}\"").as_bytes()).is_some();
    if has("caption") && has("image_id") && !SHAPE.matches(ends) {
        return Seen::Captions;
    }
    let lists = LIST.regex().captures_iter(ends).filter_map(|it| Some(it.get(1)?.as_bytes()));
    let lists: HashSet<_> = lists.collect();
    let has_pictures = has("file_name") || has("coco_url") || has("image_id");
    let is_coco = (has("category_id") && (has_pictures || has("bbox") || lists.len() > 1))
        || (lists.contains(&b"categories"[..]) && (has_pictures || lists.len() == 3))
        || (has_pictures && (has("supercategory") || has("synset")))
        // It is cut off, and the reader will say so.
        || (has_pictures && !ends.trim_ascii_end().ends_with(b"}"));
    if !(is_coco || is_named) {
        return Seen::Other;
    }
    let folder = PICTURE_FOLDER.regex().captures(ends);
    Seen::Coco(folder.map(|found| String::from_utf8_lossy(&found[1]).into_owned()))
}

/// Each file is a member, whose name is the last step. Its split counts before that of its folder.
fn groups_of(tree: &Tree, mut files: Vec<FileId>) -> Vec<Group> {
    files.sort_unstable();
    let mut folders: Vec<_> = files.iter().map(|&file| tree.files[file].folder).collect();
    folders.dedup();
    let places: HashMap<_, _> = folders.iter().zip(places_of(tree, &folders, &HOLDERS)).collect();
    grouped(files.into_iter().map(|file| {
        let (name, folder) = (&*tree.files[file].name, tree.files[file].folder);
        let (mut place, word) = (places[&folder].clone(), word_in(name));
        if let Some(word) = &word {
            if place.split.as_ref().is_some_and(|split| split != word.split) {
                let sure = Some(place_of(tree, folder, &HOLDERS, false));
                place = sure.filter(|it| it.split.is_none()).unwrap_or(Place::alone(folder));
            }
            place.split = Some(word.split.to_owned());
        }
        let below_top = &tree.folders[folder].path[tree.folders[place.top].path.len()..];
        place.steps.push([below_top, word.as_ref().map_or(name, |word| &word.pattern)].concat());
        Member { folder, place, files: vec![file] }
    }))
}

/// `annotations.json` or `all.json` beside its splits.
fn drop_wholes(finder: &mut Finder, groups: &mut Vec<Group>) {
    let bare = |group: &Group| {
        let (root, mut steps) = group.place().key();
        let name = steps.pop().unwrap_or_default();
        steps.retain(|step| step != "*");
        let words = stem(&name).split(['-', '_', '.', '*', ' ']);
        let words = words.filter(|word| !word.is_empty() && !WHOLE.matches(word));
        (root, steps, words.collect::<Vec<_>>().join("_"))
    };
    let has_train =
        |it: &Group| it.members.iter().any(|it| it.place.split.as_deref() == Some(TRAIN));
    let cut = groups.iter().filter(|group| group.members.len() > 1 && has_train(group));
    let cut: HashSet<_> = cut.map(bare).collect();
    for whole in groups.extract_if(.., |group| !group.has_splits() && cut.contains(&bare(group))) {
        whole.files().for_each(|file| finder.skip(file, TWICE));
    }
}
