//! What is done with the rows of files: they are counted by label, or taken as vectors or features.

pub mod counted;
pub mod feature_text;
pub mod features;
pub mod file_counts;
pub mod finished;
pub mod gather;
pub mod item_key;
pub mod job;
pub mod jobs;
pub mod label_defaults;
pub mod run;
pub mod spellings;
pub mod stamps;
pub mod vectors;
mod weights;

mod bytes;
mod compact;
mod declared;
mod draft;
mod earning;
mod homes;
mod items;
mod labels;
mod masks;
mod reconcile;
mod record;
mod repeats;
mod sections;
mod twins;
