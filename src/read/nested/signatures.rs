//! The tools whose JSON or XML is known by its keys, and where each keeps its labels.

use foldhash::HashSet;

use super::json_text::unquoted;
use super::path::Found;
use crate::text::decode;

/// All paths start at the top of a document. In XML, that is inside the outermost element.
pub struct Signature {
    pub name: &'static str,
    /// A document has all of these.
    marks: &'static [&'static str],
    /// The parts of a document that are its rows. Empty where the document is one row.
    pub rows: &'static str,
    /// The first of these that has any label is the target.
    targets: &'static [&'static str],
    /// What tells the questions of a project apart. `[?]` in a target stands for a test of it.
    question: Option<&'static str>,
    /// The list that has an item for each sample of a row.
    pub samples: Option<&'static str>,
    /// The classes that the document declares.
    pub classes: Option<&'static str>,
    /// The key of a row that may name its split.
    pub split: Option<&'static str>,
    /// What a sample is, where that is a choice.
    pub note: Option<&'static str>,
    /// Whether a document describes one picture or text.
    pub is_one_item: bool,
}

const PLAIN: Signature = Signature {
    name: "",
    marks: &[],
    rows: "",
    targets: &[],
    question: None,
    samples: None,
    classes: None,
    split: None,
    note: None,
    is_one_item: false,
};
/// The parts of a skeleton have a parent, and are no classes.
const CVAT_CLASSES: Option<&str> = Some("meta.*.labels.label[parent=].name");
/// So many questions of a project are told apart.
const MOST_QUESTIONS: usize = 32;

const SIGNATURES: &[Signature] = &[
    Signature {
        name: "labelme",
        marks: &["shapes", "imagePath"],
        rows: "shapes",
        targets: &["shapes[].label"],
        is_one_item: true,
        ..PLAIN
    },
    Signature {
        name: "voc",
        marks: &["object.bndbox"],
        rows: "object",
        targets: &["object[].name"],
        is_one_item: true,
        ..PLAIN
    },
    Signature {
        name: "cvat",
        marks: &["version", "track.label"],
        rows: "track",
        targets: &["track[].label"],
        split: Some("subset"),
        samples: Some("track[].*[outside!=1].frame"),
        classes: CVAT_CLASSES,
        note: Some("a track was counted once for each frame that it is in"),
        ..PLAIN
    },
    Signature {
        name: "cvat",
        marks: &["version", "image.name"],
        rows: "image",
        targets: &["image[].*.label"],
        split: Some("subset"),
        classes: CVAT_CLASSES,
        ..PLAIN
    },
    Signature {
        name: "label studio",
        marks: &["annotations[].result"],
        targets: &[
            "annotations[was_cancelled!=true].result[?].value.*labels",
            "annotations[was_cancelled!=true].result[?].value.choices",
            "annotations[was_cancelled!=true].result[?].value.taxonomy[][-1]",
        ],
        question: Some("annotations[].result[].from_name"),
        ..PLAIN
    },
    Signature {
        name: "label studio",
        marks: &["completions[].result"],
        targets: &[
            "completions[was_cancelled!=true].result[?].value.*labels",
            "completions[was_cancelled!=true].result[?].value.choices",
        ],
        question: Some("completions[].result[].from_name"),
        ..PLAIN
    },
    Signature {
        name: "label studio",
        marks: &["result", "completed_by"],
        targets: &["result[?].value.*labels", "result[?].value.choices"],
        question: Some("result[].from_name"),
        is_one_item: true,
        ..PLAIN
    },
    Signature {
        name: "leaf",
        marks: &["users", "user_data"],
        rows: "user_data.*",
        targets: &["user_data.*.y"],
        ..PLAIN
    },
    Signature {
        name: "intents",
        marks: &["intents[].tag", "intents[].patterns"],
        rows: "intents",
        targets: &["intents[].tag"],
        samples: Some("intents[].patterns"),
        ..PLAIN
    },
];

fn first_key(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

/// That of some documents, which have these `keys` between them.
pub fn signature_of(documents: &[&[u8]], keys: &[String]) -> Option<&'static Signature> {
    let has_key = |mark: &&str| keys.iter().any(|key| key == first_key(mark));
    let is_there = |mark: &&str| {
        *mark == first_key(mark) || documents.iter().any(|it| Found::of(it, mark).is_reached)
    };
    SIGNATURES.iter().find(|it| it.marks.iter().all(has_key) && it.marks.iter().all(is_there))
}

/// Whether a document that starts with this key may have a signature.
pub fn may_start_one(key: &str) -> bool {
    SIGNATURES.iter().any(|it| it.marks[0] == key)
}

impl Signature {
    /// The target of these documents, and then the other paths that hold labels.
    pub fn targets(&self, documents: &[&[u8]]) -> Vec<String> {
        let Some(question) = self.question else {
            return self.targets.iter().map(|path| (*path).to_owned()).collect();
        };
        let count = |path: &str| -> usize {
            let found = documents.iter().map(|document| Found::of(document, path));
            found.filter(|it| it.is_reached).map(|it| it.values.len()).sum()
        };
        let (mut seen, key) = (HashSet::default(), question.rsplit('.').next().unwrap_or_default());
        let names = documents.iter().flat_map(|document| Found::of(document, question).values);
        let tests = names.filter(|name| seen.insert(*name)).take(MOST_QUESTIONS);
        let tests: Vec<_> = tests.map(|it| format!("[{key}={}]", decode(&unquoted(it)))).collect();
        let mut targets = Vec::new();
        for target in self.targets.iter().filter(|it| count(&it.replace("[?]", "[]")) > 0) {
            let each = tests.iter().map(|test| target.replace("[?]", test));
            let mut each: Vec<_> = each.map(|it| (count(&it), it)).filter(|it| it.0 > 0).collect();
            each.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
            match each.len() {
                0 | 1 => targets.push(target.replace("[?]", "[]")),
                _ => targets.extend(each.into_iter().map(|(_, path)| path)),
            }
        }
        targets
    }
}

/// The name of a signature's path, without the tests that only pass over what was withdrawn.
pub fn title_of(path: &str) -> String {
    let step = |step: &str| match step.split_once('[') {
        Some((key, test)) if test.contains("!=") => format!("{key}[]"),
        _ => step.to_owned(),
    };
    path.split('.').map(step).collect::<Vec<_>>().join(".")
}
