//! The tests of the core, in one binary.

mod accuracy;
mod neighbours;
mod rows;
mod same_bits;
mod thresholds;
