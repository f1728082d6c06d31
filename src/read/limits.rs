//! The stated limits. A failed allocation cannot be caught, so a size is checked before it is used.

/// A row of text, or a header.
pub const MAX_ROW_BYTES: usize = 64 << 20;
pub const MAX_COLUMNS: usize = 5_000_000;
/// Distinct labels in a file or, with groups, distinct pairs of a group and a label.
pub const MAX_DISTINCT: usize = 5_000_000;
pub const MAX_DISTINCT_BYTES: usize = 512 << 20;
/// A format that is not read from start to end, where it is packed or piped.
pub const MAX_HELD_BYTES: usize = 2 << 30;
pub const MAX_SHEET_BYTES: usize = 1 << 30;
/// A page of Parquet, unpacked.
pub const MAX_PAGE_BYTES: usize = 1 << 30;
/// The wanted columns of a batch of Arrow, unpacked.
pub const MAX_BATCH_BYTES: usize = 2 << 30;
