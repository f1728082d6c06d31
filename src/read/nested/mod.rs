//! JSON, XML and YAML, and the paths that lead into their lists and objects.

pub mod card;
pub(crate) mod json;
mod json_object;
mod json_rows;
pub mod json_text;
pub mod yaml;
