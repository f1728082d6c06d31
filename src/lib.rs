//! Measures of class imbalance: counts go in, IR, ID and LRID come out.

pub mod error;
pub mod isa;
pub mod neighbours;
pub mod parallel;
pub mod read;
pub mod scan;
pub mod score;
pub mod tally;

#[cfg(feature = "python")]
mod python;
#[cfg(test)]
mod seeded;
