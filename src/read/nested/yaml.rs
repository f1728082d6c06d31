//! The YAML file of a data set: the names of its classes, and the paths of its splits.

use std::rc::Rc;

use foldhash::HashMap;
use saphyr_parser::{Event, Parser};

use crate::fault::{AnnotationError, Fault, Result};
use crate::limits::{MAX_YAML_ALIASES, MAX_YAML_BYTES, MAX_YAML_DEPTH};

#[derive(Default)]
pub struct Settings {
    /// Each after its code, in order.
    pub names: Option<Vec<(i64, String)>>,
    /// The other keys, each with its text or with each text of its list.
    pub texts: Vec<(String, String)>,
}

/// An alias shares its node, so nothing is ever expanded.
pub(super) enum Node {
    Text(String),
    List(Vec<Rc<Node>>),
    /// Keys and values in turn.
    Map(Vec<Rc<Node>>),
}

impl Node {
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(members) = self else { return None };
        members.as_chunks().0.iter().find(|[own, _]| own.text() == Some(key)).map(|[_, it]| &**it)
    }

    /// Those of a list, or else the node itself.
    pub(super) fn items(&self) -> impl Iterator<Item = &Self> {
        let (list, own) =
            if let Self::List(all) = self { (&all[..], None) } else { (&[][..], Some(self)) };
        list.iter().map(|it| &**it).chain(own)
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

pub fn settings(bytes: &[u8]) -> Result<Settings> {
    if bytes.len() > MAX_YAML_BYTES {
        return Err(AnnotationError::LargeYaml.into());
    }
    let (root, mut settings) =
        (document(&encoding_rs::UTF_8.decode(bytes).0)?, Settings::default());
    let Some(Node::Map(members)) = root.as_deref() else {
        return Ok(settings);
    };
    for [key, value] in members.as_chunks().0 {
        let Some(key) = key.text() else { continue };
        let texts = match (key, &**value) {
            ("names", Node::List(_) | Node::Map(_)) => {
                settings.names = Some(names(value).ok_or(AnnotationError::NotNames)?);
                continue;
            }
            ("classes", Node::List(_) | Node::Map(_)) => {
                settings.names = settings.names.or_else(|| names(value));
                continue;
            }
            (_, Node::List(items)) => &items[..],
            _ => std::slice::from_ref(value),
        };
        // A long key is no split's, and would be copied for each text.
        let texts = texts.iter().filter_map(|it| it.text()).filter(|_| key.len() < 32);
        settings.texts.extend(texts.map(|text| (key.to_owned(), text.to_owned())));
        if settings.texts.len() > MAX_YAML_BYTES {
            return Err(AnnotationError::LargeYaml.into());
        }
    }
    Ok(settings)
}

pub(super) fn names(node: &Node) -> Option<Vec<(i64, String)>> {
    let name = |node: &Rc<Node>| node.text().map(str::to_owned);
    let coded = |[code, text]: &[Rc<Node>; 2]| Some((code.text()?.parse().ok()?, name(text)?));
    let mut names: Vec<_> = match node {
        Node::List(all) => (0..).zip(all).map(|(code, it)| Some((code, name(it)?))).collect(),
        Node::Map(all) => all.as_chunks().0.iter().map(coded).collect(),
        Node::Text(_) => None,
    }?;
    names.sort_unstable();
    names.is_sorted_by(|one, next| one.0 < next.0).then_some(names)
}

/// The first one.
pub(super) fn document(text: &str) -> Result<Option<Rc<Node>>> {
    let (mut open, mut anchors, mut aliases) = (Vec::new(), HashMap::default(), 0);
    for event in Parser::new_from_str(text) {
        let (event, _) = event.map_err(|error| Fault {
            line: Some(error.marker().line() as u64),
            ..AnnotationError::NotYaml(error.info().to_owned()).into()
        })?;
        aliases += usize::from(matches!(event, Event::Alias(_)));
        if aliases > MAX_YAML_ALIASES || open.len() > MAX_YAML_DEPTH {
            return Err(AnnotationError::LargeYaml.into());
        }
        let (anchor, node) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, Vec::new()));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (anchor, items) = open.pop().unwrap_or_default();
                let node = if event == Event::SequenceEnd { Node::List } else { Node::Map };
                (anchor, Rc::new(node(items)))
            }
            Event::Scalar(text, _, anchor, _) => (anchor, Rc::new(Node::Text(text.into_owned()))),
            // One that lies inside its own anchor stands for nothing.
            Event::Alias(anchor) => {
                (0, anchors.get(&anchor).map_or_else(|| Rc::new(Node::List(Vec::new())), Rc::clone))
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, Rc::clone(&node));
        }
        match open.last_mut() {
            Some((_, items)) => items.push(node),
            None => return Ok(Some(node)),
        }
    }
    Ok(None)
}
