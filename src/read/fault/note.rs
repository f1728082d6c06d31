//! What was assumed where a file can be read, and the words for that.

use std::fmt::{self, Display, Formatter};

use super::wording::{listing, plural};
use crate::request::Separator;
use crate::text::Shown;

/// Why a result may not mean what it seems.
#[derive(Debug, Clone, PartialEq)]
pub enum Note {
    // The target.
    Guessed {
        rival: Shown,
    },
    EmptyLastColumn,
    CountsTable(Shown),
    TakenAsCounts(Shown),
    ZeroCounts,
    UnknownOutput(Shown),
    SeveralOutputs(Shown),
    IndicatorRun {
        range: Shown,
        count: usize,
    },
    IndicatorLists,
    JoinedLabels {
        example: Shown,
        separator: u8,
    },

    // Delimited text.
    TakenAsHeader,
    TakenAsData,
    StartsBelow {
        line: u64,
        title: Shown,
    },
    SecondHeader {
        line: u64,
    },
    RowNames,
    RivalSeparator {
        taken: Separator,
        rival: Separator,
    },
    SplitAtSpaces,
    WholeLines,
    CodedLines,
    TotalRow(Shown),
    RepeatedHeader,

    // Arrays.
    OtherLabelArrays {
        names: Vec<Shown>,
        count: usize,
    },
    GuessedArray,
    OneHot,
    Probabilities,
    MultiHot,

    // Other formats.
    LargestSheet {
        name: Shown,
        sheets: usize,
    },
    UnstoredFormula(String),
    NoEndMarker,
    RowWeights,
    OneJsonList(Shown),
    NoClassLabel,

    // Annotations.
    /// What a tool's signature says of its samples.
    OfTool(&'static str),
    Crowds(usize),
    UnlistedPictures(usize),
    RepeatedObjects,
    OutsideThePicture,
    DifficultObjects,
    TransparentGrey,
    MatchedByName,
}

impl Display for Note {
    #[expect(clippy::too_many_lines, reason = "a table of messages")]
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&match self {
            Self::Guessed { rival } => {
                format!("the target was guessed: it may be column {rival} (--target settles it)")
            }
            Self::EmptyLastColumn => {
                "the last column starts empty, so an earlier one was taken".into()
            }
            Self::CountsTable(name) => format!(
                "column {name} looks like counts, but each row was counted as one sample (if it \
                 holds counts, pass --weights {name})"
            ),
            Self::TakenAsCounts(name) => format!(
                "column {name} looks like counts, so it was taken as the sizes of the classes \
                 (--weights '' counts each row once)"
            ),
            Self::ZeroCounts => {
                "rows with a count of 0 add no class (--classes lists the classes)".into()
            }
            Self::UnknownOutput(name) => format!("the declared output {name} is not an attribute"),
            Self::SeveralOutputs(names) => format!("several outputs are declared: {names}"),
            Self::IndicatorRun { range, count } => format!(
                "only the last of {count} 0/1 columns was taken (if each is a class, pass \
                 --label-columns {range})"
            ),
            Self::IndicatorLists => "the lists look like rows of a 0/1 matrix, but each 0 and 1 \
                                     was counted as a label: list each row's classes, or give \
                                     each class a column and pass --label-columns"
                .into(),
            Self::JoinedLabels { example, separator } => format!(
                "cells such as {example} look like lists, but each was counted as one label \
                 (--label-separator '{}' splits them)",
                char::from(*separator)
            ),

            Self::TakenAsHeader => {
                "the first row was taken as a header (--no-header counts it)".into()
            }
            Self::TakenAsData => {
                "the first row was counted as data (--header leaves it out)".into()
            }
            Self::StartsBelow { line, title } => {
                format!("the table was taken to start on line {line}, below {title}")
            }
            Self::SecondHeader { line } => format!(
                "line {line} was counted, but looks like a second header: delete it if it is"
            ),
            Self::RowNames => {
                "the header is one cell short, so the first column was taken as row names".into()
            }
            Self::RivalSeparator { taken, rival } => {
                format!("split at {taken}, though {rival} would fit too (--separator settles it)")
            }
            Self::SplitAtSpaces => {
                "split at spaces (--separator , takes each line as one label)".into()
            }
            Self::WholeLines => {
                "each line was taken as one label (--separator space splits it)".into()
            }
            Self::CodedLines => "the code that starts each line was taken as its label \
                                 (--separator reads the file as a table)"
                .into(),
            Self::TotalRow(name) => {
                format!("the last row, {name}, was taken as a row of totals and left out")
            }
            Self::RepeatedHeader => "rows that repeat the header were left out".into(),

            Self::OtherLabelArrays { names, count } => format!(
                "the file has other labels, which were not counted: {} (--target chooses)",
                listing(names, *count)
            ),
            Self::GuessedArray => {
                "the target was guessed: no array is named as labels (--target settles it)".into()
            }
            Self::OneHot => "the rows are one-hot, so the class is the position of the 1".into(),
            Self::Probabilities => {
                "the rows look like probabilities, so the class is the position of the largest"
                    .into()
            }

            Self::MultiHot => "the array holds only 0 and 1, so each column was taken as a class \
                               (--target chooses one column)"
                .into(),

            Self::UnstoredFormula(cell) => format!(
                "formulas such as the one in {cell} have no stored value, and were read as empty: \
                 open the workbook in a spreadsheet program and save it"
            ),
            Self::LargestSheet { name, sheets } => {
                format!("sheet {name} was read, the largest of {sheets}")
            }
            Self::RowWeights => "the rows have weights, but each was counted once".into(),
            Self::OneJsonList(name) => format!("of the JSON object's lists, only {name} was read"),
            Self::NoClassLabel => {
                "the header has no line '@classLabel true': add one if the rows end in labels"
                    .into()
            }
            Self::OfTool(words) => (*words).into(),
            Self::Crowds(count) => {
                format!("{} (iscrowd) counted as one object each", plural(*count, "crowd"))
            }
            Self::UnlistedPictures(count) => format!(
                "{} left out, of pictures that are not in the list of images",
                plural(*count, "object")
            ),
            Self::RepeatedObjects => {
                "identical lines were counted once, as the trainer does".into()
            }
            Self::OutsideThePicture => {
                "pictures with coordinates outside 0 to 1 were left out, as the trainer does".into()
            }
            Self::DifficultObjects => "objects that are marked difficult were counted".into(),
            Self::TransparentGrey => "grey pixels were counted whatever their transparency".into(),
            Self::MatchedByName => {
                "its files number the classes in different ways, so they were matched by name"
                    .into()
            }
            Self::NoEndMarker => {
                "the Arrow stream has no end marker, so later batches may be lost".into()
            }
        })
    }
}
