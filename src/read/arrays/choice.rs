//! Which of a file's arrays holds the labels, if any does, and which stand beside it.

use foldhash::HashSet;

use super::array::{Array, Content};
use super::cursor::{Cursor, Hot, Pick, hot_position};
use super::element::Kind;
use super::names::Name;
use super::table::{Layout, block_rows};
use crate::columns::same_name;
use crate::fault::{Cause, Fault, Note, Result, Unread};
use crate::formats::Context;
use crate::request::{Choice, Purpose, Request};
use crate::sniff::profile::{Fitness, profiles};
use crate::splits::sections;
use crate::text::{Shown, shown};
use crate::{Table, target};
use lrid_core::parallel::Stop;

const LOOK_ROWS: usize = 2000;
/// No more arrays than this are looked into for a guess.
const LOOK_ARRAYS: usize = 64;
/// With more distinct values than this, a column that is like its neighbours holds amounts.
const FEW_VALUES: usize = 12;
const NAMES_IN_A_MESSAGE: usize = 8;

pub fn open(arrays: &[Array], context: &Context) -> Result<Table> {
    let request = context.request;
    // Single values and empty arrays are settings.
    let mut filled: Vec<_> = arrays.iter().filter(|it| it.rows() > 1).collect();
    if arrays.len() == 1 {
        filled = vec![&arrays[0]];
    }
    if request.purpose == Purpose::Vectors {
        let [array] = filled[..] else { return Err(no_labels(arrays)) };
        return if array.is_matrix() { alone(array, true) } else { Err(array.refusal()) };
    }
    let asked = match (&request.section, &request.target) {
        (Some(name), _) | (_, Some(Choice::Name(name))) => holder(arrays, name),
        _ => None,
    };
    if let Some(labels) = asked {
        return beside(labels, arrays, context);
    }
    if let Some(choice @ Choice::Name(name)) = &request.target
        && name.parse::<i64>().is_err()
        && arrays.iter().any(|array| !array.name.is_empty())
    {
        let (choice, names) = (choice.clone(), listed(arrays.iter()));
        return Err(Cause::NoSuchColumn { choice, names, count: arrays.len() }.into());
    }
    if let Some((labels, others)) = named(&filled) {
        let mut table = beside(labels, arrays, context)?;
        if !others.is_empty() && request.target.is_none() {
            let own = Name::new(&labels.name);
            let all = others.iter().chain([&labels]).map(|it| (Name::new(&it.name), it));
            let alike = all.filter(|(name, _)| own.split.is_some() && name.base == own.base);
            table.columns.sections =
                sections(alike.filter_map(|(name, it)| Some((name.split?, it.name.clone()))));
            let (count, names) = (others.len(), listed(others.into_iter()));
            table.notes.push(Note::OtherLabelArrays { names, count });
        }
        return Ok(table);
    }
    match filled[..] {
        [array] => sole(array, context),
        _ => guessed(&filled, arrays, context),
    }
}

fn listed<'a>(arrays: impl Iterator<Item = &'a Array>) -> Vec<Shown> {
    let names = arrays.map(|array| &array.name).filter(|name| !name.is_empty());
    names.take(NAMES_IN_A_MESSAGE).map(shown).collect()
}

fn no_labels(arrays: &[Array]) -> Fault {
    Cause::NoLabelledRows { names: listed(arrays.iter()), count: arrays.len() }.into()
}

/// Whether `column` is `X[3]` of the array `X`.
fn is_column_of(column: &str, array: &Array) -> bool {
    column.rsplit_once('[').is_some_and(|(name, _)| same_name(name, &array.name))
}

/// The array of this name, or else that with a column of it.
fn holder<'a>(arrays: &'a [Array], name: &str) -> Option<&'a Array> {
    let has_field = |array: &Array| match &array.content {
        Content::Records(fields, ..) => fields.iter().any(|field| same_name(&field.name, name)),
        _ => false,
    };
    let find = |test: &dyn Fn(&Array) -> bool| arrays.iter().find(|array| test(array));
    find(&|array| array.name == name)
        .or_else(|| find(&|array| same_name(&array.name, name)))
        .or_else(|| find(&|array| is_column_of(name, array) || has_field(array)))
}

/// The array that is named as labels, and the others that are.
fn named<'a>(arrays: &[&'a Array]) -> Option<(&'a Array, Vec<&'a Array>)> {
    let ranked = arrays.iter().filter_map(|it| Some((Name::new(&it.name).label_rank()?, *it)));
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut found = Vec::new();
    for (nth, (_, array)) in ranked.into_iter().enumerate() {
        let name = Name::new(&array.name);
        // `classes` and `label_names` often list each class once.
        let is_rival = found.first().is_none_or(|first: &&Array| first.rows() <= array.rows());
        if (name.is_surely_labels() && (is_rival || name.split.is_some()))
            || (nth < LOOK_ARRAYS && fitness(array) >= Fitness::Possible)
        {
            found.push(array);
        }
    }
    // The `y` of points is a coordinate, where another array has their classes.
    let is_amounts =
        |array: &Array| is_float(array) && array.is_vector() && fitness(array) == Fitness::Unfit;
    let is_passed =
        found.len() > 1 && is_amounts(found[0]) && fitness(found[1]) >= Fitness::Possible;
    (!found.is_empty()).then(|| (found.remove(usize::from(is_passed)), found))
}

fn is_float(array: &Array) -> bool {
    array.element().is_some_and(|element| element.kind == Kind::Float)
}

/// That of a vector. No other array is fit.
fn fitness(array: &Array) -> Fitness {
    let is_column = array.is_vector() && !matches!(array.content, Content::Records(..));
    match is_column.then(|| alone(array, false)) {
        Some(Ok(mut table)) => column_fitness(&mut table, 0),
        _ => Fitness::Unfit,
    }
}

fn column_fitness(table: &mut Table, column: usize) -> Fitness {
    profiles(table, &[column], LOOK_ROWS)[0].fitness(&table.columns.names[column])
}

fn alone(array: &Array, is_nameless: bool) -> Result<Table> {
    let mut layout = Layout::default();
    let name = if is_nameless { String::new() } else { array.name.clone() };
    layout.add(&Array { name, ..array.clone() })?;
    Ok(layout.table(None))
}

/// The first rows of an array of numbers. Of any other, none.
fn first_rows(array: &Array, stop: &Stop) -> Result<Vec<Vec<f64>>> {
    let Some(element) = array.element().filter(|it| it.is_number() && array.width() > 0) else {
        return Ok(Vec::new());
    };
    let rows = array.rows().min(LOOK_ROWS).min(block_rows(array.width().saturating_mul(8)));
    let mut cursor = Cursor::new(array, vec![Pick::Largest(element)], rows, stop)?;
    let blocks = if rows == 0 { Vec::new() } else { cursor.next_bytes(rows)? };
    let numbers = |row: &[u8]| row.chunks(element.size).map(|it| element.number(it)).collect();
    Ok(blocks.iter().flat_map(|(bytes, stride)| bytes.chunks(*stride).map(numbers)).collect())
}

/// The note that is owed if these rows are one-hot, or probabilities.
fn hot_note(rows: &[Vec<f64>]) -> Option<Note> {
    let kinds: Vec<_> =
        rows.iter().map(|row| hot_position(row.iter().copied())).collect::<Option<_>>()?;
    let blank = kinds.iter().filter(|kind| **kind == Hot::Nowhere).count();
    let are_shares = kinds.iter().any(|kind| matches!(kind, Hot::Likeliest(_)));
    (2 * blank < kinds.len()).then_some(if are_shares { Note::Probabilities } else { Note::OneHot })
}

/// Whether these rows mark their classes with 1, in a column for each.
fn is_multi_hot(rows: &[Vec<f64>]) -> bool {
    let values = || rows.iter().flatten();
    values().all(|it| *it == 0.0 || *it == 1.0) && values().any(|it| Some(it) != values().next())
}

/// `labels`, and the arrays of its length that are of use.
fn beside(labels: &Array, arrays: &[Array], context: &Context) -> Result<Table> {
    let request = context.request;
    let asked = request.target.iter().chain(&request.by);
    let asked: Vec<_> = asked
        .filter_map(|it| if let Choice::Name(name) = it { Some(name) } else { None })
        .collect();
    let is_opened = |array: &Array| asked.iter().any(|name| is_column_of(name, array));
    let (mut labels, mut note) = (labels.clone(), None);
    let name = labels.name.clone();
    if labels.is_matrix() && !is_opened(&labels) {
        // The longer axis is that of the samples, unless only the other fits.
        let mut lengths = [labels.rows(), labels.width()];
        lengths.sort_unstable_by(|one, other| other.cmp(one));
        for turned in lengths.map(|rows| labels.turned_to(rows)).into_iter().flatten() {
            if note.is_none() {
                note = hot_note(&first_rows(&turned, context.stop)?);
                labels = if note.is_some() { turned } else { labels };
            }
        }
    }
    let is_multi_hot = note.is_none()
        && request.purpose == Purpose::Labels
        && labels.is_matrix()
        && !is_opened(&labels)
        && is_multi_hot(&first_rows(&labels, context.stop)?);
    let is_records = matches!(labels.content, Content::Records(..));
    if matches!(labels.content, Content::Unread(_))
        || !(labels.is_vector() || note.is_some() || is_multi_hot || is_opened(&labels))
    {
        return Err(labels.refusal());
    }

    let others = arrays.iter().filter(|array| array.name != name);
    let others: Vec<_> = others.filter_map(|array| array.turned_to(labels.rows())).collect();
    let split = Name::new(&name).split;
    let is_own_features = |array: &&Array| {
        let name = Name::new(&array.name);
        name.is_features() && name.split == split && !array.is_vector()
    };
    let features = others.iter().find(is_own_features).map(|array| &array.name);
    let is_of_use = |array: &&Array| {
        let is_read = !matches!(array.content, Content::Unread(_));
        match (request.purpose, features) {
            (Purpose::Features, Some(features)) => array.name == *features,
            (Purpose::Features, None) => {
                (array.element().is_some() || (is_read && array.is_vector()))
                    && Name::new(&array.name).label_rank().is_none()
            }
            _ => (is_read && array.is_vector()) || is_opened(array),
        }
    };
    let mut layout = Layout::default();
    others.iter().filter(is_of_use).try_for_each(|array| layout.add(array))?;
    let output = (!is_records).then_some(layout.columns());
    match labels.element().filter(|_| note.is_some()) {
        Some(element) => layout.add_largest(&labels, element),
        None => layout.add(&labels)?,
    }
    let mut table = layout.table(output);
    table.notes.extend(note.or(is_multi_hot.then_some(Note::MultiHot)));
    if let Some(first) = output.filter(|_| is_multi_hot) {
        let columns = &mut table.columns;
        // The classes are positions, as they are for one-hot rows.
        columns.names[first..].iter_mut().zip(0..).for_each(|(it, nth)| *it = format!("{nth}"));
        columns.label_columns = (first..columns.own).collect();
        columns.label_title = Some(name).filter(|name| !name.is_empty());
    }
    Ok(table)
}

/// A file's only array, of which no name says that it is labels.
fn sole(array: &Array, context: &Context) -> Result<Table> {
    if matches!(array.content, Content::Unread(Unread::Sparse)) {
        return Err(no_labels(std::slice::from_ref(array)));
    }
    if array.axes().len() > 2 || array.shape.is_empty() {
        return Err(array.refusal());
    }
    let mut table = alone(array, array.is_matrix())?;
    let is_records = matches!(array.content, Content::Records(..));
    if context.request.target.is_some() || is_records || array.shape.contains(&0) {
        return Ok(table);
    }
    let file = lrid_store::tree::parent_and_name(context.path).1;
    let file = Name::new(file.split('.').next().unwrap_or_default());
    let rows = first_rows(array, context.stop)?;
    let is_denied = file.is_unlabelled() || Name::new(&array.name).is_unlabelled();
    let wants_labels = context.request.purpose == Purpose::Labels;
    let has_labels = if array.is_vector() {
        // Text that never comes again, as in `classes.npy`, lists the classes and not the samples.
        let are_numbers = !rows.is_empty();
        let are_codes = rows.len() > 1
            && !is_float(array)
            && rows.iter().all(|row| row[0] <= array.rows() as f64);
        let least = if are_codes { Fitness::Unproven } else { Fitness::Possible };
        file.is_surely_labels()
            || (are_numbers && file.label_rank().is_some())
            || (!is_denied && column_fitness(&mut table, 0) >= least)
    } else if is_denied {
        false
    } else if hot_note(&rows).is_some() || (wants_labels && is_multi_hot(&rows)) {
        return beside(array, &[], context);
    } else {
        let request = Request { by: Vec::new(), ..context.request.clone() };
        let column = target::select(&mut table, &request)?[0];
        table.notes.clear();
        column_fitness(&mut table, column) >= Fitness::Possible && !is_uniform(&rows, column)
    };
    if has_labels { Ok(table) } else { Err(no_labels(std::slice::from_ref(array))) }
}

/// Whether `column` is one among many of a kind, as in counts and pixels.
fn is_uniform(rows: &[Vec<f64>], column: usize) -> bool {
    let Some(width) = rows.first().map(Vec::len) else {
        return false;
    };
    let distinct =
        |at: usize| rows.iter().map(|row| row[at].to_bits()).collect::<HashSet<_>>().len();
    let others = (0..width).step_by(width.div_ceil(LOOK_ARRAYS)).filter(|at| *at != column);
    let mut others: Vec<_> = others.map(distinct).collect();
    others.sort_unstable();
    let (own, usual) = (distinct(column), others.get(others.len() / 2).copied().unwrap_or(0));
    let are_whole = rows.iter().flatten().all(|value| *value >= 0.0 && value.fract() == 0.0);
    (own == 1 && distinct(0) == 1 && distinct(width - 1) == 1)
        || (are_whole && own > FEW_VALUES && 2 * own >= usual)
}

/// The last vector that could hold classes, for rows that another array has too.
fn guessed(filled: &[&Array], arrays: &[Array], context: &Context) -> Result<Table> {
    // The parts of a sparse matrix are of one length, and its indices come again.
    let is_sparse = arrays.iter().any(|array| array.name == "format")
        && arrays.iter().any(|array| array.name == "shape");
    let is_paired = |array: &Array| {
        let mut others = filled.iter().filter(|other| other.name != array.name);
        others.any(|other| other.shape.contains(&array.rows()))
    };
    let vectors = filled.iter().rev().filter(|array| array.is_vector() && !is_sparse);
    let mut vectors = vectors.take(LOOK_ARRAYS).filter(|it| !Name::new(&it.name).is_unlabelled());
    let is_varied = |array: &Array| {
        let rows = first_rows(array, context.stop).unwrap_or_default();
        !is_float(array) || rows.iter().any(|row| *row != rows[0])
    };
    let labels =
        vectors.find(|it| is_paired(it) && fitness(it) >= Fitness::Possible && is_varied(it));
    let mut table = beside(labels.ok_or_else(|| no_labels(arrays))?, arrays, context)?;
    table.notes.extend(context.request.target.is_none().then_some(Note::GuessedArray));
    Ok(table)
}
