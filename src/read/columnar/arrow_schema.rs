//! The columns of an Arrow schema, which Parquet and Arrow IPC share.

use arrow_schema::{DataType, Field, Schema};

use super::categories::categoricals;
use super::index::stored_index;
use super::routes::Routes;
use crate::columns::label_field;
use crate::columns::{Columns, Declared, Types};
use crate::nested::json_text::{entries, member, unquoted, values};
use crate::request::{Purpose, Request};
use crate::target::names_labels;
use crate::text::decode;

pub fn columns_of(schema: &Schema, request: &Request) -> (Columns, Routes) {
    let (fields, mut routes) = (schema.fields(), Routes::new(schema.fields()));
    let mut columns = Columns::new(fields.iter().map(|field| field.name().clone()).collect());
    let about = |key| schema.metadata().get(key).map(String::as_str);
    columns.stamp = about("lrid_result").map(str::to_owned);
    columns.index = stored_index(&columns.names, about("pandas"));
    columns.categoricals = categoricals(&columns.names, about("pandas"));
    columns.last = (0..columns.own).rfind(|it| !columns.index.contains(it)).unwrap_or(columns.last);
    if request.purpose != Purpose::Vectors {
        columns.names.extend(routes.discover());
    }
    columns.paths = columns.own..columns.names.len();
    for name in request.dotted_names() {
        if columns.named(name) == Ok(None) && routes.add(name) {
            columns.names.push(name.to_owned());
        }
    }
    let fields: Vec<_> = (0..columns.names.len()).map(|column| routes.field(column)).collect();

    let features = about("huggingface").and_then(features);
    let mut labelled = Vec::new();
    for (column, field) in fields.iter().enumerate() {
        let branch = &routes.branches(column)[0];
        let path = std::iter::once(&**schema.field(branch.root).name()).chain(branch.names());
        let names = features.filter(|_| label_field(field).data_type().is_integer());
        let names = names.and_then(|all| class_names(all, &path.collect::<Vec<_>>()));
        labelled.extend((names.is_some() && column < columns.own).then_some(column));
        let declared =
            names.map(Declared::Names).or_else(|| levels(label_field(field)).map(Declared::Labels));
        columns.declared.extend(declared.map(|declared| (column, declared)));
    }
    if let [sole] = labelled[..] {
        columns.output = Some(sole);
        columns.rival = (0..columns.own).find(|it| names_labels(&columns.names[*it]));
        columns.rival = columns.rival.filter(|_| !names_labels(&columns.names[sole]));
    }
    columns.types = Types::Arrow(fields);
    (columns, routes)
}

/// The features in the metadata that Hugging Face gives a schema.
pub fn features(metadata: &str) -> Option<&[u8]> {
    member(metadata.as_bytes(), &["info", "features"])
}

/// Those of the `ClassLabel`, or list of them, that `path` leads to.
pub fn class_names(features: &[u8], path: &[&str]) -> Option<Vec<String>> {
    let mut feature = features;
    for name in path {
        feature = member(feature, &[name])?;
        while let Some(item) = item_of(feature) {
            feature = item;
        }
    }
    member(feature, &["_type"]).filter(|kind| *kind == b"\"ClassLabel\"")?;
    let mut names = Vec::new();
    entries(member(feature, &["names"])?, |_, name| names.push(decode(&unquoted(name)))).ok()?;
    Some(names)
}

/// A list is written as one, or as an object around its feature.
fn item_of(feature: &[u8]) -> Option<&[u8]> {
    if feature.starts_with(b"[") {
        return values(feature).pop();
    }
    member(feature, &["_type"]).and(member(feature, &["feature"]))
}

/// The values that a type allows: those of a polars enum, each after its length and a semicolon.
fn levels(field: &Field) -> Option<Vec<Vec<u8>>> {
    if *field.data_type() == DataType::Boolean {
        return Some(vec![b"false".to_vec(), b"true".to_vec()]);
    }
    let about = |key| field.metadata().get(key);
    let mut rest = about("_PL_ENUM_VALUES2").or_else(|| about("_PL_ENUM_VALUES"))?.as_str();
    let mut levels = Vec::new();
    while let Some((length, after)) = rest.split_once(';') {
        let level;
        (level, rest) = after.split_at_checked(length.parse().ok()?)?;
        levels.push(level.as_bytes().to_vec());
    }
    Some(levels)
}
