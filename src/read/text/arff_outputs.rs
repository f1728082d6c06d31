//! The ways in which an ARFF file declares its outputs.

use foldhash::{HashMap, HashSet};
use lrid_store::tree::parent_and_name;
use lrid_store::{Kind, Stores};
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};

use crate::columns::{Columns, Declared, same_name};
use crate::fault::{Fault, Note, Result};
use crate::formats::Context;
use crate::limits::MAX_ROW_BYTES;
use crate::text::{decode, shown};

/// What the header says.
#[derive(Default)]
pub struct Outputs {
    /// KEEL's `@outputs`.
    pub listed: Option<String>,
    /// KEEL's `@inputs`. Without `@outputs`, the output is what they leave.
    pub inputs: Option<String>,
    /// The word after `% CLASSINDEX:`.
    pub class_index: Option<String>,
    /// MEKA keeps its options in the name of the relation.
    pub relation: String,
}

impl Outputs {
    /// Sets the output or the label columns. Returns a note where the declaration falls short.
    pub fn declare(&self, columns: &mut Columns, context: &Context) -> Result<Option<Note>> {
        if let Some(list) = &self.listed {
            return Ok(declare_listed(columns, list));
        }
        let width = columns.own;
        if let Some(inputs) = &self.inputs
            && let inputs = inputs.split(',').map(str::trim).collect::<HashSet<_>>()
            && let mut others = (0..width).filter(|it| !inputs.contains(&*columns.names[*it]))
            && let (Some(only), None) = (others.next(), others.next())
        {
            columns.output = Some(only);
            return Ok(None);
        }
        // A file that was converted keeps its old relation and class index, so Mulan's word is first.
        let mulan = mulan_labels(context, columns)?;
        let meka = meka_count(&self.relation).filter(|_| !matches!(mulan, Some(Ok(_))));
        let found = if let Some(count) = meka {
            let labels = count.unsigned_abs();
            match width.checked_sub(labels) {
                Some(_) if count > 0 => Ok((0..labels).collect()),
                Some(first) => Ok((first..width).collect()),
                None => Err(format!("-C {count}")),
            }
        } else if let Some(found) = mulan {
            found
        } else {
            match self.class_index.as_deref() {
                None | Some("" | "none" | "no") => return Ok(None),
                Some("last") => Ok(vec![columns.last]),
                Some(word) => match position_of(word) {
                    Some(position) if (1..=width).contains(&position) => Ok(vec![position - 1]),
                    _ => Err(format!("CLASSINDEX: {word}")),
                },
            }
        };
        Ok(match found {
            Ok(outputs) => declare_all(columns, outputs, true),
            Err(unknown) => Some(Note::UnknownOutput(shown(unknown))),
        })
    }
}

/// From 1, in figures or in words.
fn position_of(word: &str) -> Option<usize> {
    let ordinal = ["first", "second", "third", "fourth", "fifth"].iter().position(|it| *it == word);
    ordinal.map(|nth| nth + 1).or_else(|| word.parse().ok())
}

/// Several outputs are the labels of one sample if each is 0 or 1. Else they are as many tasks.
///
/// `trusts_numbers` says whether a column that declares no values is taken to hold only those.
pub fn declare_all(
    columns: &mut Columns,
    outputs: Vec<usize>,
    trusts_numbers: bool,
) -> Option<Note> {
    let is_binary = |column| match columns.declared.get(column) {
        Some(Declared::Labels(levels)) => levels.iter().all(|it| matches!(it[..], [b'0' | b'1'])),
        _ => trusts_numbers,
    };
    if outputs.len() > 1 && outputs.iter().all(is_binary) {
        columns.label_columns = outputs;
        return None;
    }
    columns.output = outputs.first().copied().filter(|column| *column < columns.own);
    let names = || outputs.iter().map(|&column| columns.title(column)).collect::<Vec<_>>();
    (outputs.len() > 1).then(|| Note::SeveralOutputs(shown(names().join(", "))))
}

/// Returns a note unless the list names exactly one attribute.
fn declare_listed(columns: &mut Columns, list: &str) -> Option<Note> {
    let (first, others) = list.split_once(',').unwrap_or((list, ""));
    let names = || columns.names.iter();
    columns.output = (names().position(|name| name == first.trim()))
        .or_else(|| names().position(|name| same_name(name, first)));
    match columns.output {
        None => Some(Note::UnknownOutput(shown(first.trim()))),
        Some(_) if others.trim().is_empty() => None,
        Some(_) => Some(Note::SeveralOutputs(shown(list.trim()))),
    }
}

/// The `n` of `name: -C n`: so many labels come first or, if it is negative, last.
fn meka_count(relation: &str) -> Option<isize> {
    // Weka's filters add their own options to the name.
    let own = relation.split("-weka.").next()?;
    let words = own.split([' ', '\t', ':', '\'', '"']).filter(|word| !word.is_empty());
    words.skip_while(|word| *word != "-C").nth(1)?.parse().ok().filter(|count| *count != 0)
}

/// The other files that the reading of this one may open: those that could hold Mulan's labels.
pub fn companions(path: &str) -> Vec<String> {
    let (folder, name) = parent_and_name(path);
    let Some(whole) = name.to_ascii_lowercase().rfind(".arff") else {
        return Vec::new();
    };
    let shorter = name[..whole].rmatch_indices(['-', '_', '.', ' ']).map(|(length, _)| length);
    [whole].into_iter().chain(shorter).map(|end| format!("{folder}{}.xml", &name[..end])).collect()
}

/// The columns that a Mulan file beside this one names, or else a name that is no column.
///
/// `birds-train.arff` has `birds-train.xml` or, if all its names fit, `birds.xml`.
fn mulan_labels(
    context: &Context,
    columns: &Columns,
) -> Result<Option<std::result::Result<Vec<usize>, String>>> {
    for (nth, path) in companions(context.path).iter().enumerate() {
        let Some(labels) = names_in(context.stores, path)? else {
            continue;
        };
        let positions: HashMap<_, _> = columns.names.iter().map(|it| it.trim()).zip(0..).collect();
        let position = |label: &String| positions.get(label.trim()).copied().ok_or(label.clone());
        match labels.iter().map(position).collect::<std::result::Result<Vec<usize>, _>>() {
            Ok(mut found) => {
                found.sort_unstable();
                found.dedup();
                return Ok(Some(Ok(found)));
            }
            Err(unknown) if nth == 0 || labels.iter().any(|it| position(it).is_ok()) => {
                return Ok(Some(Err(unknown)));
            }
            Err(_) => {}
        }
    }
    Ok(None)
}

/// The name of each `<label>`, at any depth. `None` unless this is a file of `<labels>`.
fn names_in(stores: &Stores, path: &str) -> Result<Option<Vec<String>>> {
    if !stores.stat(path).is_ok_and(|it| it.kind == Kind::File && it.size <= MAX_ROW_BYTES as u64) {
        return Ok(None);
    }
    let damaged = |reason: &dyn std::fmt::Display| Fault::damaged("Mulan XML", reason);
    let text = stores.head(path, MAX_ROW_BYTES)?;
    // Names are compared as the ARFF file's are spelled, byte for byte.
    let text = decode(&text);
    let (mut reader, mut names) = (Reader::from_str(&text), None::<Vec<String>>);
    loop {
        match (reader.read_event(), &mut names) {
            (Ok(Event::Start(tag)), None) if tag.local_name().as_ref() == "labels" => {
                names = Some(Vec::new());
            }
            (Ok(Event::Start(_) | Event::Empty(_) | Event::Eof) | Err(_), None) => return Ok(None),
            (Ok(Event::Start(tag) | Event::Empty(tag)), Some(names)) => {
                if let Some(name) = tag.try_get_attribute("name").map_err(|it| damaged(&it))? {
                    let name = name.normalized_value(XmlVersion::Implicit1_0);
                    names.push(name.map_err(|it| damaged(&it))?.into_owned());
                }
            }
            (Ok(Event::End(tag)), Some(_)) if tag.local_name().as_ref() == "labels" => {
                return Ok(names.filter(|names| !names.is_empty()));
            }
            (Ok(Event::Eof), Some(_)) => return Err(damaged(&"<labels> is never closed")),
            (Err(error), Some(_)) => return Err(damaged(&error)),
            _ => {}
        }
    }
}
