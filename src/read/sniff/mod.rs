//! What the first rows of a file tell about it.

pub(super) mod grid;
pub(super) mod header;
pub mod joined;
pub mod profile;
pub mod refused;
pub(super) mod separator;
