//! The arithmetic: counts go in, and IR, ID and LRID come out. It knows no files and no Arrow.

pub mod error;
pub mod isa;
pub mod neighbours;
pub mod parallel;
pub mod score;
pub mod seeded;
