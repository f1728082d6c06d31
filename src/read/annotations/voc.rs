//! Pascal VOC: an XML file for each picture, in which each `object` has a `name`.

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, Event};

use super::bundle::Bundle;
use super::{Opening, table};
use crate::columns::Types;
use crate::fault::{AnnotationError, Fault, Note, Result};
use crate::nested::xml::text_of;
use crate::text::shown;
use crate::{Batch, Cell, Table};

#[expect(clippy::unnecessary_wraps, reason = "the registry's signature")]
pub fn open(opening: &Opening) -> Result<Table> {
    let (bundle, encoding) = (Bundle::new(opening), opening.request.encoding);
    Ok(table("name", Types::Text, move |sink, stop| {
        let mut has_difficult = false;
        let mut summary = bundle.read(stop, |name, bytes| {
            sink.start_item(name)?;
            let objects = objects_in(&text_of(bytes, encoding))?;
            has_difficult |= objects.iter().any(|object| object.difficult.trim() == "1");
            let cells: Vec<Cell> =
                objects.iter().map(|object| Some(object.name.as_bytes().into())).collect();
            sink.push(&Batch::Text { cells: &cells, rows: cells.len(), line: &|_| 1 })
        })?;
        summary.notes.extend(has_difficult.then_some(Note::DifficultObjects));
        Ok(summary)
    }))
}

#[derive(Default)]
struct Object {
    name: String,
    difficult: String,
}

/// The child of an object whose text is being read.
#[derive(Clone, Copy, PartialEq)]
enum Child {
    Name,
    Difficult,
    Other,
}

struct Walk {
    objects: Vec<Object>,
    depth: usize,
    /// That of the object that is open. What lies deeper than its children, as a part's name, is
    /// not its own.
    object_depth: Option<usize>,
    child: Child,
    has_root: bool,
}

type Step = std::result::Result<(), AnnotationError>;

impl Walk {
    fn start(&mut self, tag: &str) -> Step {
        self.depth += 1;
        let is = |name: &str| tag.eq_ignore_ascii_case(name);
        self.child = Child::Other;
        match (self.object_depth, self.objects.last()) {
            _ if self.depth == 1 && (self.has_root || !is("annotation")) => {
                return Err(AnnotationError::NotVoc(shown(tag)));
            }
            (None, _) if is("object") => {
                self.object_depth = Some(self.depth);
                self.objects.push(Object::default());
            }
            (Some(depth), Some(object)) if self.depth == depth + 1 => {
                if is("name") && object.name.is_empty() {
                    self.child = Child::Name;
                } else if is("difficult") {
                    self.child = Child::Difficult;
                }
            }
            _ => {}
        }
        self.has_root = true;
        Ok(())
    }

    fn end(&mut self) -> Step {
        let has_closed = self.object_depth.take_if(|depth| *depth == self.depth).is_some();
        (self.depth, self.child) = (self.depth.saturating_sub(1), Child::Other);
        match self.objects.last() {
            Some(object) if has_closed && object.name.trim().is_empty() => {
                Err(AnnotationError::NoName)
            }
            _ => Ok(()),
        }
    }

    fn text(&mut self, text: &str) {
        match (self.child, self.objects.last_mut()) {
            (Child::Name, Some(object)) => object.name.push_str(text),
            (Child::Difficult, Some(object)) => object.difficult.push_str(text),
            _ => {}
        }
    }

    /// XML's own five entities and the numbers of characters are all that is expanded.
    fn reference(&mut self, reference: &BytesRef) -> Step {
        if let Ok(Some(character)) = reference.resolve_char_ref() {
            self.text(character.encode_utf8(&mut [0; 4]));
        } else if let Some(text) = resolve_xml_entity(reference) {
            self.text(text);
        } else if self.child == Child::Name {
            return Err(AnnotationError::Entity);
        }
        Ok(())
    }
}

fn objects_in(text: &str) -> Result<Vec<Object>> {
    let mut reader = Reader::from_str(text);
    // Paths have them.
    reader.config_mut().allow_dangling_amp = true;
    let (objects, child) = (Vec::new(), Child::Other);
    let mut walk = Walk { objects, depth: 0, object_depth: None, child, has_root: false };
    loop {
        let at = reader.buffer_position() as usize;
        let damaged = |reason: &dyn std::fmt::Display| {
            Fault::on_line(text.as_bytes(), at, Fault::damaged("XML", reason))
        };
        let mut step = Ok(());
        match reader.read_event().map_err(|error| damaged(&error))? {
            Event::Start(tag) => step = walk.start(tag.local_name().into_inner()),
            Event::Empty(tag) => {
                step = walk.start(tag.local_name().into_inner()).and_then(|()| walk.end());
            }
            Event::End(_) => step = walk.end(),
            Event::Text(text) => walk.text(&text),
            Event::CData(text) => walk.text(&text),
            Event::GeneralRef(reference) => step = walk.reference(&reference),
            Event::DocType(text) if text.contains("<!ENTITY") => {
                step = Err(AnnotationError::Entity);
            }
            Event::Eof if walk.has_root && walk.depth == 0 => return Ok(walk.objects),
            Event::Eof => return Err(damaged(&"no </annotation> ends it")),
            _ => {}
        }
        step.map_err(|error| Fault::on_line(text.as_bytes(), at, error))?;
    }
}
