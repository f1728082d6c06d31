//! COCO and LVIS: one JSON object with lists of images, annotations and categories, in any order.

use arrow_schema::DataType;
use foldhash::{HashMap, HashSet};

use super::json_stream::JsonStream;
use super::{Codes, Opening, Summary, table, typed, whole_number};
use crate::Table;
use crate::columns::Declared;
use crate::fault::{Fault, Misfit, Note, Result};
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
    images: Option<u64>,
    /// Those that annotations speak of, for as long as no list of images has come.
    image_ids: HashSet<Vec<u8>>,
    /// The line of each category's first use.
    used: HashMap<i64, u64>,
    names: HashMap<i64, String>,
    name_bytes: usize,
    crowds: usize,
}

pub fn open(opening: &Opening) -> Result<Table> {
    let source = Source::open(opening.stores, opening.path, opening.is_file, opening.stop)?;
    refused::check_signature(source.head())?;
    let source = source.decoded(opening.encoding);
    Ok(table("category_id", typed(DataType::Int64), move |sink, stop| {
        let mut json = JsonStream::new(source, stop);
        if json.peek()?.is_some_and(|first| first != b'{') {
            return Err(Misfit::NotCoco.into());
        }
        let mut coco = Coco::new(Codes::new(sink));
        json.each(OBJECT, |json| coco.member(json))?;
        json.finish()?;
        Ok(Summary { bytes: json.bytes_read(), ..coco.summary()? })
    }))
}

/// Some tools write it as text.
fn id_of(value: Option<&[u8]>, key: &'static str) -> std::result::Result<i64, Misfit> {
    let id = value.and_then(|value| whole_number(&unquoted(value)));
    id.ok_or_else(|| Misfit::NoId { key, value: value.map(shown) })
}

impl<'a> Coco<'a> {
    fn new(codes: Codes<'a>) -> Self {
        Self {
            codes,
            lists: Vec::new(),
            images: None,
            image_ids: HashSet::default(),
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
            return Err(json.locate(Misfit::SecondList(shown(key))));
        }
        match &key[..] {
            b"annotations" => json.each(LIST, |json| self.annotation(json))?,
            b"categories" => json.each(LIST, |json| self.category(json))?,
            b"images" => {
                let images = self.images.insert(0);
                json.each(LIST, |json| json.value([]).map(|_| *images += 1))?;
            }
            _ => return json.each(LIST, |json| json.value([]).map(drop)),
        }
        self.lists.push(key);
        Ok(())
    }

    fn annotation(&mut self, json: &mut JsonStream) -> Result<()> {
        let (_, [category, crowd, image, segments]) =
            json.value(["category_id", "iscrowd", "image_id", "segments_info"])?;
        if let (None, Some(image)) = (self.images, image)
            && !self.image_ids.contains(image)
        {
            self.image_ids.insert(image.to_vec());
        }
        let mut object = |category, crowd: Option<&[u8]>| {
            self.crowds += usize::from(matches!(crowd, Some(b"1" | b"true")));
            id_of(category, "category_id")
        };
        // A panoptic annotation has all the objects of its picture.
        let Some(segments) = segments.filter(|_| category.is_none()) else {
            let id = object(category, crowd);
            return self.count(id, json);
        };
        let segment = |it| object(member(it, &["category_id"]), member(it, &["iscrowd"]));
        let ids: Vec<_> = values(segments).into_iter().map(segment).collect();
        ids.into_iter().try_for_each(|id| self.count(id, json))
    }

    fn count(&mut self, id: std::result::Result<i64, Misfit>, json: &mut JsonStream) -> Result<()> {
        let id = id.map_err(|misfit| json.locate(misfit))?;
        self.used.entry(id).or_insert_with(|| json.line());
        self.codes.push(id)
    }

    fn category(&mut self, json: &mut JsonStream) -> Result<()> {
        let (_, [id, name]) = json.value(["id", "name"])?;
        let (id, name) = (id_of(id, "id"), name.map(|name| decode(&unquoted(name))));
        let id = id.map_err(|misfit| json.locate(misfit))?;
        let name = name.unwrap_or_else(|| id.to_string());
        self.name_bytes += name.len();
        if self.names.len() >= MAX_DISTINCT || self.name_bytes > MAX_DISTINCT_BYTES {
            return Err(json.locate(Misfit::ManyCategories));
        }
        match self.names.entry(id).or_insert_with(|| name.clone()) {
            first if *first == name => Ok(()),
            first => Err(json.locate(Misfit::TwoNames(id, [shown(first), shown(name)]))),
        }
    }

    fn summary(mut self) -> Result<Summary> {
        self.codes.flush()?;
        if self.lists.is_empty() {
            return Err(Misfit::NotCoco.into());
        }
        let undeclared = self.used.iter().filter(|(id, _)| !self.names.contains_key(id));
        if let Some((line, id)) = undeclared.map(|(id, line)| (*line, *id)).min() {
            return Err(Fault { line: Some(line), ..Misfit::UndeclaredCategory(id).into() });
        }
        let mut names: Vec<_> = self.names.into_iter().collect();
        names.sort_unstable();
        Ok(Summary {
            pictures: self.images.unwrap_or(self.image_ids.len() as u64),
            bytes: 0,
            notes: (self.crowds > 0).then_some(Note::Crowds(self.crowds)).into_iter().collect(),
            declared: Some(Declared::Codes(names)),
        })
    }
}
