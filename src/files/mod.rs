//! Data files to rows of cells, and rows to counts of labels.
//!
//! Bytes flow one way: `source` unpacks and decodes them, `blocks` cuts them at the ends of rows,
//! one module for each format splits a block into cells, and `tally` counts the cells on as many
//! threads as there are blocks in hand. Cells stay bytes: no type is inferred for a label.

pub mod columns;
pub mod fault;
pub mod source;
pub mod table;
pub mod tally;
pub mod vectors;

mod arff;
mod blocks;
mod cells;
mod counter;
mod cuts;
mod delimited;
mod header;
mod json_lines;
mod libsvm;
mod separator;
mod spreadsheet;
mod text;
