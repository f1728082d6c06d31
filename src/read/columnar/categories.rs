//! The categories of a column that pandas saved as a categorical.
//!
//! Its metadata gives only their number. Their values are the dictionary of the column.

use arrow_array::cast::AsArray;
use arrow_schema::Field;
use foldhash::{HashMap, HashSet};

use crate::columns::{Declared, Types};
use crate::fault::Result;
use crate::nested::json_text::{entries, member, unquoted};
use crate::spelling::spell_rows;
use crate::text::{decode, parse_number};
use crate::{Batch, Sink, Table};

/// The dictionary of text comes whole with the first row. That of numbers has only those that are
/// used, so it takes a longer look.
const LOOKS: [usize; 2] = [1, 1 << 13];

/// The number of categories by the position of the column. `pandas` is the metadata of that name.
pub fn categoricals(names: &[String], pandas: Option<&str>) -> HashMap<usize, usize> {
    let json = pandas.filter(|json| json.contains("num_categories")).unwrap_or_default();
    let mut counts = HashMap::default();
    drop(entries(member(json.as_bytes(), &["columns"]).unwrap_or_default(), |_, column| {
        let count = member(column, &["metadata", "num_categories"]).and_then(parse_number);
        let name = member(column, &["field_name"]).map(|name| decode(&unquoted(name)));
        counts.extend(name.zip(count));
    }));
    names
        .iter()
        .enumerate()
        .filter_map(|(at, name)| Some((at, *counts.get(name)? as usize)))
        .collect()
}

struct Dictionaries<'a> {
    field: &'a Field,
    seen: HashSet<Vec<u8>>,
    levels: Vec<Vec<u8>>,
}

impl Sink for Dictionaries<'_> {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        if let Batch::Arrow { arrays: [array], .. } = batch {
            let values = array.as_any_dictionary_opt().map_or(array, |coded| coded.values());
            spell_rows(values, self.field, |level| {
                if !level.is_empty() && self.seen.insert(level.to_vec()) {
                    self.levels.push(level.to_vec());
                }
            });
        }
        Ok(())
    }
}

/// Declares the categories of a column as its classes, if the file has them all.
pub fn declare_categories(table: &mut Table, column: usize) {
    let columns = &mut table.columns;
    let (Some(&count), Types::Arrow(fields)) = (columns.categoricals.get(&column), &columns.types)
    else {
        return;
    };
    let (seen, levels) = Default::default();
    let mut found = Dictionaries { field: &fields[column], seen, levels };
    for rows in LOOKS {
        table.reader.preview(&[column], rows, &mut found);
        if found.levels.len() == count {
            columns.declared.insert(column, Declared::Labels(found.levels));
            return;
        }
    }
}
