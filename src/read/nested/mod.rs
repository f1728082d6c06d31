//! JSON, XML and YAML, and the paths that lead into their lists and objects.

pub mod card;
mod discover;
pub(crate) mod document;
pub(crate) mod json;
mod json_columns;
pub(crate) mod json_object;
mod json_rows;
pub mod json_text;
pub(crate) mod path;
pub(crate) mod signatures;
pub(crate) mod xml;
pub mod yaml;
