//! Measures of class imbalance: counts go in, IR, ID and LRID come out.

pub mod compensated;
pub mod counts;
pub mod error;
pub mod files;
pub mod isa;
pub mod metric;
pub mod parallel;
pub mod reference;
pub mod score;
pub mod tally;

mod chi_square;
mod formula;
mod kernel;
mod output;

#[cfg(feature = "python")]
mod python;
#[cfg(test)]
mod tests;
