//! Wildcards, as a shell and Python's `fnmatch` have them: `*`, `?`, `[a-z]` and `[!a-z]`.

pub const WILDCARDS: [char; 3] = ['*', '?', '['];

/// Whether one name fits a pattern. A name that starts with a dot fits only a pattern that does.
pub fn fits(pattern: &str, name: &str) -> bool {
    if name.starts_with('.') && !pattern.starts_with('.') {
        return false;
    }
    if cfg!(windows) {
        return fits_case(&pattern.to_lowercase(), &name.to_lowercase());
    }
    fits_case(pattern, name)
}

/// Only the last star is ever tried again, so the time is at most the product of the lengths.
fn fits_case(mut pattern: &str, mut name: &str) -> bool {
    let mut last_star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            (pattern, last_star) = (rest, Some((rest, name.chars())));
            continue;
        }
        let mut characters = name.chars();
        let Some(character) = characters.next() else {
            return pattern.is_empty();
        };
        (pattern, name) = match (after(pattern, character), &mut last_star) {
            (Some(rest), _) => (rest, characters.as_str()),
            (None, Some((rest, taken))) => (*rest, (taken.next(), taken.as_str()).1),
            (None, None) => return false,
        };
    }
}

/// The rest of the pattern, if its start fits this character.
fn after(pattern: &str, character: char) -> Option<&str> {
    let mut characters = pattern.chars();
    let (first, rest) = (characters.next()?, characters.as_str());
    let listed = rest.strip_prefix('!').unwrap_or(rest);
    // A bracket that comes first in a set is one of its characters.
    let end = || listed.char_indices().skip(1).find(|(_, it)| *it == ']');
    let Some((end, _)) = (first == '[').then(end).flatten() else {
        return (first == '?' || first == character).then_some(rest);
    };
    let set: Vec<_> = listed[..end].chars().collect();
    let (mut left, mut is_listed) = (&set[..], false);
    while let [low, '-', high, more @ ..] | [low @ high, more @ ..] = left {
        (left, is_listed) = (more, is_listed || (*low..=*high).contains(&character));
    }
    (is_listed != rest.starts_with('!')).then(|| &listed[end + 1..])
}
