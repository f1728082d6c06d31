//! The rows of delimited text, and labels in any format, on each instruction set.

use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_core::seeded::Seeded;
use lrid_read::columns::Types;
use lrid_read::fault::{Cause, Result};
use lrid_read::formats::{self, Context};
use lrid_read::nested::json_text::unquoted;
use lrid_read::request::{Quoting, Request, Separator};
use lrid_read::source::Source;
use lrid_read::spelling::{Exact, Nature, compared, spell_rows};
use lrid_read::text::decode;
use lrid_read::{Batch, Sink, Table};
use lrid_store::Stores;

pub type Cells = Vec<Vec<String>>;

struct Collect<'a>(&'a Table, Cells);

impl Sink for Collect<'_> {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        let (first, types) = (self.1.len(), &self.0.columns.types);
        self.1.resize(first + batch.rows(), Vec::new());
        match (batch, types) {
            (Batch::Arrow { arrays, .. }, Types::Arrow(fields)) => {
                for (array, field) in arrays.iter().zip(fields) {
                    let mut rows = self.1[first..].iter_mut();
                    spell_rows(array, field, |cell| rows.next().unwrap().push(decode(cell)));
                }
            }
            (Batch::Text { cells, rows, .. }, _) => {
                for (row, cells) in self.1[first..].iter_mut().zip(cells.chunks(cells.len() / rows))
                {
                    let cells = cells.iter().map(|cell| cell.as_deref().unwrap_or_default());
                    let is_json = matches!(types, Types::Json);
                    row.extend(
                        cells.map(|it| decode(&if is_json { unquoted(it) } else { it.into() })),
                    );
                }
            }
            (Batch::Arrow { .. }, _) => unreachable!(),
        }
        Ok(())
    }
}

/// All the cells of a file, which must be the same on every instruction set.
pub fn cells_of(name: &str, bytes: impl AsRef<[u8]>, request: &Request) -> Result<Cells> {
    let stop = Stop::new(&|| false);
    let stores = Stores::in_memory([(name, bytes.as_ref())]);
    let read = |isa| {
        let context = Context { stores: &stores, path: name, request, isa, stop: &stop };
        let source = Source::open(&stores, name, true, &stop)?;
        let table = formats::open(source, &context)?;
        let (all, mut sink) =
            ((0..table.columns.own).collect::<Vec<_>>(), Collect(&table, Vec::new()));
        while table.reader.read(&all, &mut sink, &stop)?.is_some() {}
        Ok(sink.1)
    };
    let mut outcomes: Vec<_> = Isa::available().map(read).collect();
    outcomes.dedup();
    assert_eq!(outcomes.len(), 1, "the instruction sets disagree");
    outcomes.remove(0)
}

fn random_rows(random: &mut Seeded, rows: usize, pieces: &[&str]) -> Cells {
    let mut cell = |_| {
        let inner: String =
            (0..random.below(4)).map(|_| pieces[random.below(pieces.len())]).collect();
        format!("x{inner}{}", "y".repeat(1 + random.below(3) * random.below(40)))
    };
    (0..rows).map(|_| (0..3).map(&mut cell).collect()).collect()
}

fn written(rows: &Cells, separator: &str, write: impl Fn(&String) -> String) -> String {
    let lines = rows.iter().map(|row| row.iter().map(&write).collect::<Vec<_>>().join(separator));
    [["class", "b", "c"].join(separator)].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}

#[test]
fn quoted_text_is_read_back_across_blocks() {
    let rows = random_rows(&mut Seeded(1), 12_000, &[",", "\"", "\n", "\r\n", " ", ";", "é"]);
    let doubled = |cell: &String| format!("\"{}\"", cell.replace('"', "\"\""));
    for separator in [",", "\t", ", "] {
        let text = written(&rows, separator, doubled);
        assert_eq!(cells_of("a.csv", text, &Request::default()).unwrap(), rows, "{separator:?}");
    }
}

#[test]
fn backslash_escapes_are_found_wherever_they_start() {
    let mut random = Seeded(2);
    let mut rows = random_rows(&mut random, 9000, &[",", " "]);
    rows.extend(random_rows(&mut random, 9000, &[",", "\"a", " ", "\n"]));
    let text = written(&rows, ",", |cell| format!("\"{}\"", cell.replace('"', "\\\"")));
    for quoting in [None, Some(Quoting::Backslash)] {
        let request = Request { quoting, ..Request::default() };
        assert_eq!(cells_of("a.csv", &text, &request).unwrap(), rows, "{quoting:?}");
    }
}

#[test]
fn stray_quotes_between_tabs_lose_no_row() {
    for (seed, one_in) in [(3, 2), (4, 40), (5, 9000)] {
        let (mut random, mut rows) = (Seeded(seed), Cells::new());
        for row in 0..40_000 {
            let stray = ["\"open", "close\"", "\"", "a \"b\" c"][random.below(4)];
            let text = if random.below(one_in) == 0 { stray } else { "plain" };
            rows.push(vec![(row % 3).to_string(), text.to_owned(), row.to_string()]);
        }
        let text = written(&rows, "\t", String::clone);
        assert_eq!(cells_of("a.tsv", text, &Request::default()).unwrap(), rows, "one in {one_in}");
    }
}

#[test]
fn a_fault_has_its_line() {
    let request = Request { separator: Some(Separator::Byte(b',')), ..Request::default() };
    let fault = cells_of("a", "a,class\n".to_owned() + &"1,x\n".repeat(99_998) + "2\n", &request);
    let fault = fault.unwrap_err();
    assert!(matches!(*fault.cause, Cause::Width { cells: 1, width: 2, .. }));
    assert_eq!(fault.line, Some(100_000));
}

#[test]
fn each_format_of_text_gives_the_same_cells() {
    let arff = "@relation r\n@attribute c {a,b}\n@attribute x real\n@data\n";
    for text in [
        "class,x\na,1\nb,2\n".to_owned(),
        format!("{arff}a,1\n'b',2"),
        format!("{arff}{{1 1}}\n{{0 b, 1 2}}"),
        "{\"c\": \"a\", \"x\": 1}\n{\"x\": 2, \"c\": \"\\u0062\"}".to_owned(),
    ] {
        assert_eq!(
            cells_of("a", &text, &Request::default()).unwrap(),
            [["a", "1"], ["b", "2"]],
            "{text}"
        );
    }
    let rows = cells_of(
        "a",
        "1 1:5 # why\n0 2:7",
        &Request { by: vec![lrid_read::request::Choice::Position(1)], ..Request::default() },
    );
    assert_eq!(rows.unwrap(), [["1", "5", "0"], ["0", "0", "7"]]);
}

#[test]
fn typed_labels_are_equal_by_their_exact_values() {
    let exact = |text: &str| Exact::of(text.as_bytes());
    for same in ["1.0", "true", "1.00", "1e0", "+1"] {
        assert_eq!(exact(same), exact("1"), "{same}");
    }
    assert_eq!(exact("-0.0"), exact("False"));
    assert_eq!(exact("0.50"), exact("5e-1"));
    assert_ne!(exact("9007199254740993"), exact("9007199254740992.0"));
    assert_eq!([exact("NaN"), exact("cat"), exact("")], [None; 3]);
}

#[test]
fn labels_are_compared_trimmed_and_composed() {
    let form = |text: &[u8], nature, fold| compared(text, nature, fold).into_owned();
    assert_eq!(form("\u{a0}e\u{301} ".as_bytes(), Nature::Text, false), "é".as_bytes());
    assert_eq!(form("Straße".as_bytes(), Nature::Text, true), b"strasse");
    assert_eq!(form(b" A\xe9 ", Nature::Text, true), b"a\xe9");
    assert_eq!(form(b" a\n", Nature::Binary, false), b" a\n");
}
