//! What the name of an array, or of its file, says that it holds.

use crate::splits::{TRAIN, split_glued, split_named};
use crate::target::names_labels;

/// In order of preference. These name labels whatever the array holds.
const LABELS: [&str; 10] =
    ["y", "labels", "label", "gnd", "target", "targets", "gt", "groundtruth", "ys", "truth"];
/// Words that make a longer name one of labels, if the array could hold classes.
const LABEL_WORDS: [&str; 10] =
    ["y", "label", "labels", "lbl", "lab", "target", "targets", "class", "classes", "gnd"];
const FEATURES: [&str; 8] =
    ["x", "data", "fea", "features", "feature", "feats", "inputs", "images"];
const UNLABELLED: [&str; 15] = [
    "x",
    "features",
    "feats",
    "images",
    "image",
    "img",
    "embeddings",
    "embedding",
    "emb",
    "weights",
    "weight",
    "bias",
    "counts",
    "indices",
    "idx",
];

/// A name without its split, as `y` of `y_train` and of `trainY`.
pub struct Name {
    pub base: String,
    pub split: Option<&'static str>,
    words: Vec<String>,
}

impl Name {
    pub fn new(name: &str) -> Self {
        let mut spaced = String::new();
        for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
            spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
            spaced.push(letter.to_ascii_lowercase());
        }
        let words = spaced.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let words: Vec<_> = words.map(str::to_owned).collect();
        let whole = words.concat();
        let is_known = |base: &&str| LABELS.contains(base) || FEATURES.contains(base);
        let of_all = || whole.strip_prefix("all").or(whole.strip_suffix("all")).filter(is_known);
        let (split, base) = match split_glued(&whole, |base| is_known(&base)) {
            Some((split, base)) => (Some(split), base.to_owned()),
            None => (None, of_all().unwrap_or(&whole).to_owned()),
        };
        Self { base, split, words }
    }

    /// Lower is likelier. A whole set comes before its training split, and that before the others.
    pub fn label_rank(&self) -> Option<(usize, usize)> {
        let split = self.split.map_or(0, |split| 1 + usize::from(split != TRAIN));
        let is_training = || self.words.iter().any(|word| split_named(word) == Some(TRAIN));
        match LABELS.iter().position(|name| *name == self.base) {
            Some(rank) => Some((split, rank)),
            None if names_labels(&self.base) => Some((3, 0)),
            None => self.has_word(&LABEL_WORDS).then(|| (4, usize::from(!is_training()))),
        }
    }

    pub fn is_surely_labels(&self) -> bool {
        LABELS.contains(&&*self.base)
    }

    pub fn is_features(&self) -> bool {
        FEATURES.contains(&&*self.base)
    }

    /// Whether it names something other than labels, or a table that has them.
    pub fn is_unlabelled(&self) -> bool {
        (self.base == "x" || self.has_word(&UNLABELLED)) && self.label_rank().is_none()
    }

    fn has_word(&self, any: &[&str]) -> bool {
        self.words.iter().any(|word| any.contains(&&**word))
    }
}
