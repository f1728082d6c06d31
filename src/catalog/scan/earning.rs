//! Whether tables that were discovered, and not named, earn their rows.
//!
//! They do if one of them has a target that is declared or named, or that could hold classes. One
//! that cannot be read keeps its error wherever it could well have been such a table.

use lrid_read::columns::Basis;
use lrid_read::target::{hints_at_labels, names_labels};
use lrid_read::text::{is_gap, number_of};
use lrid_store::paths::has_extension;
use lrid_store::tree::Tree;

use super::draft::{Draft, Piece};
use super::file_counts::{FailureKind, FileCounts};
use super::spellings::Spelling;
use crate::dataset::Evidence;
use crate::kinds::{has_word, names_output};
use crate::layouts::table::extensions::{Format, format_of, without_archive};

const NO_CLASSES: &str = "no column stands out as its classes (--target names one)";
const AMOUNTS: &str = "its target holds amounts, not classes";

const SUBMISSIONS: [&str; 4] = ["submission", "submissions", "submit", "submits"];
const PREDICTIONS: [&str; 7] =
    ["pred", "preds", "predict", "predicted", "prediction", "predictions", "ypred"];
const TRUTHS: [&str; 6] = ["true", "truth", "actual", "gold", "real", "ytrue"];
#[rustfmt::skip]
const METRICS: [&str; 12] = [
    "epoch", "epochs", "loss", "accuracy", "precision", "recall", "auc", "rmse", "mae", "mse",
    "importance", "pvalue",
];
/// These name features as often as they name metrics.
const SHORT_METRICS: [&str; 5] = ["acc", "f1", "lr", "step", "stat"];
#[rustfmt::skip]
const LEGENDS: [&str; 16] = [
    "label", "labels", "class", "classes", "category", "categories", "tags", "legend", "map",
    "mapping", "labelmap", "vocab", "vocabulary", "names", "dict", "id2label",
];
const WORD_LISTS: [&str; 6] = ["vocab", "vocabulary", "word", "words", "freq", "frequencies"];
/// Samples have such a column, and the answers that a model submits do not.
#[rustfmt::skip]
const TEXTS: [&str; 16] = [
    "text", "texts", "sentence", "tweet", "review", "comment", "title", "message", "question",
    "query", "body", "content", "description", "summary", "utterance", "headline",
];
/// Under such a name, numbers of any size are classes.
const CODES: [&str; 5] = ["id", "code", "class", "label", "category"];
const MODELS: [&str; 6] = ["model", "models", "weights", "checkpoint", "checkpoints", "ckpt"];
/// From so many rows on, labels that never repeat are a list of names.
const LEGEND_ROWS: u64 = 10;
/// In text that need be no table, more classes than a few must have so many samples on average.
const SAMPLES_PER_CLASS: u64 = 10;
const FEW_CLASSES: u64 = 20;
/// More distinct numbers than this are amounts, unless they count from 0 or 1.
const MANY_NUMBERS: usize = 30;
/// So many columns of IDs tie the tables of a database together.
const LINKING_COLUMNS: usize = 3;
/// From this width on, a table with as many rows as columns is a matrix.
const SQUARE_COLUMNS: usize = 10;
/// So many columns with no named target are a matrix of features.
const MATRIX_COLUMNS: usize = 50;
/// A table of results, as a rule, has fewer rows.
const SUMMARY_ROWS: u64 = 100;
/// As an ID and a prediction, or a text and its label.
const NARROW_COLUMNS: usize = 2;
const TEXT_WORDS: usize = 4;
/// A text, its label, and a few facts about them.
const TEXT_COLUMNS: usize = 6;

impl Draft {
    /// Why its tables are skipped, if they are.
    pub(super) fn reason_to_skip(&self, tree: &Tree) -> Option<String> {
        let evidence = self.dataset.evidence;
        let is_sure = self.pieces.iter().any(|piece| piece.is_named)
            || (evidence == Evidence::Card && !self.dataset.errors.is_empty())
            || !matches!(evidence, Evidence::None | Evidence::Names | Evidence::Card);
        if is_sure {
            return None;
        }
        if self.is_target_shown {
            let training = self.pieces.iter().find(|piece| piece.is_training())?;
            let is_regression = evidence != Evidence::Card && holds_amounts(&training.counts);
            return is_regression.then(|| AMOUNTS.to_owned());
        }
        let is_guess = |piece: &Piece| {
            let counts = piece.own_counts();
            counts.basis < Basis::Named && !counts.has_failed_as(FailureKind::Unreadable)
        };
        if let Some(doubt) = self.dataset.doubt.filter(|_| self.pieces.iter().all(is_guess)) {
            return Some(doubt.to_owned());
        }
        let mut reasons = self.pieces.iter().map(|piece| reason_to_skip(piece, evidence, tree));
        let first = reasons.next()??;
        reasons.all(|reason| reason.is_some()).then(|| first.to_owned())
    }
}

fn reason_to_skip<'a>(piece: &'a Piece, evidence: Evidence, tree: &Tree) -> Option<&'a str> {
    let (counts, format) = (piece.own_counts(), format_of(piece.name()));
    let is_alone = evidence == Evidence::None;
    if let Some(reason) = output_kind(piece, is_alone, tree).filter(|_| evidence != Evidence::Card)
    {
        return Some(reason);
    }
    let Some(failure) = &counts.failure else {
        return without_classes(piece, format, is_alone);
    };
    let is_archive =
        without_archive(piece.name()) != piece.name() && !has_word(piece.name(), &MODELS);
    let could_be_table = match failure.kind {
        FailureKind::NotData => false,
        FailureKind::Other if holds_only_content(piece) => false,
        _ if evidence == Evidence::Card => true,
        FailureKind::Unreadable => {
            !is_alone || format >= Format::General || is_archive || stands_for_data(piece.name())
        }
        FailureKind::Refused => !is_alone && format != Format::General,
        FailureKind::Blank => !is_alone,
        // A table that has lost its rows must not slip past a gate.
        FailureKind::Empty => {
            !is_alone || (counts.basis >= Basis::Named && format == Format::Table)
        }
        FailureKind::NoColumn if format == Format::Table => {
            !is_alone || counts.basis > Basis::Unfit
        }
        FailureKind::NoColumn => {
            counts.basis >= if is_alone { Basis::Named } else { Basis::Guessed }
        }
        // It failed before a target was chosen.
        _ if counts.target.is_empty() => format == Format::Table || !is_alone,
        _ if format == Format::Table => !is_alone || counts.basis > Basis::Unfit,
        // Prose falls into a cell or two, and then into more at its first comma.
        _ if counts.basis == Basis::Guessed && is_alone => {
            format == Format::General && counts.column_names().count() > NARROW_COLUMNS
        }
        _ => counts.basis >= Basis::Guessed && (format == Format::General || !is_alone),
    };
    let is_text = matches!(failure.kind, FailureKind::Other | FailureKind::NoColumn);
    (!could_be_table).then_some(if is_text {
        "it is no table of classes"
    } else {
        &failure.message
    })
}

/// Whether it has no classes but lists or objects, such as the turns of a chat. In delimited text,
/// it may be damage that hides the classes.
fn holds_only_content(piece: &Piece) -> bool {
    let FileCounts { basis, target, columns, .. } = piece.own_counts();
    *basis == Basis::Unfit
        && !(target.is_empty() && columns.is_empty())
        && has_extension(piece.name(), &["jsonl", "ndjson", "parquet", "arrow"])
}

/// DVC keeps a pointer in the place of a whole folder too.
fn stands_for_data(name: &str) -> bool {
    let words = ["data", "dataset", "datasets", "raw", "images", "labels", "train", "val", "test"];
    name.strip_suffix(".dvc").is_some_and(|name| !name.contains('.') && has_word(name, &words))
}

/// Whether all its labels show the target of a regression, as its first rows may not have.
fn holds_amounts(FileCounts { target, record, .. }: &FileCounts) -> bool {
    if record.labels.len() <= MANY_NUMBERS || names_labels(target) {
        return false;
    }
    let labels = record.labels.iter().filter_map(|label| Spelling::of(label, false));
    let numbers = labels.filter(|it| !is_gap(&it.text)).map(|it| number_of(&it.text));
    let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else { return false };
    let are_codes = numbers.iter().any(|it| *it <= 1.0)
        && numbers.iter().all(|it| (-1.0..=5.0 * numbers.len() as f64).contains(it));
    let may_be_codes = are_codes || target.parse::<u64>().is_ok() || has_word(target, &CODES);
    !may_be_codes || numbers.iter().any(|it| it.fract() != 0.0)
}

/// As in translation, where a `target` stands beside a `source`.
fn holds_target_texts(FileCounts { target, record, .. }: &FileCounts) -> bool {
    let labels = record.labels.iter().filter_map(|label| Spelling::of(label, false));
    let spaces = || labels.map(|it| memchr::memchr_iter(b' ', &it.text).count()).sum::<usize>();
    target.eq_ignore_ascii_case("target") && spaces() >= TEXT_WORDS * record.labels.len()
}

/// Whether three rows in four have no label, in a column that is in doubt.
fn is_mostly_empty(FileCounts { target, record, items, notes, .. }: &FileCounts) -> bool {
    let is_filled =
        |label| Spelling::of(record.labels.get(label), false).is_some_and(|it| !is_gap(&it.text));
    let filled = record.pairs.iter().filter(|pair| is_filled(pair.1)).map(|pair| pair.2 as u64);
    *items >= SUMMARY_ROWS
        && !notes.is_empty()
        && !hints_at_labels(target)
        && filled.fold(0, u64::saturating_add) < items / 4
}

/// Whether it joins several kinds of ID, and its target is no 0/1 outcome such as a click.
fn links_records(counts: &FileCounts) -> bool {
    let is_mark =
        |label| Spelling::of(label, false).is_some_and(|it| matches!(*it.text, [b'0' | b'1']));
    counts.column_names().filter(|name| has_word(name, &["id"])).count() >= LINKING_COLUMNS
        && !counts.column_names().any(|name| name != counts.target && is_text(name))
        && !counts.record.labels.iter().all(is_mark)
}

fn is_text(column: &str) -> bool {
    has_word(column, &TEXTS) && !has_word(column, &["id"])
}

fn without_classes(piece: &Piece, format: Format, is_alone: bool) -> Option<&'static str> {
    let counts @ FileCounts { basis, record, items, .. } = piece.own_counts();
    let samples = record.pairs.iter().map(|pair| pair.2 as u64).fold(0, u64::saturating_add);
    let classes = record.labels.len() as u64;
    if is_alone && samples > 0 && classes >= samples {
        let is_long = *items >= LEGEND_ROWS && (Basis::Unproven..Basis::Asked).contains(basis);
        if is_long || has_word(piece.name(), &LEGENDS) {
            return Some("it lists names, each of them once");
        }
    }
    let is_varied = *items >= LEGEND_ROWS && 2 * classes > samples;
    if *basis == Basis::Named && is_varied && holds_target_texts(counts) {
        return Some("its target holds texts, not classes");
    }
    // Any text has lines or words that could be taken for labels, so more is asked of it.
    let is_table = format == Format::Table;
    let is_small = classes <= FEW_CLASSES && classes < samples;
    let repeats = classes * SAMPLES_PER_CLASS <= samples
        || (is_small && (format >= Format::General || !is_alone));
    let width = counts.column_names().count();
    let is_narrow = (1..=NARROW_COLUMNS).contains(&width);
    if is_alone
        && is_narrow
        && *basis < Basis::Named
        && classes > MANY_NUMBERS as u64
        && has_word(piece.name(), &WORD_LISTS)
    {
        return Some("it is a vocabulary");
    }
    let has_classes = match basis {
        // As `gender` in gender_by_voice.csv.
        Basis::Unfit => {
            (2..=samples / SAMPLES_PER_CLASS).contains(&classes)
                && has_word(piece.name(), &[&counts.target])
        }
        Basis::Guessed if holds_amounts(counts) => return Some(AMOUNTS),
        Basis::Unproven | Basis::Guessed if is_mostly_empty(counts) => false,
        Basis::Guessed if is_alone && links_records(counts) => {
            return Some("it is a database's table of links, and names no target");
        }
        // Of many columns, one is likely to be constant.
        Basis::Unproven | Basis::Guessed if classes == 1 && width >= MATRIX_COLUMNS => false,
        Basis::Guessed if is_alone && width >= SQUARE_COLUMNS && *items == width as u64 => false,
        Basis::Unproven if classes == 1 && *items >= LEGEND_ROWS => {
            !is_alone || (is_table && width > 0)
        }
        Basis::Unproven if is_alone => is_table && (repeats || is_narrow),
        Basis::Unproven | Basis::Guessed => is_table || repeats,
        Basis::Named | Basis::Declared | Basis::Asked => is_table || !is_alone || *items > 1,
    };
    (!has_classes).then_some(NO_CLASSES)
}

/// What a program has written about data, going by its name and its columns.
fn output_kind(piece: &Piece, is_alone: bool, tree: &Tree) -> Option<&'static str> {
    let counts = piece.own_counts();
    let name = piece.name();
    let folder = tree.discovered_names(tree.files[piece.files[0]].folder).next();
    let names = [name, folder.unwrap_or_default()];
    let is_named = counts.basis >= Basis::Named;
    // Splits have been seen to belong together, and have no need to be looked at more closely.
    if !is_alone && is_named {
        return None;
    }
    let columns = || counts.column_names();
    let width = columns().count();
    let is_output = names.iter().any(|name| names_output(name));
    let has_texts = counts.is_sound() && width <= TEXT_COLUMNS && columns().any(is_text);
    let is_narrow = (1..=NARROW_COLUMNS).contains(&width) && !has_texts;
    // A folder of that name may be the whole of some coursework, with its data.
    let [is_submission, is_among_them] = names.map(|name| has_word(name, &SUBMISSIONS));
    if (is_submission && !is_named && !has_texts) || (is_narrow && (is_submission || is_among_them))
    {
        return Some("it is a submission");
    }
    let scores: Vec<_> = columns().filter(|it| has_word(it, &METRICS)).collect();
    let metrics =
        METRICS.iter().filter(|word| scores.iter().any(|it| has_word(it, &[word]))).count();
    let is_scored = || metrics > 0 || columns().any(|it| has_word(it, &SHORT_METRICS));
    let is_printed = is_alone && names_output(name) && counts.target.parse::<u64>().is_ok();
    let is_log = (is_printed || names.iter().any(|name| has_word(name, &["log", "logs"])))
        && format_of(name) != Format::Table;
    if (is_output && metrics > 1)
        || (!is_named && (metrics > 1 || is_log || (is_output && is_scored())))
    {
        return Some("it is a log, or a table of results");
    }
    if is_output
        && is_alone
        && !is_named
        && !has_texts
        && !(2..=counts.items / SAMPLES_PER_CLASS).contains(&(counts.record.labels.len() as u64))
        && counts.items < SUMMARY_ROWS
        && !counts.has_failed_as(FailureKind::Unreadable)
    {
        return Some("it is a log, or a table of results");
    }
    let is_predicted = |name: &str| has_word(name, &PREDICTIONS);
    let has_truth = || columns().any(|it| has_word(it, &TRUTHS));
    let is_compared = columns().any(is_predicted)
        && (has_truth() || names_output(name) || (is_output && !is_predicted(&counts.target)));
    let has_ids = || columns().any(|it| has_word(it, &["id"]) || is_predicted(it));
    (is_alone && (is_compared || (is_output && is_narrow && (!is_named || has_ids()))))
        .then_some("it holds a model's predictions")
}
