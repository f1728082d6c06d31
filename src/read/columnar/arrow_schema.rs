//! The columns of an Arrow schema, which Parquet and Arrow IPC share.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema};

use super::categories::categoricals;
use super::index::stored_index;
use crate::columns::label_field;
use crate::columns::{Columns, Declared, Types, same_name};
use crate::nested::json_text::{entries, member, unquoted};
use crate::request::Request;
use crate::target::names_labels;
use crate::text::decode;

/// For each column: the field of the schema that holds it, and the names that lead on from there.
#[derive(Clone)]
pub struct Routes(Vec<(usize, Vec<String>)>);

pub fn columns_of(schema: &Schema, request: &Request) -> (Columns, Routes) {
    let mut fields = schema.fields().to_vec();
    let mut columns = Columns::new(fields.iter().map(|field| field.name().clone()).collect());
    let mut routes: Vec<_> = (0..fields.len()).map(|root| (root, Vec::new())).collect();
    let about = |key| schema.metadata().get(key).map(String::as_str);
    columns.index = stored_index(&columns.names, about("pandas"));
    columns.categoricals = categoricals(&columns.names, about("pandas"));
    columns.last = (0..columns.own).rfind(|it| !columns.index.contains(it)).unwrap_or(columns.last);
    for name in request.dotted_names() {
        if !columns.names.iter().any(|own| own == name)
            && let Some((root, path, field)) = route(schema.fields(), name)
        {
            columns.names.push(name.to_owned());
            routes.push((root, path[1..].to_vec()));
            fields.push(field);
        }
    }

    let features = about("huggingface").and_then(features);
    let mut labelled = Vec::new();
    for (column, (field, (root, inner))) in fields.iter().zip(&routes).enumerate() {
        let path = std::iter::once(schema.field(*root).name()).chain(inner).map(String::as_str);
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
    (columns, Routes(routes))
}

/// The field that a dotted name reaches, with the position of its first step and all their names.
fn route(fields: &[FieldRef], dotted: &str) -> Option<(usize, Vec<String>, FieldRef)> {
    let tests: [fn(&str, &str) -> bool; 2] = [|one, other| one == other, same_name];
    let ends = dotted.match_indices('.').map(|(at, _)| at).chain([dotted.len()]).rev();
    ends.flat_map(|end| tests.map(|test| (end, test))).find_map(|(end, matches)| {
        let position = fields.iter().position(|field| matches(field.name(), &dotted[..end]))?;
        let (field, mut path) = (&fields[position], vec![fields[position].name().clone()]);
        match (dotted.get(end + 1..), field.data_type()) {
            (None, _) => Some((position, path, field.clone())),
            (Some(rest), DataType::Struct(inner)) => {
                let (_, further, field) = route(inner, rest)?;
                path.extend(further);
                Some((position, path, field))
            }
            _ => None,
        }
    })
}

/// The features in the metadata that Hugging Face gives a schema.
pub fn features(metadata: &str) -> Option<&[u8]> {
    member(metadata.as_bytes(), &["info", "features"])
}

/// Those of the `ClassLabel`, or list of them, that `path` leads to.
pub fn class_names(features: &[u8], path: &[&str]) -> Option<Vec<String>> {
    let mut feature = member(features, path)?;
    // A list is written as one, or as an object around its feature.
    if feature.starts_with(b"[") {
        entries(feature, |_, item| feature = item).ok()?;
    } else if member(feature, &["_type"]).is_some() {
        feature = member(feature, &["feature"]).unwrap_or(feature);
    }
    member(feature, &["_type"]).filter(|kind| *kind == b"\"ClassLabel\"")?;
    let mut names = Vec::new();
    entries(member(feature, &["names"])?, |_, name| names.push(decode(&unquoted(name)))).ok()?;
    Some(names)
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

impl Routes {
    pub fn get(&self, column: usize) -> (usize, &[String]) {
        let (root, path) = &self.0[column];
        (*root, path)
    }

    /// The fields of the schema that hold these columns, in order.
    pub fn roots(&self, wanted: &[usize]) -> Vec<usize> {
        let mut roots: Vec<_> = wanted.iter().map(|&column| self.get(column).0).collect();
        roots.sort_unstable();
        roots.dedup();
        roots
    }

    /// The wanted columns, from a batch of their [`Self::roots`].
    pub fn arrays(
        &self,
        batch: &RecordBatch,
        wanted: &[usize],
    ) -> Result<Vec<ArrayRef>, ArrowError> {
        let roots = self.roots(wanted);
        let lost = || ArrowError::SchemaError("a column is not where the schema has it".into());
        let reach = |&column: &usize| {
            let (root, path) = self.get(column);
            let top = roots.binary_search(&root).ok().and_then(|nth| batch.columns().get(nth));
            path.iter().try_fold(top.ok_or_else(lost)?.clone(), |outer, name| {
                let inner = outer.as_struct_opt().and_then(|it| it.column_by_name(name));
                let inner = inner.ok_or_else(lost)?;
                // Under a null struct, a field may hold anything.
                match outer.nulls() {
                    None => Ok(inner.clone()),
                    Some(nulls) => arrow_select::nullif::nullif(
                        inner,
                        &BooleanArray::new(!nulls.inner(), None),
                    ),
                }
            })
        };
        wanted.iter().map(reach).collect()
    }
}
