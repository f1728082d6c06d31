//! Which files make which data set and split, and the scan that counts their labels.

pub mod dataset;
pub mod finder;
pub mod kinds;
pub mod layouts;
pub mod scan;
pub mod sift;
