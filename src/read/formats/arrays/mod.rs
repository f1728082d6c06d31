//! Arrays as a table. NumPy's and MATLAB's formats list theirs, and the rest is the same for both.

pub mod array;
pub mod element;

mod choice;
mod cursor;
mod names;
mod table;

pub use self::choice::open;
