//! The words for faults: the cause, and the way out.

use std::fmt::{self, Display, Formatter};

use super::{Cause, Fault, JsonShape, Limit, Refusal, RowShape, Unread};
use crate::limits::{
    MAX_ARRAY_COLUMNS, MAX_BATCH_BYTES, MAX_CELL_BYTES, MAX_CHARACTERS_BYTES, MAX_COLUMNS,
    MAX_DISTINCT, MAX_DISTINCT_BYTES, MAX_HELD_BYTES, MAX_PAGE_BYTES, MAX_ROW_BYTES,
    MAX_SHEET_BYTES, MAX_TEXT_ARRAY_BYTES, MAX_WORKBOOK_SETTINGS, MAX_XML_BYTES, MAX_XML_DEPTH,
};
use crate::request::{Choice, Separator};
use crate::text::{Shown, shown};
use lrid_store::problem::Problem;

/// `1 cell`, `2 cells`.
pub(super) fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn size(bytes: usize) -> String {
    if bytes >> 30 > 0 { format!("{} GiB", bytes >> 30) } else { format!("{} MiB", bytes >> 20) }
}

impl Display for Fault {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(out, "line {line}: ")?;
        }
        out.write_str(&cause(&self.cause))
    }
}

#[expect(clippy::too_many_lines, reason = "a table of messages")]
fn cause(cause: &Cause) -> String {
    match cause {
        Cause::Stopped => "interrupted".into(),

        Cause::System(words) => words.clone(),
        Cause::OutOfMemory => "there is not enough memory to read it: pass fewer --threads".into(),
        Cause::Empty => "the file is empty".into(),
        Cause::NoRows => "the file has no rows of data (--no-header counts a first row)".into(),
        Cause::NotText => "this is not text, nor another format that is read: convert it to CSV \
                           or Parquet or, if it is UTF-16 with no byte-order mark, pass \
                           --encoding utf-16le"
            .into(),
        Cause::NoDataInArchive => "the archive holds no data files".into(),
        Cause::Refused(format) => format!("this is {}", refusal(*format)),
        Cause::Damaged { format, reason } => {
            Problem::Damaged { format, reason: reason.clone() }.to_string()
        }
        Cause::Store(problem) => problem.to_string(),
        Cause::Over(over) => limit(*over),

        Cause::NoColumns => "the table has no columns".into(),
        Cause::NoSuchColumn { choice, names, count } => {
            format!("there is no column {choice}: the file has {}", listing(names, *count))
        }
        Cause::SameName { name, positions: [first, second] } => format!(
            "columns {first} and {second} are both named {name}: choose one by its position, as \
             in --target {first}"
        ),
        Cause::ChosenTwice { name, is_target } => format!(
            "column {name} is both {} and a --by key: choose another with --target or --by",
            if *is_target { "the target" } else { "one key" }
        ),
        Cause::WeightsChosenTwice(name) => format!(
            "column {name} holds the weights, so it cannot also be the target or a --by key: \
             choose another column"
        ),
        Cause::NotWeight { name, value } => format!(
            "the count in column {name} is {}, but counts must be whole numbers that are not \
             negative and sum to at most 2^53: correct it, or pass --weights '' to count each row \
             once (lrid.score_table takes fractional weights)",
            value.as_ref().map_or("missing".to_owned(), Shown::to_string)
        ),
        Cause::NestedColumn { name, kind } => format!(
            "column {name} holds a {kind}, not one label in each row: choose another with --target"
        ),
        Cause::ListOfFloats(name) => format!(
            "column {name} holds lists of floats, not labels: choose the column with --target"
        ),
        Cause::NotZeroOrOne { name, value } => format!(
            "column {name} holds {value}, but a class's column must hold 0 or 1: correct it, \
             name only the columns of classes with --label-columns, or give the value to \
             --missing"
        ),
        Cause::TooManyLabels { target, is_grouped } => format!(
            "column {target} has more distinct labels{} than the limit of {} million (or {}): it \
             may be an ID, so choose another column with --target",
            if *is_grouped { " in all its groups" } else { "" },
            MAX_DISTINCT / 1_000_000,
            size(MAX_DISTINCT_BYTES)
        ),
        Cause::WrongEncoding { text, encoding } => format!(
            "{text} has bytes that are not {}: pass the right --encoding, or none",
            encoding.to_ascii_lowercase()
        ),

        Cause::OpenQuote => "a quote is never closed: close it or remove it, or pass --quote none \
                             if quotes are plain text"
            .into(),
        Cause::QuoteInCell(text) => format!(
            "the quote that opens {text} is not closed at the end of its cell: close it and \
             double any quote inside, or pass --quote none if quotes are plain text"
        ),
        Cause::Width { cells, width, has_header, separator } => format!(
            "{}, but {} {width}: {}, or pass --separator if it is not {separator}",
            plural(*cells, "cell"),
            if *has_header { "the header has" } else { "other rows have" },
            if cells < width {
                "complete the row or delete it".to_owned()
            } else {
                format!("put quotes around any value that holds {separator}")
            }
        ),

        Cause::NoDataLine => format!(
            "no @data line ends the header (within {}): add one above the first row",
            size(MAX_ROW_BYTES)
        ),
        Cause::OpenRelational => {
            "a relational attribute has no @end line: add one below its own attributes".into()
        }
        Cause::ArffWidth { values, attributes } => format!(
            "{} for {}: {}",
            plural(*values, "value"),
            plural(*attributes, "attribute"),
            if values < attributes {
                "complete the row or delete it"
            } else {
                "remove the stray comma, or put quotes around the value that holds one"
            }
        ),
        Cause::OpenSparseRow => {
            "a sparse row does not end in '}': complete the row or delete it".into()
        }
        Cause::SparseEntry { entry, attributes } => {
            format!("{entry} is not an index below {attributes} and a value: correct it")
        }
        Cause::RepeatedIndex(index) => format!("index {index} comes twice: remove one"),

        Cause::NotJson { text, reason, byte } => format!(
            "{text} is not valid JSON ({reason}, at byte {byte}): JSON Lines has one whole object \
             on each line"
        ),
        Cause::BrokenJson { text, reason } => format!(
            "the JSON is cut off or not valid near {text} ({reason}): correct it, or download the \
             file again"
        ),
        Cause::NoJsonRows(shape) => json_shape(*shape),
        Cause::SeveralJsonLists([first, second]) => format!(
            "the JSON object holds several lists of rows, such as {first} and {second}: save each \
             as a file of its own, as with jq '.NAME'"
        ),
        Cause::LaterJsonList(name) => format!(
            "the JSON object holds a second list of rows, {name}: save each as a file of its own, \
             as with jq '.NAME'"
        ),
        Cause::LaterCategory(name) => format!(
            "'cats' has the class {name}, which the first rows lack: give every row the same classes"
        ),
        Cause::MixedRows { text, wanted } => format!(
            "{text} is not {}, as the first row is: correct it",
            match wanted {
                RowShape::Object => "an object",
                RowShape::List => "a list",
                RowShape::Scalar => "one value",
            }
        ),
        Cause::ListWidth { values, width } => format!(
            "a list of {}, but the table has {}: correct the row or delete it",
            plural(*values, "value"),
            plural(*width, "column")
        ),
        Cause::NotOneLabel(text) => format!(
            "{text} is not one label: choose a column with one class in each row with --target"
        ),

        Cause::SeveralLabels(text) => format!("{text} is not one label: give each row one class"),
        Cause::NotFeature(word) => format!("{word} is not index:value: correct it"),
        Cause::NoCode(line) => format!(
            "{line} does not start with a class's code, as the first lines do: correct it, or \
             pass --separator if the file is a table"
        ),

        Cause::NoLabelAfterPath(line) => format!(
            "{line} is not a path, a space and a label, as the first lines are: complete the line \
             or delete it"
        ),

        Cause::TokenWidth { cells, width } => format!(
            "{}, but other tokens of this CoNLL file have {width}: correct the line or delete it",
            plural(*cells, "field")
        ),
        Cause::NotSeries { dimensions } => format!(
            "this .ts row is not {dimensions} series and a label, with ':' between them: complete \
             the row or delete it"
        ),

        Cause::NoLabelledRows { count: 0, .. } => "the file holds no arrays".into(),
        Cause::NoLabelledRows { names, .. } if names.is_empty() => {
            "this NumPy array does not look like labelled rows: choose the column of labels with \
             --target (-1 is the last) or, if its rows are counts, use lrid vectors"
                .into()
        }
        Cause::NoLabelledRows { names, count } => format!(
            "no array looks like labels: the file has {}, so choose one with --target",
            listing(names, *count)
        ),
        Cause::ArrayShape { name, shape } => format!(
            "{} has the shape {shape:?}, not one label in each row: choose another array or, as \
             in --target 'y[0]', one column; for masks, use lrid.count_classes, and for counts, \
             lrid vectors",
            array(name.as_ref())
        ),
        Cause::UnreadArray { name, kind, .. } => {
            format!("{} {}", array(name.as_ref()), unread(*kind))
        }
        Cause::NotOneHot { row } => format!(
            "row {row} is neither one-hot nor probabilities, as the first rows are: choose one \
             column with --target"
        ),

        Cause::Annotation(error) => error.to_string(),
        Cause::InFile { name, fault } => format!("{name}: {fault}"),

        Cause::NotCount { class, value } => format!(
            "the count of class {class} is {}, but must be finite and not negative, with no mark \
             for thousands: correct it, pass --key if the column is not a class, or pass \
             --invalid nan to give such rows NaN",
            value.as_ref().map_or("empty".to_owned(), Shown::to_string)
        ),
    }
}

fn array(name: Option<&Shown>) -> String {
    name.map_or("this NumPy array".into(), |name| format!("array {name}"))
}

fn unread(kind: Unread) -> &'static str {
    match kind {
        Unread::Objects => {
            "is an object array, whose Python objects are a pickle and are never loaded: save it \
             again as text or numbers, as with astype(str)"
        }
        Unread::OtherType => "is of a type that is not read: save it as real numbers or text",
        Unread::Sparse => "is a sparse MATLAB matrix: save it again after full()",
        Unread::Struct => "is a MATLAB struct: save its fields as variables, with save -struct",
        Unread::NestedCells => {
            "is a MATLAB cell array with more than one text or number in a cell: choose another \
             with --target"
        }
        Unread::MatlabObject => {
            "is a MATLAB object, such as a categorical, a string or a table: save it again after \
             cellstr(), or with writetable"
        }
    }
}

fn refusal(format: Refusal) -> String {
    let words = match format {
        Refusal::OldExcel => "an old or locked Excel workbook: save it as plain .xlsx",
        Refusal::Compress => "packed with compress (.Z): unpack it with gunzip",
        Refusal::Pdf => "a PDF document, not a table",
        Refusal::LfsPointer => "a Git LFS pointer, not the data: run git lfs pull",
        Refusal::DvcPointer => "a DVC pointer, not the data: run dvc pull",
        Refusal::Tar => "a tar archive: give its own path, or a name that ends in .tar",
        Refusal::Zip => "a zip archive: give its own path, or a name that ends in .zip",
        Refusal::SeveralFiles => {
            "an archive of several files: name one, as in archive.zip/file.csv"
        }
        Refusal::BinaryExcel => "a binary Excel workbook (.xlsb): save it as .xlsx",
        Refusal::OpenDocument => "an OpenDocument file (.ods): save its sheet as .xlsx or CSV",
        Refusal::AppleNumbers => "an Apple Numbers or Pages file: export its table as .xlsx or CSV",
        Refusal::OfficeDocument => "a Word or PowerPoint document (.docx, .pptx), not a table",
        Refusal::Hdf5 => "an HDF5 file: read its labels with h5py, and save them with numpy.save",
        Refusal::Matlab73 => "a MATLAB 7.3 file, which is HDF5: save it again with -v7",
        Refusal::Matlab4 => "a MATLAB 4 file: save it again with -v7, or with scipy.io.savemat",
        Refusal::NetCdf => "a NetCDF file: read it with xarray, and save it as CSV or Parquet",
        Refusal::Fits => "a FITS file: read it with astropy, and save it as CSV or Parquet",
        Refusal::Pickle => {
            "a Python pickle or joblib file, which is never loaded as it can run code: if you \
             trust it, load it and save it as Parquet or .npy"
        }
        Refusal::Zlib => {
            "packed with zlib, as a joblib pickle is: unpack it, and save it as Parquet or .npy"
        }
        Refusal::RData => "R data (.RData, .rda or .rds): load it in R, and save it with write.csv",
        Refusal::Spss => {
            "an SPSS file: read it with pandas.read_spss, and save it as CSV or Parquet"
        }
        Refusal::Stata => {
            "a Stata file: read it with pandas.read_stata, and save it as CSV or Parquet"
        }
        Refusal::Sas => "a SAS file: read it with pandas.read_sas, and save it as CSV or Parquet",
        Refusal::Cache => "a cache of lrid: give it to --cache",
        Refusal::Sqlite => "an SQLite database: export the table as CSV",
        Refusal::DuckDb => {
            "a DuckDB database: pass its table to lrid.score_table, or copy it to Parquet"
        }
        Refusal::Avro => {
            "an Avro file: read it with polars.read_avro, and save it as CSV or Parquet"
        }
        Refusal::Orc => "an ORC file: read it with pandas.read_orc, and save it as CSV or Parquet",
        Refusal::Feather1 => {
            "a Feather 1 file: read it with pyarrow, and save it again as Feather 2"
        }
        Refusal::EncryptedParquet => {
            "an encrypted Parquet file: read it with its key, and save it without"
        }
        Refusal::TfRecord => {
            "a TFRecord file: read its labels with TensorFlow, and save them with numpy.save"
        }
        Refusal::Idx => {
            "an IDX file, as of MNIST: read its labels with numpy.frombuffer(data, \"u1\", \
             offset=8), and save them with numpy.save"
        }
        Refusal::Safetensors => {
            "a safetensors file, not a table: save any labels in it with numpy.save"
        }
        Refusal::PyTorch => {
            "a PyTorch checkpoint, which is a pickle and is never loaded: save any labels in it \
             with numpy.save"
        }
        Refusal::Keras => "a Keras model, not a table",
        Refusal::Gguf => "a GGUF model, not a table",
        Refusal::SevenZip => "a 7z archive: unpack it first",
        Refusal::Rar => "a rar archive: unpack it first",
        Refusal::Lz4 => "packed with lz4: unpack it with lz4 -d",
        Refusal::Lzma => "packed with lzma or lzip: unpack it with xz -d",
        Refusal::Picture(name) => return format!("a picture ({name} image), not a table"),
        Refusal::Recording(name) => return format!("sound or video ({name}), not a table"),
        Refusal::WebPage => "a web page or XML, not a table: download the raw file",
    };
    words.into()
}

fn json_shape(shape: JsonShape) -> String {
    const AS_ROWS: &str = "as with jq '.NAME' or pandas' to_json(orient='records')";
    match shape {
        JsonShape::Object => {
            format!(
                "this is one JSON object, with no labelled rows: name the labels of its rows with \
                 --target, or save a list of rows, {AS_ROWS}"
            )
        }
        JsonShape::HugeObject => format!(
            "this is one JSON object, over the limit of {}: save a list of rows, {AS_ROWS}",
            size(MAX_ROW_BYTES)
        ),
        JsonShape::Grid => "this is a JSON object of objects, as in pandas' orient 'columns' or \
                            'index', and either level may be the rows: save it with \
                            orient='records'"
            .into(),
        JsonShape::Coco => "this is JSON of COCO annotations, not a table: use lrid audit (with \
                            --layout coco, if it is packed)"
            .into(),
        JsonShape::Xml => "nothing in this XML looks like labels: name their path with --target, as \
                           in image.box.label"
            .into(),
        JsonShape::Unlabelled => "nothing in this JSON looks like a column of classes: name one \
                                  with --target (0 for a plain list, a.b or a[].b for a nested field)"
            .into(),
    }
}

fn limit(limit: Limit) -> String {
    match limit {
        Limit::RowBytes => format!(
            "the row is longer than the limit of {}: look for a quote that is never closed, or \
             save the table as Parquet",
            size(MAX_ROW_BYTES)
        ),
        Limit::RowCells => format!("the row has more than the limit of {MAX_COLUMNS} cells"),
        Limit::HeldBytes => format!(
            "packed or piped, this format is held in memory, and it is over the limit of {}: save \
             it as a plain file first",
            size(MAX_HELD_BYTES)
        ),
        Limit::SheetBytes => format!(
            "the sheet is over the limit of {} as text: save it as CSV",
            size(MAX_SHEET_BYTES)
        ),
        Limit::PageBytes => format!(
            "a page of the Parquet data is over the limit of {} (a dictionary: {}): choose a \
             column of shorter values with --target, or save it with smaller row groups",
            size(MAX_PAGE_BYTES),
            size(MAX_DISTINCT_BYTES)
        ),
        Limit::BatchBytes => format!(
            "a batch of the Arrow data is over the limit of {} in the columns that are read: save \
             it in smaller batches",
            size(MAX_BATCH_BYTES)
        ),
        Limit::CellBytes => format!(
            "a cell of the workbook is over the limit of {}: shorten it",
            size(MAX_CELL_BYTES)
        ),
        Limit::WorkbookSettings => format!(
            "the workbook has more than the limit of {MAX_WORKBOOK_SETTINGS} styles, names or \
             links: save the sheet as CSV"
        ),
        Limit::ArrayColumns => format!(
            "the arrays have more than the limit of {MAX_ARRAY_COLUMNS} columns: save the labels \
             as an array of their own"
        ),
        Limit::TextArrayBytes => format!(
            "the MATLAB cell array is over the limit of {} (characters: {}): save the labels as \
             numbers",
            size(MAX_TEXT_ARRAY_BYTES),
            size(MAX_CHARACTERS_BYTES)
        ),
        Limit::TableCells(cells) => format!("over the limit of {cells} cells: take a sample"),
        Limit::XmlBytes => format!(
            "the XML is over the limit of {}: export it in several parts",
            size(MAX_XML_BYTES)
        ),
        Limit::XmlDepth => format!(
            "the XML is nested more deeply than the limit of {MAX_XML_DEPTH} levels: look for an \
             element that is never closed"
        ),
        Limit::TableBytes => {
            format!("the table is over the limit of {}: take a sample", size(MAX_HELD_BYTES))
        }
    }
}

pub(super) fn listing(names: &[Shown], count: usize) -> String {
    if names.is_empty() {
        let (columns, last) = (plural(count, "column"), count.saturating_sub(1));
        return format!("{columns} and no header, so give a position from 0 to {last}");
    }
    let listed = names.iter().map(Shown::to_string).collect::<Vec<_>>().join(", ");
    match count - names.len() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}

impl Display for Choice {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => shown(name).fmt(out),
            Self::Position(position) => position.fmt(out),
        }
    }
}

impl Display for Separator {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Spaces => out.write_str("spaces"),
            Self::Byte(b'\t') => out.write_str("tabs"),
            Self::Byte(byte) => write!(out, "'{}'", char::from(*byte)),
        }
    }
}
