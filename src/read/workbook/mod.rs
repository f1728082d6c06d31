//! Excel's workbooks.

pub(crate) mod xlsx;
mod xlsx_merged;
pub(crate) mod xlsx_parts;
