//! Follows a path such as `objects.category` or `shapes[].label` into Arrow's nested types.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, LargeListArray, RecordBatch, UInt64Array};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, DataType, Field, FieldRef};
use arrow_select::{interleave::interleave, nullif::nullif, take::take};

use crate::columns::same_name;
use crate::limits::{MAX_PATH_STEPS, MAX_PATHS};
use lrid_tally::lists::item_field;

type Result<T> = std::result::Result<T, ArrowError>;

#[derive(Clone, PartialEq)]
enum Step {
    Field(String),
    /// Into the items of a list, or the values of a map.
    Items,
}

/// The way from a field of the schema to some of its values.
#[derive(Clone)]
pub struct Branch {
    pub root: usize,
    steps: Vec<Step>,
    /// The columns of Parquet that hold them, counted from the first of the root.
    pub leaves: Range<usize>,
    /// Whether the leaves are those of a map, which can only be read whole.
    is_in_map: bool,
    field: FieldRef,
}

/// The branches of each column. A path with a `*` has one for each field of a struct.
#[derive(Clone)]
pub struct Routes(Vec<Vec<Branch>>);

fn leaves_of(kind: &DataType) -> usize {
    match kind {
        DataType::Struct(fields) => fields.iter().map(|it| leaves_of(it.data_type())).sum(),
        DataType::Map(item, _) | DataType::ListView(item) | DataType::LargeListView(item) => {
            leaves_of(item.data_type())
        }
        other => item_field(other).map_or(1, |item| leaves_of(item.data_type())),
    }
}

impl Branch {
    fn at(root: usize, field: &FieldRef) -> Self {
        let leaves = 0..leaves_of(field.data_type());
        Self { root, steps: Vec::new(), leaves, is_in_map: false, field: Arc::clone(field) }
    }

    fn then(&self, step: Step, field: &FieldRef, leaves: Range<usize>) -> Self {
        let steps = self.steps.iter().cloned().chain([step]).collect();
        let leaves = if self.is_in_map { self.leaves.clone() } else { leaves };
        Self { steps, leaves, field: Arc::clone(field), ..*self }
    }

    /// One for each field of a struct.
    fn fields(&self) -> Vec<Self> {
        let DataType::Struct(fields) = self.field.data_type() else {
            return Vec::new();
        };
        let mut end = self.leaves.start;
        let enter = |field: &FieldRef| {
            let start = end;
            end += leaves_of(field.data_type());
            self.then(Step::Field(field.name().clone()), field, start..end)
        };
        fields.iter().map(enter).collect()
    }

    fn items(&self) -> Option<Self> {
        Some(self.then(Step::Items, item_field(self.field.data_type())?, self.leaves.clone()))
    }

    fn map_values(&self) -> Option<Self> {
        let DataType::Map(entries, _) = self.field.data_type() else { return None };
        let DataType::Struct(pair) = entries.data_type() else { return None };
        Some(Self { is_in_map: true, ..self.then(Step::Items, pair.get(1)?, self.leaves.clone()) })
    }

    /// The names of the fields on its way, from the root on.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.steps
            .iter()
            .filter_map(|it| if let Step::Field(name) = it { Some(&**name) } else { None })
    }

    /// Where `path` leads from here.
    fn follow(self, path: &str) -> Vec<Self> {
        let path = path.trim_start_matches("[]").trim_start_matches("[*]");
        match (self.items(), path.strip_prefix('.')) {
            (Some(items), _) => items.follow(path),
            (None, Some(rest)) => match (self.map_values(), rest.strip_prefix('*')) {
                (Some(values), Some(rest)) => values.follow(rest),
                _ => choose(self.fields(), rest),
            },
            (None, None) if path.is_empty() => vec![self],
            (None, None) => Vec::new(),
        }
    }

    /// Adds the paths to the values below that could be labels. Pictures and boxes are none.
    fn discover(self, path: &str, found: &mut Vec<(String, Vec<Self>)>) {
        let kind = self.field.data_type();
        let may_label = kind.is_integer()
            || matches!(kind, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
            || matches!(kind, DataType::Boolean | DataType::Dictionary(..));
        if self.steps.len() > MAX_PATH_STEPS || found.len() >= MAX_PATHS {
            return;
        }
        if let Some(items) = self.items() {
            let is_last = !items.field.data_type().is_nested();
            items.discover(&[path, if is_last { "" } else { "[]" }].concat(), found);
        } else if let Some(values) = self.map_values() {
            values.discover(&format!("{path}.*"), found);
        } else if !may_label {
            for inner in self.fields() {
                let path = format!("{path}.{}", inner.field.name());
                inner.discover(&path, found);
            }
        } else if self.names().next().is_some() || self.is_in_map {
            found.push((path.to_owned(), vec![self]));
        }
    }

    /// The values of all rows end to end, and where those of each row end. A null on the way is one
    /// null value, unless the branch `is_optional`.
    fn gather(&self, top: &ArrayRef, is_optional: bool) -> Option<(ArrayRef, Vec<usize>)> {
        let mut array = Arc::clone(top);
        let mut picks: Vec<_> = (0..top.len() as u64).map(Some).collect();
        let mut ends: Vec<_> = (1..=top.len()).collect();
        for step in &self.steps {
            let (inner, range_of): (_, Box<dyn Fn(usize) -> Range<usize>>) = match step {
                Step::Field(name) => (
                    Arc::clone(array.as_struct_opt()?.column_by_name(name)?),
                    Box::new(|at: usize| at..at + 1),
                ),
                Step::Items => items_of(&array)?,
            };
            let (mut next, mut start) = (Vec::with_capacity(picks.len()), 0);
            for end in &mut ends {
                for pick in &picks[start..*end] {
                    match pick.map(|at| at as usize).filter(|at| array.is_valid(*at)) {
                        Some(at) => next.extend(range_of(at).map(|item| Some(item as u64))),
                        None => next.extend((!is_optional).then_some(None)),
                    }
                }
                start = std::mem::replace(end, next.len());
            }
            drop(range_of);
            (array, picks) = (inner, next);
        }
        Some((take(&array, &UInt64Array::from(picks), None).ok()?, ends))
    }

    /// Under a null struct, a field may hold anything.
    fn through_structs(&self, top: &ArrayRef) -> Option<ArrayRef> {
        self.names().try_fold(Arc::clone(top), |outer, name| {
            let inner = outer.as_struct_opt()?.column_by_name(name)?;
            match outer.nulls() {
                None => Some(Arc::clone(inner)),
                Some(nulls) => nullif(inner, &BooleanArray::new(!nulls.inner(), None)).ok(),
            }
        })
    }
}

type RangeOf<'a> = Box<dyn Fn(usize) -> Range<usize> + 'a>;

/// The items of all lists, and which of them each list has.
fn items_of(array: &ArrayRef) -> Option<(ArrayRef, RangeOf<'_>)> {
    fn between<T: arrow_buffer::ArrowNativeType>(offsets: &[T]) -> RangeOf<'_> {
        Box::new(|at| offsets[at].as_usize()..offsets[at + 1].as_usize())
    }
    let (items, range_of) = match array.data_type() {
        DataType::List(_) => {
            array.as_list_opt::<i32>().map(|it| (it.values(), between(it.value_offsets())))?
        }
        DataType::LargeList(_) => {
            array.as_list_opt::<i64>().map(|it| (it.values(), between(it.value_offsets())))?
        }
        DataType::Map(..) => {
            array.as_map_opt().map(|it| (it.values(), between(it.value_offsets())))?
        }
        _ => {
            let lists = array.as_fixed_size_list_opt()?;
            let size = lists.value_length() as usize;
            (lists.values(), Box::new(move |at: usize| at * size..(at + 1) * size) as RangeOf)
        }
    };
    Some((Arc::clone(items), range_of))
}

/// Where a path leads whose first step is one of these fields. A name may hold dots itself.
fn choose(fields: Vec<Branch>, path: &str) -> Vec<Branch> {
    if let Some(pattern) = path.strip_prefix('*') {
        let (ending, rest) = pattern.split_at(pattern.find(['.', '[']).unwrap_or(pattern.len()));
        let fitting = fields.into_iter().filter(|it| it.field.name().ends_with(ending));
        return fitting.flat_map(|it| it.follow(rest)).collect();
    }
    let tests: [fn(&str, &str) -> bool; 2] = [|one, other| one == other, same_name];
    let ends = path.match_indices(['.', '[']).map(|(at, _)| at).chain([path.len()]).rev();
    let mut tries =
        ends.flat_map(|end| tests.map(|test| (end, test))).filter_map(|(end, matches)| {
            let field = fields.iter().find(|it| matches(it.field.name(), &path[..end]))?;
            Some(field.clone().follow(&path[end..]))
        });
    tries.find(|branches| !branches.is_empty()).unwrap_or_default()
}

impl Routes {
    /// Those of the schema's own columns.
    pub fn new(fields: &[FieldRef]) -> Self {
        Self(fields.iter().enumerate().map(|(root, field)| vec![Branch::at(root, field)]).collect())
    }

    /// Adds the paths that could lead to labels, and returns their names.
    pub fn discover(&mut self) -> Vec<String> {
        let mut found = Vec::new();
        for own in self.0.iter().flatten().filter(|it| it.field.data_type().is_nested()) {
            own.clone().discover(own.field.name(), &mut found);
        }
        // A column of that very name comes first.
        found.retain(|(path, _)| self.0.iter().all(|own| own[0].field.name() != path));
        let (names, branches): (_, Vec<_>) = found.into_iter().unzip();
        self.0.extend(branches);
        names
    }

    /// Adds a path, if it leads to values of one type.
    pub fn add(&mut self, path: &str) -> bool {
        let own = self.0.iter().flatten().filter(|it| it.steps.is_empty());
        let branches = choose(own.cloned().collect(), path);
        let kinds = || branches.iter().map(|it| it.field.data_type());
        let is_found = kinds().next().is_some_and(|first| kinds().all(|kind| kind == first));
        self.0.extend(is_found.then_some(branches));
        is_found
    }

    pub fn branches(&self, column: usize) -> &[Branch] {
        &self.0[column]
    }

    fn is_list(&self, column: usize) -> bool {
        !matches!(self.branches(column), [only] if !only.steps.contains(&Step::Items))
    }

    /// The type in which a column is given. A path through any lists gives one list for each row.
    pub fn field(&self, column: usize) -> FieldRef {
        let field = &self.0[column][0].field;
        if self.is_list(column) {
            Arc::new(Field::new_large_list("", nullable(field), true))
        } else {
            Arc::clone(field)
        }
    }

    /// The fields of the schema that hold these columns, in order.
    pub fn roots(&self, wanted: &[usize]) -> Vec<usize> {
        let branches = wanted.iter().flat_map(|&column| self.branches(column));
        let mut roots: Vec<_> = branches.map(|branch| branch.root).collect();
        roots.sort_unstable();
        roots.dedup();
        roots
    }

    /// The wanted columns, from a batch of their [`Self::roots`].
    pub fn arrays(&self, batch: &RecordBatch, wanted: &[usize]) -> Result<Vec<ArrayRef>> {
        let roots = self.roots(wanted);
        let lost = || ArrowError::SchemaError("a column is not where the schema has it".into());
        let top = |it: &Branch| batch.columns().get(roots.binary_search(&it.root).ok()?);
        let reach = |&column: &usize| {
            let branches = self.branches(column);
            if !self.is_list(column) {
                return top(&branches[0])
                    .and_then(|it| branches[0].through_structs(it))
                    .ok_or_else(lost);
            }
            let parts = branches.iter().map(|it| it.gather(top(it)?, branches.len() > 1));
            joined(parts.collect::<Option<_>>().ok_or_else(lost)?, batch.num_rows())
        };
        wanted.iter().map(reach).collect()
    }
}

fn nullable(field: &Field) -> Field {
    field.clone().with_nullable(true)
}

/// A list for each row, of its values in all the branches.
fn joined(mut parts: Vec<(ArrayRef, Vec<usize>)>, rows: usize) -> Result<ArrayRef> {
    if parts.len() > 1 {
        let (mut picks, mut ends) = (Vec::new(), Vec::new());
        for row in 0..rows {
            for (nth, (_, own)) in parts.iter().enumerate() {
                let start = row.checked_sub(1).map_or(0, |above| own[above]);
                picks.extend((start..own[row]).map(|item| (nth, item)));
            }
            ends.push(picks.len());
        }
        let arrays: Vec<_> = parts.iter().map(|(values, _)| &**values).collect();
        parts = vec![(interleave(&arrays, &picks)?, ends)];
    }
    let (values, ends) = parts.remove(0);
    let offsets = OffsetBuffer::new([0].into_iter().chain(ends).map(|end| end as i64).collect());
    let item = Arc::new(Field::new_list_field(values.data_type().clone(), true));
    Ok(Arc::new(LargeListArray::try_new(item, offsets, values, None)?))
}
