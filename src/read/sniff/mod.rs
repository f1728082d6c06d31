//! What the first rows of a file tell about it.

pub(super) mod grid;
pub(super) mod header;
pub mod joined;
pub mod profile;
pub(super) mod separator;
