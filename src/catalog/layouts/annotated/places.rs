//! Which folders of annotations make a data set, and which split each is, by their names alone.

use foldhash::{HashMap, HashSet};
use lrid_read::splits::is_weak;
use lrid_store::tree::{FolderId, Tree};

use super::is_open;
use super::words::{Pattern, WHOLE, Word, word_in};
use crate::dataset::Split;

/// How many folders up a name may still say something of a file.
const LEVELS: usize = 5;

/// Where a folder lies in its data set. The folders of one data set have the same [`Place::key`].
#[derive(Debug, Clone)]
pub struct Place {
    pub split: Split,
    /// The folder of the whole data set.
    pub root: FolderId,
    /// The names that lead from the root to the annotations, with a star for the split.
    pub steps: Vec<String>,
    /// The folder that the steps lead to. All below it is of the same split.
    pub top: FolderId,
    /// The name that says what the files are, such as `labels`.
    pub holder: Option<String>,
    is_sure: bool,
}

pub type Key = (FolderId, Vec<String>);

impl Place {
    /// A folder that is a data set by itself.
    pub fn alone(folder: FolderId) -> Self {
        let steps = Vec::new();
        Self { split: None, root: folder, steps, top: folder, holder: None, is_sure: true }
    }

    pub fn key(&self) -> Key {
        (self.root, self.steps.clone())
    }

    pub fn pattern(&self, tree: &Tree) -> String {
        tree.folders[self.root].path.clone() + &self.steps.join("/")
    }
}

/// `holders` matches a name such as `labels`. The split is just above that folder, or below it.
///
/// Above the given paths a name may be anything, such as `/home/ann`. There it counts only just
/// above a split.
pub fn place_of(tree: &Tree, folder: FolderId, holders: &Pattern, with_unsure: bool) -> Place {
    let (mut folders, mut names) = (vec![folder], Vec::new());
    for above in tree.above(folder).skip(1).take(LEVELS) {
        let name = tree.folders[folders[names.len()]].name();
        if name.trim_matches('.').is_empty() {
            break;
        }
        folders.push(above);
        names.push(name.to_owned());
    }
    let doubted = |word: Word| Word { is_sure: word.is_sure && !is_weak(word.split), ..word };
    let words: Vec<_> = names.iter().map(|name| word_in(name).map(doubted)).collect();
    let bare = |at: usize| match &words[at] {
        Some(word) => word.pattern.trim_matches(['*', '-', '_', '.', ' ']),
        None => &names[at],
    };
    let held = (0..names.len().min(LEVELS - 1)).find(|&at| {
        holders.matches(bare(at))
            && (at == 0 || words[at - 1].is_some() || is_open(tree, folders[at]))
    });
    let holder = held.map(|at| bare(at).to_owned());

    let near = words.iter().take(held.unwrap_or(0) + 2).enumerate();
    let mut near: Vec<_> = near.filter_map(|(at, word)| Some((at, word.as_ref()?))).collect();
    if !with_unsure || near.iter().any(|(_, word)| word.is_sure) {
        near.retain(|(_, word)| word.is_sure);
    }
    // As in train/city/masks. The name between is then no part of the key.
    let far =
        held.map(|held| held + 2).filter(|&at| with_unsure && near.is_empty() && at < names.len());
    let far = far.filter(|&at| tree.folders[folders[at]].is_walked);
    let far = far.and_then(|at| Some((at, words[at].as_ref().filter(|word| word.is_sure)?)));
    near.extend(far);
    // The split may be named twice, as in train/train_labels.
    let split = near.first().map(|(_, word)| word.split);
    near.retain(|(_, word)| Some(word.split) == split);
    let marked = near.iter().map(|(at, _)| *at).chain(held);
    let Some((low, high)) = marked.clone().min().zip(marked.max()) else {
        return Place::alone(folder);
    };
    for (at, word) in &near {
        names[*at].clone_from(&word.pattern);
    }
    if let Some((at, _)) = far {
        names[at - 1] = "**".into();
    }
    Place {
        split: split.map(str::to_owned),
        root: folders[high + 1],
        steps: names.drain(low..=high).rev().collect(),
        top: folders[low],
        holder,
        is_sure: far.is_none() && near.iter().all(|(_, word)| word.is_sure),
    }
}

/// A doubtful word is a split only beside another split, and there any name is one.
pub fn places_of(tree: &Tree, folders: &[FolderId], holders: &Pattern) -> Vec<Place> {
    let mut places: Vec<_> = folders.iter().map(|&it| place_of(tree, it, holders, true)).collect();
    let mut splits = HashMap::<Key, HashSet<Split>>::default();
    for place in &places {
        splits.entry(place.key()).or_default().insert(place.split.clone());
    }
    for (&folder, place) in folders.iter().zip(&mut places) {
        if !place.is_sure && splits[&place.key()].len() < 2 {
            *place = place_of(tree, folder, holders, false);
        }
        let below_top = tree.above(folder).take_while(|&it| it != place.top).last();
        let Some(top) = below_top.filter(|_| place.split.is_none()) else { continue };
        let mut starred = place.key();
        starred.1.push("*".into());
        if splits.contains_key(&starred) {
            let name = tree.folders[top].name().to_owned();
            place.top = top;
            if WHOLE.matches(&name) {
                place.steps.push(name);
            } else {
                (place.split, place.steps) = (Some(name), starred.1);
            }
        }
    }
    places
}
