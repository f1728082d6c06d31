//! Places where a table is likelier to be something else than a data set whose target has no name.

use foldhash::HashSet;
use lrid_read::splits::{TEST, TRAIN};
use lrid_store::tree::Tree;

use super::groups::Group;
use super::names::{LABELS, MARKS, Name};
use crate::dataset::Evidence;
use crate::kinds::has_word;

#[rustfmt::skip]
const OUTPUT_FOLDERS: [&str; 12] = [
    "results", "result", "outputs", "logs", "log", "metrics", "reports", "figures", "predictions",
    "submissions", "runs", "checkpoints",
];

/// A test split with one of these in its name has no labels.
const UNLABELLED: [&str; 6] = ["features", "inputs", "unlabeled", "unlabelled", "blind", "nolabel"];

/// The folder of each file of labels, and its name without the word for them.
pub struct LabelFiles<'a>(HashSet<(&'a str, &'a str)>);

impl<'a> LabelFiles<'a> {
    pub fn new(names: &'a [Name]) -> Self {
        let place = |name: &'a Name| {
            Some((name.folder, name.before_word(&LABELS)?.trim_end_matches(MARKS)))
        };
        Self(
            names
                .iter()
                .filter(|name| name.split.as_deref() == Some(TRAIN))
                .filter_map(place)
                .collect(),
        )
    }

    /// As `train` beside `train_labels`, `X_test_scaled` beside `y_train`, or `a_train_pixels`
    /// beside `a_train_labels`. A bare `X_train` holds features wherever its labels are.
    fn describe(&self, name: &Name) -> bool {
        let is_x = name.rest.split(MARKS).next().is_some_and(|word| word.eq_ignore_ascii_case("x"));
        let rest = if is_x { "" } else { &name.rest };
        let mut rests = std::iter::once(rest).chain(rest.rsplit_once(MARKS).map(|it| it.0));
        let has_labels = rests.any(|rest| self.0.contains(&(name.folder, rest)));
        name.split.is_some()
            && name.before_word(&LABELS).is_none()
            && (has_labels || name.rest.eq_ignore_ascii_case("x"))
    }
}

pub fn doubt(
    tree: &Tree,
    Group { dataset, names }: &Group,
    labels: &LabelFiles,
) -> Option<&'static str> {
    let first = names[0];
    let is_output = |name: &str| OUTPUT_FOLDERS.iter().any(|it| it.eq_ignore_ascii_case(name));
    let is_test = names
        .iter()
        .all(|it| it.split.as_deref() == Some(TEST) && it.before_word(&LABELS).is_none());
    if labels.describe(first) {
        Some("its labels are in another file")
    } else if is_test && has_word(&first.rest, &UNLABELLED) {
        Some("it is named as a test split with no labels")
    } else if is_test && !dataset.declared_targets.is_empty() {
        Some("it lacks the target that is declared for it")
    } else if dataset.evidence == Evidence::None
        && tree.discovered_names(tree.files[first.table.file].folder).any(is_output)
    {
        Some("it lies among a program's results, and names no target")
    } else {
        None
    }
}
