//! XML, written again as JSON so that the same paths and the same rule find its labels.
//!
//! An element is an object of its attributes and children, and children of one name are a list. An
//! element with nothing but text is that text.

use std::borrow::Cow;

use encoding_rs::Encoding;
use foldhash::HashMap;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::json_object::members;
use super::json_text::push_quoted;
use super::path::TEXT;
use super::{document, json};
use crate::Table;
use crate::fault::{AnnotationError, Cause, Fault, JsonShape, Limit, Refusal, Result};
use crate::formats::Context;
use crate::limits::{MAX_XML_BYTES, MAX_XML_DEPTH};
use crate::request::Purpose;
use crate::text::blocks::{Blocks, Sample};
use crate::text::{decode, strip_prefix_any_case};
use lrid_core::parallel::Stop;

const EVENTS_BETWEEN_CHECKS: usize = 1 << 14;

pub fn is(Sample { text, .. }: Sample, context: &Context) -> bool {
    let start = text.trim_ascii_start();
    let starts_with = |word| strip_prefix_any_case(start, word).is_some();
    start.starts_with(b"<")
        && context.request.purpose != Purpose::Vectors
        && (starts_with("<?xml") || context.has_extension(&["xml"]))
}

pub fn open(mut blocks: Blocks, context: &Context) -> Result<Table> {
    blocks.fill(MAX_XML_BYTES + 1, context.stop)?;
    if !blocks.has_ended() {
        return Err(Limit::XmlBytes.into());
    }
    // The text has been decoded already if the user named its encoding.
    let decoded = context.request.encoding.map(|_| encoding_rs::UTF_8);
    let converted = to_json(&text_of(blocks.sample().text, decoded), context.stop);
    drop(blocks);
    let table = converted.and_then(|(root, json)| {
        let keys: Vec<_> = members(&json).into_iter().map(|(key, _)| key).collect();
        let inner = match document::signed(&json, &keys) {
            Some(mut inner) => {
                inner.around.keys.push(root.clone());
                Some(inner)
            }
            None => document::labelled(&json, context.request, Some(&root))?,
        };
        let inner = inner.or_else(|| document::longest_list(&json, &root));
        drop(json);
        json::rebuilt(inner.ok_or(Cause::NoJsonRows(JsonShape::Xml))?, context)
    });
    table.map_err(|fault| match *fault.cause {
        // A download that failed is often a server's page under the name of the data.
        Cause::NoJsonRows(_) | Cause::Damaged { .. } if !context.has_extension(&["xml"]) => {
            Cause::Refused(Refusal::WebPage).into()
        }
        Cause::NoJsonRows(_) => Cause::NoJsonRows(JsonShape::Xml).into(),
        _ => fault,
    })
}

/// Annotation tools often write the bytes of their system's code page, and do not say so.
pub fn text_of<'a>(bytes: &'a [u8], asked: Option<&'static Encoding>) -> Cow<'a, str> {
    let declared = || match Reader::from_reader(bytes).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoder(),
        _ => None,
    };
    // UTF-16 has been decoded by its byte-order mark.
    match asked.or_else(declared).map(Encoding::output_encoding) {
        Some(named) if named != encoding_rs::UTF_8 => named.decode_without_bom_handling(bytes).0,
        _ => str::from_utf8(bytes).map_or_else(|_| decode(bytes).into(), Cow::Borrowed),
    }
}

/// An element that is open.
#[derive(Default)]
struct Element {
    name: String,
    /// The members that its attributes give, each followed by a comma.
    attributes: Vec<u8>,
    /// For each name: its children joined by commas, and whether they are several.
    children: Vec<(String, Vec<u8>, bool)>,
    positions: HashMap<String, usize>,
    text: String,
}

impl Element {
    fn new(tag: &BytesStart) -> std::result::Result<Self, quick_xml::Error> {
        let mut element =
            Self { name: tag.local_name().into_inner().to_owned(), ..Self::default() };
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute?;
            // A path may have a bare ampersand.
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            let value = value.unwrap_or_else(|_| attribute.value.clone());
            push_quoted(
                &mut element.attributes,
                attribute.key.local_name().into_inner().as_bytes(),
            );
            element.attributes.push(b':');
            push_quoted(&mut element.attributes, value.as_bytes());
            element.attributes.push(b',');
        }
        Ok(element)
    }

    fn adopt(&mut self, child: Self) {
        let at = self.positions.get(&child.name).copied().unwrap_or_else(|| {
            self.positions.insert(child.name.clone(), self.children.len());
            self.children.push((child.name.clone(), Vec::new(), false));
            self.children.len() - 1
        });
        let (_, json, are_several) = &mut self.children[at];
        if !json.is_empty() {
            json.push(b',');
            *are_several = true;
        }
        child.write(json);
    }

    fn write(self, json: &mut Vec<u8>) {
        let text = self.text.trim().as_bytes();
        if self.attributes.is_empty() && self.children.is_empty() {
            return if text.is_empty() { json.extend(b"null") } else { push_quoted(json, text) };
        }
        json.push(b'{');
        json.extend(self.attributes);
        for (name, children, are_several) in self.children {
            push_quoted(json, name.as_bytes());
            json.extend(if are_several { &b":["[..] } else { b":" });
            json.extend(children);
            json.extend(if are_several { &b"],"[..] } else { b"," });
        }
        if text.is_empty() {
            json.pop();
        } else {
            push_quoted(json, TEXT.as_bytes());
            json.push(b':');
            push_quoted(json, text);
        }
        json.push(b'}');
    }
}

/// The name of the outermost element, and its content. Only XML's own entities are expanded.
pub fn to_json(text: &str, stop: &Stop) -> Result<(String, Vec<u8>)> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut root) = (Vec::<Element>::new(), None);
    for seen in 0.. {
        if seen % EVENTS_BETWEEN_CHECKS == 0 {
            stop.check()?;
        }
        let at = reader.buffer_position() as usize;
        let here = |fault: Fault| Fault::on_line(text.as_bytes(), at, fault);
        let damaged = |reason: &dyn std::fmt::Display| here(Fault::damaged("XML", reason));
        let depth = open.len();
        match (reader.read_event().map_err(|error| damaged(&error))?, open.last_mut()) {
            (Event::Start(_), _) if depth == MAX_XML_DEPTH => {
                return Err(here(Limit::XmlDepth.into()));
            }
            (Event::Start(_), _) if root.is_some() => return Err(damaged(&"more follows its end")),
            (Event::Start(tag), _) => open.push(Element::new(&tag).map_err(|it| damaged(&it))?),
            (Event::End(_), _) => match (open.pop(), open.last_mut()) {
                (Some(child), Some(parent)) => parent.adopt(child),
                (outermost, _) => root = outermost,
            },
            (Event::Text(more), Some(element)) => element.text.push_str(&more),
            (Event::CData(more), Some(element)) => element.text.push_str(&more),
            (Event::GeneralRef(name), Some(element)) => match name.resolve_char_ref() {
                Ok(Some(character)) => element.text.push(character),
                _ => match resolve_xml_entity(&name) {
                    Some(meant) => element.text.push_str(meant),
                    None => element.text.extend(["&", &*name, ";"]),
                },
            },
            (Event::DocType(it), _) if it.contains("<!ENTITY") => {
                return Err(here(AnnotationError::Entity.into()));
            }
            (Event::Eof, _) => break,
            _ => {}
        }
    }
    let unclosed = || Fault::damaged("XML", "its outermost element is not closed");
    let mut root = root.ok_or_else(|| Fault::on_line(text.as_bytes(), text.len(), unclosed()))?;
    let (name, mut json) = (std::mem::take(&mut root.name), Vec::new());
    root.write(&mut json);
    Ok((name, json))
}
