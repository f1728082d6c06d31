//! Which files make which data set and split, and the scan that counts their labels.

pub mod catalog;
pub mod dataset;
pub mod finder;
mod hub_cache;
pub mod kinds;
pub mod layouts;
pub mod outcomes;
pub mod rules;
pub mod scan;
pub mod sift;
