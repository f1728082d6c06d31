//! What is wrong with annotations, and the words for it.

use std::fmt::{self, Display, Formatter};

use crate::limits::{
    MAX_ANNOTATION_BYTES, MAX_DISTINCT, MAX_DISTINCT_BYTES, MAX_MASK_PIXELS, MAX_MASK_SIDE,
    MAX_MASK_VALUES, MAX_YAML_ALIASES, MAX_YAML_BYTES, MAX_YAML_DEPTH,
};
use crate::text::Shown;

#[derive(Debug, Clone, PartialEq)]
pub enum AnnotationError {
    LargeFile,

    // COCO.
    NotCoco,
    LargeValue,
    SecondList(Shown),
    NoId { key: &'static str, value: Option<Shown> },
    UndeclaredCategory(i64),
    TwoNames(i64, [Shown; 2]),
    ManyCategories,

    // YOLO.
    NotObject(Shown),
    UnnamedClass { code: i64, declared: usize },
    NotYaml(String),
    LargeYaml,
    NotNames,

    // VOC.
    NotVoc(Shown),
    NoName,
    Entity,

    // The formats of lines that have a signature.
    OddLine { line: Shown, form: &'static str },

    // Masks.
    NotPng,
    LargeMask { width: u32, height: u32 },
    Photograph,
}

impl Display for AnnotationError {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let most = MAX_ANNOTATION_BYTES >> 20;
        out.write_str(&match self {
            Self::LargeFile => format!(
                "the file is over the limit of {most} MiB for the annotations of one picture: move \
                 it away"
            ),

            Self::NotCoco => "this is not COCO, which is a JSON object with lists of images, \
                              annotations and categories"
                .into(),
            Self::LargeValue => format!(
                "an annotation or another value is over the limit of {most} MiB: look for a quote \
                 or a bracket that is never closed"
            ),
            Self::SecondList(key) => format!("there is a second list of {key}: join the two"),
            Self::NoId { key, value: Some(value) } => {
                format!("the {key} {value} is not a whole number: correct it")
            }
            Self::NoId { key, value: None } => format!("an item has no {key}: add it"),
            Self::UndeclaredCategory(id) => format!(
                "category {id} is not declared: add it to the categories, or correct the annotation"
            ),
            Self::TwoNames(id, [first, second]) => {
                format!("category {id} is both {first} and {second}: give each an id of its own")
            }
            Self::ManyCategories => format!(
                "the categories are over the limit of {} million (or {} MiB)",
                MAX_DISTINCT / 1_000_000,
                MAX_DISTINCT_BYTES >> 20
            ),

            Self::NotObject(line) => format!(
                "{line} is not the number of a class and then four or more coordinates: correct \
                 the line, or move the file away if it holds no labels"
            ),
            Self::UnnamedClass { code, declared } => format!(
                "class {code} is not declared (the names are {declared}, and a list of them counts \
                 from 0): add its name, or correct the line"
            ),
            Self::NotYaml(reason) => format!("this is not valid YAML ({reason}): correct it"),
            Self::LargeYaml => format!(
                "the YAML is over the limit of {} MiB, {MAX_YAML_ALIASES} aliases or \
                 {MAX_YAML_DEPTH} levels: leave only the names and the splits in it",
                MAX_YAML_BYTES >> 20
            ),
            Self::NotNames => "the names of the classes must be a list, or map each whole number \
                               to one name: correct them"
                .into(),

            Self::NotVoc(tag) => format!(
                "Pascal VOC has one 'annotation' around all else, and this is {tag}: move the file \
                 away"
            ),
            Self::NoName => "an object has no name: add one, or delete the object".into(),
            Self::Entity => "the XML has an entity of its own, and none is ever expanded: write \
                             its text out"
                .into(),

            Self::OddLine { line, form } => format!(
                "{line} is not {form}, as the other lines are: correct the line, or move the file \
                 away if it holds no labels"
            ),

            Self::NotPng => "this is not a PNG file: save the mask as one".into(),
            Self::LargeMask { width, height } => format!(
                "{width} by {height} pixels are over the limit of {MAX_MASK_PIXELS} in all or \
                 {MAX_MASK_SIDE} a side: cut the mask into tiles"
            ),
            Self::Photograph => format!(
                "the mask has more than the limit of {MAX_MASK_VALUES} colours or values, as a \
                 photograph does: move it away"
            ),
        })
    }
}
