//! Skips the discovered files whose first bytes show that they hold no rows.

use std::sync::LazyLock;

use lrid_core::error::Result;
use lrid_read::splits::{split_in, split_named};
use lrid_read::text::without_bom;
use lrid_store::tree::{FileId, FileType};
use regex::bytes::Regex;

use crate::finder::Finder;
use crate::layouts::table::extensions::DVC;

const PEEK_BYTES: usize = 1 << 16;
const LFS_POINTER: &[u8] = b"version https://git-lfs";
/// An object with no list or object in this many bytes has a very long text, as a row may.
const LONG_TEXT: usize = 60_000;
const FEWEST_XML_LABELS: usize = 3;

/// Tells from the first bytes why a file holds no rows.
type Test = fn(&[u8]) -> Option<&'static str>;

/// A file that the user has named is left alone, and so is one that cannot be read: it fails later.
pub fn sift(finder: &mut Finder, files: &[FileId]) -> Result<()> {
    let (tree, mut doubtful) = (finder.tree, Vec::new());
    for &id in files {
        let file = &tree.files[id];
        if file.is_named || !finder.is_free(id) {
            continue;
        }
        let is_here = |name: &str| {
            let folder = format!("{}{name}/", tree.folders[file.folder].path);
            tree.file_in(file.folder, name).is_some() || tree.folder_at(&folder).is_some()
        };
        if file.kind == FileType::Stream {
            finder.skip(id, "it is a pipe or a device");
        } else if file.name.strip_suffix(DVC).is_some_and(is_here) {
            finder.skip(id, "it is DVC's record of data that is here");
        } else if test_for(&file.name).is_some() {
            doubtful.push(id);
        }
    }
    let mut others = Vec::new();
    finder.each_head(&doubtful, PEEK_BYTES, |file, head| {
        let name = &tree.files[file].name;
        // A split that is empty, damaged or a pointer to its data, must fail and not vanish.
        let is_split = name.strip_suffix(".json").and_then(split_named).is_some();
        let may_be_split =
            |head: &[u8]| is_split || (head.trim_ascii().is_empty() && split_in(name).is_some());
        let head = head.ok().filter(|head| !head.starts_with(LFS_POINTER) && !may_be_split(head));
        others.extend(head.and_then(|head| Some((file, test_for(name)?(&head)?))));
    })?;
    for (file, reason) in others {
        finder.skip(file, reason);
    }
    Ok(())
}

/// Most `.json` files describe a data set, and most `.ts` files are code.
fn test_for(name: &str) -> Option<Test> {
    let (_, extension) = name.rsplit_once('.')?;
    let tests: [(_, Test); 3] = [("json", json), ("xml", xml), ("ts", time_series)];
    tests.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(extension)).map(|it| it.1)
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are constants")
}

/// Rows are a list, or an object with a list or another object in it or after it.
fn json(head: &[u8]) -> Option<&'static str> {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m-u)^[ \t]*/[/*]|[,{\[][ \t]+/[/*][^"\n]*$"#));
    let head = &*without_bom(head);
    let has_rows = match head.trim_ascii_start() {
        [b'[', ..] => true,
        [b'{', rest @ ..] => rest.len() >= LONG_TEXT || memchr::memchr2(b'{', b'[', rest).is_some(),
        _ => false,
    };
    // Settings may have comments, for which the reader would fail the file.
    (!has_rows || COMMENT.is_match(head)).then_some("it is JSON with no rows")
}

/// Most XML is settings. Data has many labels, and what describes one picture has a layout.
fn xml(head: &[u8]) -> Option<&'static str> {
    static ROOT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)<([\w:.-]+)"));
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?i-u)\s(label|category)\s*=\s*["']|<(label|class|category|target)>[^<]"#)
    });
    const OTHER_ROOTS: [&str; 8] =
        ["annotation", "odoo", "plugin", "module", "project", "config", "rss", "feed"];
    let head = &*without_bom(head);
    let has_labels = ROOT.captures(head).is_some_and(|root| {
        let is_other = OTHER_ROOTS.iter().any(|name| name.as_bytes() == &root[1]);
        &root[1] == b"annotations"
            || (!is_other && LABEL.find_iter(head).nth(FEWEST_XML_LABELS).is_some())
    });
    (!has_labels).then_some("it is XML with no labelled rows")
}

/// sktime's files open with a comment or a setting, after any byte-order mark.
fn time_series(head: &[u8]) -> Option<&'static str> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?-u)^[\s\x80-\xff]*(#([^!]|$)|%|@\w+[ \t])"));
    let text: Vec<_> = head.iter().copied().filter(|byte| *byte != 0).collect();
    (!START.is_match(&text)).then_some("it is code")
}
