//! COCO and LVIS: one JSON object with lists of images, annotations and categories, in any order.
//!
//! A loader starts from the images, so annotations of other pictures are left out.

use arrow_schema::DataType;
use foldhash::{HashMap, HashSet};

use super::json_stream::JsonStream;
use super::{Codes, Opening, Summary, table, typed, whole_number};
use crate::Table;
use crate::columns::Declared;
use crate::fault::{AnnotationError, Fault, Note, Result};
use crate::limits::{MAX_DISTINCT, MAX_DISTINCT_BYTES};
use crate::nested::json_text::{member, unquoted, values};
use crate::sniff::refused;
use crate::source::Source;
use crate::text::{decode, shown};

const LIST: [u8; 2] = *b"[]";
const OBJECT: [u8; 2] = *b"{}";

struct Coco<'a> {
    codes: Codes<'a>,
    /// The keys of the lists that have been read.
    lists: Vec<Vec<u8>>,
    /// The length of the list of images, once that has been read.
    images: Option<u64>,
    /// The ids in that list.
    listed: HashSet<Vec<u8>>,
    /// The objects that come before the list, by the id of their picture and by their category.
    waiting: HashMap<Vec<u8>, HashMap<i64, Objects>>,
    /// Where items are wanted, the id and the name of each picture. All objects then wait.
    pictures: Option<Vec<(Vec<u8>, Vec<u8>)>>,
    orphans: usize,
    /// The line of each category's first use.
    used: HashMap<i64, u64>,
    names: HashMap<i64, String>,
    name_bytes: usize,
    crowds: usize,
}

/// Some objects of one category in one picture.
#[derive(Clone, Copy)]
struct Objects {
    count: usize,
    crowds: usize,
    line: u64,
}

pub fn open(opening: &Opening) -> Result<Table> {
    let source = Source::open(opening.stores, opening.path, opening.is_file, opening.stop)?;
    refused::check_signature(source.head())?;
    let source = source.decoded(opening.request.encoding);
    Ok(table("category_id", typed(DataType::Int64), move |sink, stop| {
        let mut json = JsonStream::new(source, stop);
        if json.peek()?.is_some_and(|first| first != b'{') {
            return Err(AnnotationError::NotCoco.into());
        }
        let mut coco = Coco::new(Codes::new(sink));
        json.each(OBJECT, |json| coco.member(json))?;
        json.finish()?;
        Ok(Summary { bytes: json.bytes_read(), ..coco.summary()? })
    }))
}

/// Some tools write it as text.
fn id_of(value: Option<&[u8]>, key: &'static str) -> std::result::Result<i64, AnnotationError> {
    let id = value.and_then(|value| whole_number(&unquoted(value)));
    id.ok_or_else(|| AnnotationError::NoId { key, value: value.map(shown) })
}

/// `7`, `7.0` and `"7"` are one picture.
fn picture_id(value: &[u8]) -> Vec<u8> {
    let id = unquoted(value);
    id.strip_suffix(b".0").unwrap_or(&id).to_vec()
}

impl<'a> Coco<'a> {
    fn new(codes: Codes<'a>) -> Self {
        Self {
            pictures: codes.sink.wants_items().then(Vec::new),
            codes,
            lists: Vec::new(),
            images: None,
            listed: HashSet::default(),
            waiting: HashMap::default(),
            orphans: 0,
            used: HashMap::default(),
            names: HashMap::default(),
            name_bytes: 0,
            crowds: 0,
        }
    }

    fn member(&mut self, json: &mut JsonStream) -> Result<()> {
        if json.peek()? != Some(b'"') {
            json.mark(b"\"")?;
        }
        let key = unquoted(json.value([])?.0).into_owned();
        json.mark(b":")?;
        if json.peek()? != Some(b'[') {
            return json.value([]).map(drop);
        }
        if self.lists.contains(&key) {
            return Err(json.locate(AnnotationError::SecondList(shown(key))));
        }
        match &key[..] {
            b"annotations" => json.each(LIST, |json| self.annotation(json))?,
            b"categories" => json.each(LIST, |json| self.category(json))?,
            b"images" => {
                self.images = Some(0);
                json.each(LIST, |json| self.image(json))?;
            }
            _ => return json.each(LIST, |json| json.value([]).map(drop)),
        }
        self.lists.push(key);
        Ok(())
    }

    fn image(&mut self, json: &mut JsonStream) -> Result<()> {
        let (_, [id, name]) = json.value(["id", "file_name"])?;
        let is_new = id.is_none_or(|id| self.listed.insert(picture_id(id)));
        if let Some(pictures) = self.pictures.as_mut().filter(|_| is_new) {
            let id = id.map(picture_id).unwrap_or_default();
            let name = name.filter(|name| name.starts_with(b"\"")).map(unquoted);
            let name = name.filter(|name| !name.is_empty());
            pictures.push((id.clone(), name.map_or(id, std::borrow::Cow::into_owned)));
        }
        self.images = self.images.map(|images| images + u64::from(is_new));
        Ok(())
    }

    fn annotation(&mut self, json: &mut JsonStream) -> Result<()> {
        let (_, [category, crowd, image, segments]) =
            json.value(["category_id", "iscrowd", "image_id", "segments_info"])?;
        let image = image.map(picture_id);
        let object = |category, crowd: Option<&[u8]>| {
            (id_of(category, "category_id"), matches!(crowd, Some(b"1" | b"true")))
        };
        // A panoptic annotation has all the objects of its picture.
        let Some(segments) = segments.filter(|_| category.is_none()) else {
            let object = object(category, crowd);
            return self.object(image.as_deref(), object, json);
        };
        let segment = |it| object(member(it, &["category_id"]), member(it, &["iscrowd"]));
        let objects: Vec<_> = values(segments).into_iter().map(segment).collect();
        objects.into_iter().try_for_each(|object| self.object(image.as_deref(), object, json))
    }

    fn object(
        &mut self,
        image: Option<&[u8]>,
        (id, is_crowd): (std::result::Result<i64, AnnotationError>, bool),
        json: &mut JsonStream,
    ) -> Result<()> {
        let id = id.map_err(|error| json.locate(error))?;
        let crowds = usize::from(is_crowd);
        if let Some(image) = image.filter(|_| self.images.is_none() || self.pictures.is_some()) {
            let picture = self.waiting.entry(image.to_vec()).or_default();
            let objects = picture.entry(id).or_insert_with(|| Objects {
                count: 0,
                crowds: 0,
                line: json.line(),
            });
            objects.count += 1;
            objects.crowds += crowds;
            return Ok(());
        }
        let line = self.used.get(&id).copied().unwrap_or_else(|| json.line());
        self.count(image, id, Objects { count: 1, crowds, line })
    }

    fn count(&mut self, image: Option<&[u8]>, id: i64, objects: Objects) -> Result<()> {
        if image.is_some_and(|image| !self.listed.is_empty() && !self.listed.contains(image)) {
            self.orphans += objects.count;
            return Ok(());
        }
        self.crowds += objects.crowds;
        self.used.entry(id).and_modify(|it| *it = objects.line.min(*it)).or_insert(objects.line);
        (0..objects.count).try_for_each(|_| self.codes.push(id))
    }

    fn category(&mut self, json: &mut JsonStream) -> Result<()> {
        let (_, [id, name]) = json.value(["id", "name"])?;
        let (id, name) = (id_of(id, "id"), name.map(|name| decode(&unquoted(name))));
        let id = id.map_err(|error| json.locate(error))?;
        let name = name.unwrap_or_else(|| id.to_string());
        self.name_bytes += name.len();
        if self.names.len() >= MAX_DISTINCT || self.name_bytes > MAX_DISTINCT_BYTES {
            return Err(json.locate(AnnotationError::ManyCategories));
        }
        match self.names.entry(id).or_insert_with(|| name.clone()) {
            first if *first == name => Ok(()),
            first => Err(json.locate(AnnotationError::TwoNames(id, [shown(first), shown(name)]))),
        }
    }

    fn summary(mut self) -> Result<Summary> {
        let mut waiting = std::mem::take(&mut self.waiting);
        let with_objects = waiting.len() as u64;
        for (image, name) in self.pictures.take().unwrap_or_default() {
            self.codes.start_item(&name)?;
            let objects = waiting.remove(&image).unwrap_or_default();
            objects.into_iter().try_for_each(|(id, objects)| self.count(None, id, objects))?;
        }
        for (image, objects) in &waiting {
            if self.listed.is_empty() {
                self.codes.start_item(image)?;
            }
            objects.iter().try_for_each(|(id, objects)| self.count(Some(image), *id, *objects))?;
        }
        self.codes.flush()?;
        if self.lists.is_empty() {
            return Err(AnnotationError::NotCoco.into());
        }
        let undeclared = self.used.iter().filter(|(id, _)| !self.names.contains_key(id));
        if let Some((line, id)) = undeclared.map(|(id, line)| (*line, *id)).min() {
            return Err(Fault {
                line: Some(line),
                ..AnnotationError::UndeclaredCategory(id).into()
            });
        }
        let mut names: Vec<_> = self.names.into_iter().collect();
        names.sort_unstable();
        let crowds = (self.crowds > 0).then_some(Note::Crowds(self.crowds));
        let orphans = (self.orphans > 0).then_some(Note::UnlistedPictures(self.orphans));
        Ok(Summary {
            pictures: self.images.unwrap_or(with_objects),
            notes: crowds.into_iter().chain(orphans).collect(),
            declared: Some(Declared::Codes(names)),
            ..Summary::default()
        })
    }
}
