//! What is done with the rows of files: they are counted by label, or taken as vectors or features.

pub mod counted;
pub mod feature_text;
pub mod features;
pub mod files;
pub mod gather;
pub mod listing;
pub mod record;
pub mod spellings;
pub mod vectors;
mod weights;

mod items;
mod labels;
#[cfg(test)]
mod tests;
