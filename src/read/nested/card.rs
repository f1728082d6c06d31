//! What the YAML at the top of a Hugging Face data set card declares.

use std::sync::Arc;

use super::yaml::{Node, document, names};
use crate::fault::{AnnotationError, Result};
use crate::limits::MAX_YAML_BYTES;
use crate::splits::TRAIN;

/// A column that a publisher declares to hold classes, with each code and its name if they are given.
pub type Target = (String, Option<Arc<[(i64, String)]>>);

pub struct Card {
    pub configs: Vec<Config>,
    /// After the name of each config.
    pub targets: Vec<(String, Vec<Target>)>,
}

pub struct Config {
    pub name: String,
    /// Each split with a pattern of its files, from the card's folder. Where there is no split, the
    /// names of the files tell it.
    pub files: Vec<(Option<String>, String)>,
    pub targets: Vec<Target>,
}

/// The text between the `---` that opens a file and the next.
pub fn front_matter(head: &[u8]) -> Option<String> {
    let text = encoding_rs::UTF_8.decode(head).0;
    let (first, rest) = text.trim_start().split_once('\n')?;
    (first.trim_end() == "---").then(|| rest.split("\n---").next().unwrap_or(rest).to_owned())
}

impl Card {
    /// `None` if it declares nothing about data, as that of a model or a web page does not.
    pub fn parse(text: &str) -> Option<Result<Self>> {
        let has = |key| text.lines().any(|line| line.starts_with(key));
        if !has("configs:") {
            // Without its list of files, a card only adds names, and a fault in it loses no sample.
            return has("dataset_info:").then(|| Self::read(text)).filter(Result::is_ok);
        }
        Some(Self::read(text))
    }

    fn read(text: &str) -> Result<Self> {
        if text.len() > MAX_YAML_BYTES {
            return Err(AnnotationError::LargeYaml.into());
        }
        let root = document(text)?;
        let all =
            |key| root.as_deref().and_then(|root| root.get(key)).into_iter().flat_map(Node::items);
        let name_of = |node: &Node| {
            node.get("config_name").and_then(Node::text).unwrap_or("default").to_owned()
        };
        let mut targets: Vec<_> =
            all("dataset_info").map(|it| (name_of(it), class_labels(it))).collect();
        targets.retain(|(_, own)| !own.is_empty());
        targets.sort_by(|one, other| one.0.cmp(&other.0));
        // Aliases and a long `data_dir` multiply what the patterns take.
        let mut budget = 4 * MAX_YAML_BYTES;
        let config = |node: &Node| {
            let name = name_of(node);
            let own =
                targets.binary_search_by(|it| it.0.cmp(&name)).map(|nth| targets[nth].1.clone());
            let targets = own.unwrap_or_else(|_| class_labels(node));
            Some(Config { files: files(node, &mut budget)?, targets, name })
        };
        let configs =
            all("configs").map(config).collect::<Option<_>>().ok_or(AnnotationError::LargeYaml)?;
        Ok(Self { configs, targets })
    }
}

/// `data_files` is a pattern, a list of them, or a list of splits with theirs.
fn files(config: &Node, budget: &mut usize) -> Option<Vec<(Option<String>, String)>> {
    let folder = config
        .get("data_dir")
        .and_then(Node::text)
        .map(|it| it.trim_start_matches("./").trim_end_matches('/'))
        .filter(|it| !matches!(*it, "" | "."))
        .map(|it| format!("{it}/"))
        .unwrap_or_default();
    let mut files = Vec::new();
    for entry in config.get("data_files").into_iter().flat_map(Node::items) {
        let split = entry.get("split").and_then(Node::text).unwrap_or(TRAIN);
        let patterns = entry.get("path").unwrap_or(entry).items().filter_map(Node::text);
        for pattern in patterns {
            *budget = budget.checked_sub(split.len() + folder.len() + pattern.len())?;
            files.push((Some(split.to_owned()), format!("{folder}{pattern}")));
        }
    }
    if files.is_empty() {
        *budget = budget.checked_sub(folder.len())?;
        files.push((None, format!("{folder}**")));
    }
    Some(files)
}

/// The features that are a `class_label`, or a list of them.
fn class_labels(info: &Node) -> Vec<Target> {
    let target = |feature: &Node| {
        let kind = ["dtype", "sequence", "list"].iter().find_map(|key| feature.get(key))?;
        let codes = kind.get("class_label")?.get("names").and_then(names);
        Some((feature.get("name")?.text()?.to_owned(), codes.map(Arc::from)))
    };
    info.get("features").into_iter().flat_map(Node::items).filter_map(target).collect()
}
