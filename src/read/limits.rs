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
/// The XML of a workbook's cell.
pub const MAX_CELL_BYTES: usize = 128 << 20;
/// The XML elements of a workbook's styles, of its list of sheets, or of a list of links.
pub const MAX_WORKBOOK_SETTINGS: usize = 2_000_000;
pub const MAX_ARRAY_COLUMNS: usize = 1_000_000;
/// A MATLAB cell array as it is stored, and a matrix of characters.
pub const MAX_TEXT_ARRAY_BYTES: usize = 1 << 30;
pub const MAX_CHARACTERS_BYTES: usize = 128 << 20;
/// The annotations of one picture, or one value in a file of COCO.
pub const MAX_ANNOTATION_BYTES: usize = 64 << 20;
pub const MAX_MASK_PIXELS: u64 = 1 << 30;
pub const MAX_MASK_SIDE: u32 = 1_000_000;
/// The distinct colours or values of one mask.
pub const MAX_MASK_VALUES: usize = 10_000;
pub const MAX_YAML_BYTES: usize = 1 << 20;
pub const MAX_YAML_ALIASES: usize = 100;
pub const MAX_YAML_DEPTH: usize = 32;
/// XML is held in memory.
pub const MAX_XML_BYTES: usize = 1 << 30;
pub const MAX_XML_DEPTH: usize = 64;
/// The target rule weighs so many paths into lists and objects, of so many steps.
pub const MAX_PATHS: usize = 500;
pub const MAX_PATH_STEPS: usize = 10;
