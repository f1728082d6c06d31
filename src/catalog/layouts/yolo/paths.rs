//! Where the paths in a YAML file, and in its lists, may lead.
//!
//! They were often written on another machine, or for another working folder. So each is tried as
//! it stands, and then by its longest end that is there.

use crate::layouts::annotated::words::sure_split;

/// So many names at the end of a path are looked up.
const MOST_NAMES: usize = 8;
/// How many folders above a YAML file the end of a path may start.
const LEVELS: usize = 3;

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.as_bytes().get(1) == Some(&b':')
}

/// `folder` ends in `/` or is empty, and so does the result.
pub fn joined(folder: &str, path: &str) -> String {
    let start = if path.starts_with(['/', '\\']) { "/" } else { "" };
    let mut joined = if is_absolute(path) { start } else { folder }.to_owned();
    for name in path.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")) {
        let (above, last) = lrid_store::tree::parent_and_name(&joined);
        if name == ".." && !matches!(last, "" | "." | "..") {
            joined.truncate(above.len());
        } else {
            joined.extend([name, "/"]);
        }
    }
    joined
}

/// The places that `path` may mean in a file of `folder`, the likeliest first. Each ends in `/`.
pub fn meanings(folder: &str, base: &str, path: &str) -> Vec<String> {
    let names = |path: &'_ str| -> Vec<String> {
        let names = path.split(['/', '\\']).filter(|name| !name.trim_matches('.').is_empty());
        names.map(str::to_owned).collect()
    };
    let (own, has_base) = (names(path), !is_absolute(path) && !names(base).is_empty());
    let mut found = Vec::new();
    // Roboflow writes ../train/images for train/images.
    if path.starts_with("../") && !has_base && !own.is_empty() {
        found.push(joined(folder, &own.join("/")));
    }
    found.extend([joined(&joined(folder, base), path), joined(folder, path)]);
    // The trainer takes `path:` to start in the working folder.
    found.extend(has_base.then(|| joined(&joined("", base), path)));

    let all = if has_base { [names(base), own.clone()].concat() } else { own.clone() };
    // An end without the name of its split would be the same for all splits.
    let shortest =
        all.iter().rev().take(3).position(|name| sure_split(name).is_some()).unwrap_or(0) + 1;
    // Further up, a short end would fit any data set.
    let shortest_above = if has_base { own.len() + 1 } else { own.len().min(3) };
    for length in (shortest..=all.len().min(MOST_NAMES)).rev() {
        let end = all[all.len() - length..].join("/");
        let levels = if length < shortest_above { 0 } else { LEVELS };
        found.extend((0..=levels).map(|up| joined(folder, &("../".repeat(up) + &end))));
    }
    found
}

/// The path with `new` in place of its last folder named `old`.
pub fn with_other_folder(path: &str, old: &str, new: &str) -> Option<String> {
    let mut names: Vec<_> = path.split('/').collect();
    *names.iter_mut().rfind(|name| **name == old)? = new;
    Some(names.join("/"))
}
