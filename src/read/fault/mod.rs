//! Why a file cannot be read. `wording` has the words.

mod annotation_error;
mod guard;
mod note;
mod wording;

pub use self::annotation_error::AnnotationError;
pub use self::guard::guarded;
pub use self::note::Note;
use super::request::{Choice, Separator};
use super::text::Shown;
use lrid_core::error::Error;
use lrid_store::problem::Problem;

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    /// From 1.
    pub line: Option<u64>,
    pub cause: Box<Cause>,
}

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    /// The caller asked to stop.
    Stopped,

    // The file as a whole.
    System(String),
    Store(Problem),
    OutOfMemory,
    Empty,
    NoRows,
    NotText,
    NoDataInArchive,
    Refused(Refusal),
    Damaged {
        format: &'static str,
        reason: String,
    },
    Over(Limit),

    // Columns.
    NoColumns,
    NoSuchColumn {
        choice: Choice,
        names: Vec<Shown>,
        count: usize,
    },
    SameName {
        name: Shown,
        positions: [usize; 2],
    },
    ChosenTwice {
        name: Shown,
        is_target: bool,
    },
    WeightsChosenTwice(Shown),
    NotWeight {
        name: Shown,
        value: Option<Shown>,
    },
    NestedColumn {
        name: Shown,
        kind: String,
    },
    ListOfFloats(Shown),
    NotZeroOrOne {
        name: Shown,
        value: Shown,
    },
    TooManyLabels {
        target: Shown,
        is_grouped: bool,
    },
    WrongEncoding {
        text: Shown,
        encoding: &'static str,
    },

    // Delimited text.
    OpenQuote,
    QuoteInCell(Shown),
    Width {
        cells: usize,
        width: usize,
        has_header: bool,
        separator: Separator,
    },

    // ARFF.
    NoDataLine,
    OpenRelational,
    ArffWidth {
        values: usize,
        attributes: usize,
    },
    OpenSparseRow,
    SparseEntry {
        entry: Shown,
        attributes: usize,
    },
    RepeatedIndex(usize),

    // JSON.
    NotJson {
        text: Shown,
        reason: String,
        byte: usize,
    },
    BrokenJson {
        text: Shown,
        reason: String,
    },
    NoJsonRows(JsonShape),
    SeveralJsonLists([Shown; 2]),
    LaterJsonList(Shown),
    LaterCategory(Shown),
    MixedRows {
        text: Shown,
        wanted: RowShape,
    },
    ListWidth {
        values: usize,
        width: usize,
    },
    NotOneLabel(Shown),

    // LIBSVM.
    SeveralLabels(Shown),
    NotFeature(Shown),
    NoCode(Shown),
    NoLabelAfterPath(Shown),

    // CoNLL, and time series.
    TokenWidth {
        cells: usize,
        width: usize,
    },
    NotSeries {
        dimensions: usize,
    },

    // Arrays. One that is a whole file has no name.
    NoLabelledRows {
        names: Vec<Shown>,
        count: usize,
    },
    ArrayShape {
        name: Option<Shown>,
        shape: Vec<usize>,
    },
    UnreadArray {
        name: Option<Shown>,
        kind: Unread,
        is_scalar: bool,
    },
    NotOneHot {
        row: usize,
    },

    // Annotations.
    Annotation(AnnotationError),
    /// One of several files that are read as one.
    InFile {
        name: String,
        fault: Fault,
    },

    // Count vectors.
    NotCount {
        class: String,
        value: Option<Shown>,
    },
}

/// What a JSON file holds in place of labelled rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum JsonShape {
    Object,
    HugeObject,
    /// An object of objects, of which either level may be the rows.
    Grid,
    Coco,
    /// Rows, in which nothing could be a class.
    Unlabelled,
    /// XML, in which nothing could.
    Xml,
}

/// What each row of a JSON file is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RowShape {
    Object,
    List,
    Scalar,
}

/// What an array holds, where that is not read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unread {
    Objects,
    OtherType,
    Sparse,
    Struct,
    NestedCells,
    MatlabObject,
}

/// A format that is known and not read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Refusal {
    OldExcel,
    Compress,
    Pdf,
    LfsPointer,
    DvcPointer,
    Tar,
    Zip,
    SeveralFiles,
    BinaryExcel,
    OpenDocument,
    AppleNumbers,
    OfficeDocument,
    Hdf5,
    Matlab73,
    Matlab4,
    NetCdf,
    Fits,
    Pickle,
    Zlib,
    RData,
    Spss,
    Stata,
    Sas,
    Sqlite,
    Cache,
    DuckDb,
    Avro,
    Orc,
    Feather1,
    EncryptedParquet,
    TfRecord,
    Idx,
    Safetensors,
    PyTorch,
    Keras,
    Gguf,
    SevenZip,
    Rar,
    Lz4,
    Lzma,
    /// With the name of its format, as has `Recording`.
    Picture(&'static str),
    Recording(&'static str),
    WebPage,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Limit {
    RowBytes,
    RowCells,
    HeldBytes,
    SheetBytes,
    PageBytes,
    BatchBytes,
    CellBytes,
    WorkbookSettings,
    ArrayColumns,
    TextArrayBytes,
    TableCells(usize),
    TableBytes,
    XmlBytes,
    XmlDepth,
}

impl Fault {
    pub fn is_stop(&self) -> bool {
        *self.cause == Cause::Stopped
    }

    /// Whether the file is sound, but no table of labels: in a folder it is then passed over.
    pub fn is_not_data(&self) -> bool {
        match &*self.cause {
            Cause::ArrayShape { shape, .. } => shape.iter().filter(|it| **it != 1).count() != 2,
            Cause::UnreadArray { kind, is_scalar, .. } => {
                *is_scalar || matches!(kind, Unread::OtherType | Unread::Struct)
            }
            Cause::Refused(format) => matches!(
                format,
                Refusal::Picture(_)
                    | Refusal::Recording(_)
                    | Refusal::OfficeDocument
                    | Refusal::Safetensors
                    | Refusal::PyTorch
                    | Refusal::Keras
                    | Refusal::Gguf
                    | Refusal::Cache
            ),
            cause => matches!(
                cause,
                Cause::NoLabelledRows { .. } | Cause::NoJsonRows(_) | Cause::NoDataInArchive
            ),
        }
    }

    /// Whether it has no rows, as a shard may.
    pub fn is_empty_file(&self) -> bool {
        matches!(*self.cause, Cause::Empty | Cause::NoRows)
    }

    pub fn lacks_column(&self) -> bool {
        matches!(*self.cause, Cause::NoSuchColumn { .. })
    }

    /// Of several faults, the one that comes first in the file is reported.
    pub fn place(&self) -> u64 {
        if self.is_stop() { 0 } else { self.line.unwrap_or(u64::MAX) }
    }

    /// On the line that holds byte `at` of a whole file.
    #[cold]
    pub fn on_line(text: &[u8], at: usize, fault: impl Into<Self>) -> Self {
        let before = memchr::memchr_iter(b'\n', &text[..at.min(text.len())]).count();
        Self { line: Some(before as u64 + 1), ..fault.into() }
    }

    /// With a library's own words for the reason.
    pub fn damaged(format: &'static str, reason: impl std::fmt::Display) -> Self {
        Cause::Damaged { format, reason: reason.to_string() }.into()
    }
}

impl From<Cause> for Fault {
    #[cold]
    fn from(cause: Cause) -> Self {
        Self { line: None, cause: Box::new(cause) }
    }
}

impl From<Limit> for Fault {
    fn from(limit: Limit) -> Self {
        Cause::Over(limit).into()
    }
}

impl From<AnnotationError> for Fault {
    fn from(error: AnnotationError) -> Self {
        Cause::Annotation(error).into()
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::Shape(message) => Cause::System(message).into(),
            _ => Cause::Stopped.into(),
        }
    }
}

impl From<std::io::Error> for Fault {
    /// A stream may pass a fault on inside the error.
    fn from(error: std::io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(|error| Problem::of(&error).into())
    }
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self::from(match problem {
            Problem::Stopped => Cause::Stopped,
            Problem::System(words) => Cause::System(words),
            Problem::Damaged { format, reason } => Cause::Damaged { format, reason },
            other => Cause::Store(other),
        })
    }
}

/// A fault at a byte of a block. Lines are counted only once there is something to report.
#[derive(Debug)]
pub struct Flaw {
    pub at: usize,
    pub cause: Box<Cause>,
}

pub type Parsed<T> = std::result::Result<T, Flaw>;

impl Flaw {
    #[cold]
    pub fn new(at: usize, cause: Cause) -> Self {
        Self { at, cause: Box::new(cause) }
    }
}
