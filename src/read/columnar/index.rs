//! Which columns are the index of a pandas or Dask frame, stored beside its data.

use crate::nested::json_text::{entries, member, unquoted};

/// `pandas` is the metadata of that name in an Arrow schema.
pub fn stored_index(names: &[String], pandas: Option<&str>) -> Vec<usize> {
    let mut listed = Vec::new();
    if let Some(list) = pandas.and_then(|json| member(json.as_bytes(), &["index_columns"])) {
        drop(entries(list, |_, name| listed.push(unquoted(name))));
    }
    let is_index = |(position, name): &(usize, &String)| {
        let level = name.strip_prefix("__index_level_").and_then(|rest| rest.strip_suffix("__"));
        level.is_some_and(|level| level.parse::<u32>().is_ok())
            || *name == "__null_dask_index__"
            || listed.iter().any(|index| **index == *name.as_bytes())
            // As pandas and R name an index that they wrote with no name and read again.
            || (*position <= 1 && matches!(name.as_str(), "Unnamed: 0" | "rownames" | "row.names"))
    };
    names.iter().enumerate().filter(is_index).map(|(position, _)| position).collect()
}
