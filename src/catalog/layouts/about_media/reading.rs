//! Reads which media a table names, with the reader and the target rule that will count it.

use foldhash::HashMap;
use lrid_core::isa::Isa;
use lrid_read::columns::{Basis, Types};
use lrid_read::formats::{self, Context};
use lrid_read::nested::json_text::unquoted;
use lrid_read::request::Request;
use lrid_read::source::Source;
use lrid_read::spelling::spell_rows;
use lrid_read::{Batch, Sink, Table, fault, target};
use lrid_store::tree::{FileId, FolderId};

use super::finding::Candidate;
use crate::finder::Finder;
use crate::layouts::annotated::decoded;
use crate::layouts::annotated::index::Index;
use crate::layouts::annotated::lists::{MAX_LIST_BYTES, lines, media_path};
use crate::layouts::annotated::words::{Pattern, stem, sure_split};

/// The names are looked for in so many columns and rows.
const COLUMNS: usize = 16;
const ROWS: usize = 32;
/// In a table this narrow, any column may hold the classes.
const NARROW: usize = 8;

/// A column of plain numbers names files only under such a header.
static NAMES_FILES: Pattern =
    Pattern::anywhere("file|name|image|img|audio|video|clip|path|^id$|_id$");

/// A column. Its texts are few, so each is kept once.
#[derive(Default)]
pub struct Cells {
    pub texts: Vec<String>,
    pub rows: Vec<u32>,
    known: HashMap<Vec<u8>, u32>,
}

/// What a table or a list says of the media.
pub struct Description {
    pub file: FileId,
    /// For each row, the file that it names, if that is there.
    pub files: Vec<Option<FileId>>,
    /// The names that lead to no file, in the order of their rows.
    pub absent: Vec<String>,
    pub basis: Basis,
    /// The target first, unless it is made of several columns. A list of names alone has none.
    pub columns: Vec<Cells>,
    /// Its column named split.
    pub splits: Option<Cells>,
    /// The name of its target, and the number of its columns.
    pub target: String,
    pub width: usize,
    has_plain_target: bool,
}

impl Cells {
    fn push(&mut self, cell: &[u8]) {
        let code = self.known.get(cell).copied().unwrap_or_else(|| {
            self.known.insert(cell.to_vec(), self.texts.len() as u32);
            self.texts.push(String::from_utf8_lossy(cell).into_owned());
            self.texts.len() as u32 - 1
        });
        self.rows.push(code);
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().map(|&code| &*self.texts[code as usize])
    }
}

impl Description {
    pub fn media(&self) -> impl Iterator<Item = FileId> {
        self.files.iter().flatten().copied()
    }

    /// A table with one class is a side file of that class's folder.
    pub fn has_labels(&self) -> bool {
        self.basis > Basis::Unfit && (!self.has_plain_target || self.columns[0].texts.len() > 1)
    }

    /// The file and the label of each row. There are none where the target is no plain column.
    pub fn rows(&self) -> impl Iterator<Item = (Option<FileId>, &str)> {
        let labels = self.columns.iter().take(self.has_plain_target.into()).flat_map(Cells::iter);
        self.files.iter().copied().zip(labels)
    }
}

/// Gathers the wanted columns as text.
struct Gatherer<'a> {
    types: &'a Types,
    wanted: &'a [usize],
    columns: Vec<Cells>,
}

impl<'a> Gatherer<'a> {
    fn new(types: &'a Types, wanted: &'a [usize]) -> Self {
        Self { types, wanted, columns: wanted.iter().map(|_| Cells::default()).collect() }
    }
}

impl Sink for Gatherer<'_> {
    fn push(&mut self, batch: &Batch) -> fault::Result<()> {
        for (nth, column) in self.columns.iter_mut().enumerate() {
            match (batch, self.types) {
                (Batch::Arrow { arrays, .. }, Types::Arrow(fields)) => {
                    spell_rows(&arrays[nth], &fields[self.wanted[nth]], |cell| column.push(cell));
                }
                (Batch::Text { cells, .. }, types) => {
                    for cell in cells.iter().skip(nth).step_by(self.wanted.len()) {
                        let cell = cell.as_deref().unwrap_or_default();
                        column.push(&if matches!(types, Types::Json) {
                            unquoted(cell)
                        } else {
                            cell.into()
                        });
                    }
                }
                (Batch::Arrow { .. }, _) => {}
            }
        }
        Ok(())
    }
}

/// `None` unless it names media. What is wrong with a table is reported when it is counted.
pub fn describe(
    finder: &Finder,
    table: &Candidate,
    indexes: &HashMap<FolderId, Index>,
) -> Option<Description> {
    let (tree, file) = (finder.tree, table.file);
    let (path, home) = (tree.path(file), tree.files[file].folder);
    // `0.jpg` in `train.csv` is that of `train/`, where `test/` has one too.
    let split = sure_split(stem(&tree.files[file].name));
    let mut children = tree.folders[home].folders.iter().map(|&it| &tree.folders[it]);
    let own = split.and_then(|_| children.find(|it| sure_split(it.name()) == split));
    let find = |name: &str| {
        let mut starts = own.into_iter().chain([&tree.folders[home]]);
        let exact = starts.find_map(|it| tree.file_at(&[&it.path, name].concat()));
        let bare = media_path(name).map_or(name, |(path, _)| stem(path));
        exact
            .filter(|&it| finder.kinds[it] == crate::kinds::Kind::Media && finder.is_free(it))
            .or_else(|| table.scopes.iter().find_map(|scope| indexes[scope].get(bare)))
    };
    let mut found = Description {
        file,
        files: Vec::new(),
        absent: Vec::new(),
        basis: Basis::Unfit,
        columns: Vec::new(),
        splits: None,
        target: String::new(),
        width: 1,
        has_plain_target: false,
    };
    let names = if table.is_bare {
        let mut names = Cells::default();
        let text = decoded(&finder.stores.head(&path, MAX_LIST_BYTES).ok()?);
        lines(&text).for_each(|line| names.push(line.as_bytes()));
        names
    } else {
        let (stores, stop, request) = (finder.stores, finder.stop, &Request::default());
        let source = Source::open(stores, &path, true, stop).ok()?;
        let isa = Isa::available().next()?;
        let table =
            formats::open(source, &Context { stores, path: &path, request, isa, stop }).ok()?;
        read_table(finder, table, &find, &mut found)?
    };
    let files: Vec<_> = names.texts.iter().map(|name| find(name)).collect();
    found.files = names.rows.iter().map(|&code| files[code as usize]).collect();
    let absent = names.iter().zip(&found.files).filter(|(_, file)| file.is_none());
    found.absent = absent.map(|(name, _)| name.to_owned()).collect();
    Some(found)
}

/// Returns the column of names.
fn read_table(
    finder: &Finder,
    mut table: Table,
    find: &dyn Fn(&str) -> Option<FileId>,
    found: &mut Description,
) -> Option<Cells> {
    let request = &Request::default();
    let is_flat = |table: &Table, column: usize| match &table.columns.types {
        Types::Arrow(fields) => fields.get(column).is_some_and(|it| !it.data_type().is_nested()),
        _ => column < table.columns.own,
    };
    let first: Vec<_> =
        (0..table.columns.own.min(COLUMNS)).filter(|&it| is_flat(&table, it)).collect();
    let mut seen = Gatherer::new(&table.columns.types, &first);
    table.reader.preview(&first, ROWS, &mut seen);
    let names_media = |(column, cells): &(&usize, Cells)| {
        let is_number = |text: &String| text.bytes().all(|byte| byte.is_ascii_digit());
        let hits = cells
            .texts
            .iter()
            .take(ROWS)
            .filter(|it| media_path(it).is_some() || find(it).is_some());
        3 * hits.count() >= cells.texts.len().clamp(1, ROWS)
            && (!cells.texts.iter().all(is_number)
                || NAMES_FILES.matches(&table.columns.names[**column]))
    };
    let names = *first.iter().zip(seen.columns).find(names_media)?.0;

    let split =
        Some(target::set_split_aside(&mut table, request)).filter(|&it| is_flat(&table, it));
    let target = target::select(&mut table, request).ok().map(|selected| selected[0]);
    let target = target.filter(|&it| it != names && Some(it) != split);
    found.width = table.columns.own;
    found.target = target.map(|it| table.columns.title(it)).unwrap_or_default();
    found.basis = target.map_or(Basis::Unfit, |_| table.columns.basis);
    let target = target.filter(|&it| is_flat(&table, it) && found.basis > Basis::Unfit);
    found.has_plain_target = target.is_some();
    let others = first
        .iter()
        .copied()
        .filter(|&it| first.len() <= NARROW && ![Some(names), split, target].contains(&Some(it)));
    let wanted: Vec<_> = [Some(names), split, target].into_iter().flatten().chain(others).collect();
    let mut all = Gatherer::new(&table.columns.types, &wanted);
    while table.reader.read(&wanted, &mut all, finder.stop).ok()?.is_some() {}
    let mut columns = all.columns.into_iter();
    let names = columns.next()?;
    found.splits = split.and_then(|_| columns.next());
    found.columns = columns.collect();
    Some(names)
}
