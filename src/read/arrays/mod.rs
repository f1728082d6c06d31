//! Arrays as a table. NumPy's and MATLAB's formats list theirs, and the rest is the same for both.

pub mod mat;
pub mod npy;

mod array;
mod choice;
mod cursor;
mod element;
mod names;
mod python_literal;
mod table;

pub use self::choice::open;
