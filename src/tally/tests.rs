//! The tally against a map, on seeded rows.

use std::borrow::Cow;
use std::collections::BTreeMap;

use arrow_array::types::Int8Type;
use arrow_array::{Array, BinaryArray, BinaryViewArray, DictionaryArray, Int8Array, Int64Array};
use arrow_data::ArrayData;

use super::column::{Cell, Chunk, Column, Storage};
use super::*;
use lrid_core::parallel::Stop;
use lrid_core::seeded::Seeded;

type Counts = BTreeMap<Vec<String>, i64>;

fn named(value: Value) -> String {
    format!("{value:?}")
}

fn counts_of(tally: &Tally) -> Counts {
    let (groups, labels) = (tally.group_rows().len(), tally.labels().len());
    let identity = |count| (0..count as i64).collect::<Vec<_>>();
    let stop = Stop::new(&|| false);
    let sums = tally.arrange(&identity(groups), groups, &identity(labels), &stop).unwrap();
    let (codes, mut counts) = (tally.group_keys(), Counts::new());
    for group in 0..groups {
        for entry in sums.offsets[group] as usize..sums.offsets[group + 1] as usize {
            let keys = tally.keys().zip(&codes).map(|(key, codes)| key.get(codes[group]));
            let row = keys.chain([tally.labels().get(sums.positions[entry] as u32)]);
            assert!(counts.insert(row.map(named).collect(), sums.weights[entry]).is_none());
        }
    }
    counts
}

fn column(data: &ArrayData) -> Column<'_> {
    Column::new(vec![Chunk::of_arrow(data).unwrap()])
}

/// Of every length around those at which text is packed, and alike but for one byte.
fn texts(random: &mut Seeded, rows: usize) -> Vec<Option<Vec<u8>>> {
    let mut text = || {
        let mut text = vec![0; random.below(20)];
        if let Some(byte) = text.get_mut(random.below(40)) {
            *byte = 0xff;
        }
        (random.below(30) > 0).then_some(text)
    };
    (0..rows).map(|_| text()).collect()
}

/// Digits are looked up by position. The bytes on either side of them must not pass for digits.
#[test]
fn texts_of_digits_stay_apart() {
    let mut random = Seeded(9);
    let mut texts: Vec<Vec<u8>> = (0..30_000).map(|n: u32| n.to_string().into()).collect();
    for alphabet in [&b"0123456789"[..], b"09", b"019/:\0 \xb0\xff?"] {
        for _ in 0..20_000 {
            let text = (0..random.below(11)).map(|_| alphabet[random.below(alphabet.len())]);
            texts.push(text.collect());
        }
    }
    let mut expected = Counts::new();
    for text in &texts {
        *expected.entry(vec![named(Value::Bytes(text))]).or_default() += 2;
    }
    let data = BinaryArray::from_iter_values(&texts).into_data();
    let cells: Vec<Cell> = texts.iter().map(|text| Some(Cow::from(text))).collect();
    let storage = Storage::Cells { cells: &cells, stride: 1 };
    let cells = Column::new(vec![Chunk { len: texts.len(), storage, validity: None }]);
    let once = |labels| count(&Samples::new(labels, &[]), 1, &Stop::new(&|| false)).unwrap();
    let arrow = column(&data);
    let mut twice = once(&cells);
    twice.merge(&once(&arrow)).unwrap();
    assert_eq!(counts_of(&twice), expected);
}

#[test]
fn every_layout_of_text_gives_the_same_counts() {
    let texts = texts(&mut Seeded(1), 9000);
    let mut expected = Counts::new();
    for text in &texts {
        let value = text.as_deref().map_or(Value::Null, Value::Bytes);
        *expected.entry(vec![named(value)]).or_default() += 1;
    }
    let offsets = texts.iter().map(Option::as_deref).collect::<BinaryArray>().into_data();
    let views = texts.iter().map(Option::as_deref).collect::<BinaryViewArray>().into_data();
    let cells: Vec<Cell> = texts.iter().map(|text| text.as_deref().map(Cow::from)).collect();
    let storage = Storage::Cells { cells: &cells, stride: 1 };
    let cells = Column::new(vec![Chunk { len: texts.len(), storage, validity: None }]);
    let (mut merged, stop) = (Tally::new(0), Stop::new(&|| false));
    for labels in [column(&offsets), column(&views), cells] {
        let tally = count(&Samples::new(&labels, &[]), 1, &stop).unwrap();
        assert_eq!(counts_of(&tally), expected);
        merged.merge(&tally).unwrap();
    }
    for count in expected.values_mut() {
        *count *= 3;
    }
    assert_eq!(counts_of(&merged), expected);
}

#[test]
fn pushing_and_merging_in_any_parts_gives_the_same_counts() {
    let (mut random, stop) = (Seeded(2), Stop::new(&|| false));
    // Few values make a matrix whose cells overflow, and many a map.
    for (rows, spreads) in [(300_000, [1, 1, 2]), (20_000, [3000, 5, 3000]), (5000, [7, 7, 7])] {
        let values = spreads.map(|spread| {
            let gap = if spread == 5 { 1 << 40 } else { 1 };
            (0..rows).map(|_| (random.below(spread) as i64 - 2) * gap).collect::<Vec<_>>()
        });
        let mut expected = Counts::new();
        for row in 0..rows {
            let row = values.iter().map(|column| named(Value::Integer(column[row])));
            *expected.entry(row.collect()).or_default() += 1;
        }
        let data = values.map(|column| Int64Array::from(column).into_data());
        let keys = [column(&data[0]), column(&data[1])];
        let labels = column(&data[2]);
        let samples = Samples::new(&labels, &keys);
        let (mut parts, mut start) = ([Tally::new(2), Tally::new(2), Tally::new(2)], 0);
        while start < rows {
            let end = rows.min(start + random.below(3000));
            parts[random.below(3)].push_rows(&samples, start..end, &stop).unwrap();
            start = end;
        }
        let mut total = Tally::new(2);
        for part in &parts {
            total.merge(part).unwrap();
        }
        assert_eq!(counts_of(&total), expected);
    }
}

#[test]
fn codes_are_counted_by_their_values_when_the_list_changes() {
    let (mut tally, stop) = (Tally::new(0), Stop::new(&|| false));
    for list in [[Some("a"), Some("b"), Some("unused")], [Some("b"), None, Some("unused")]] {
        let list: BinaryArray = list.into_iter().collect();
        let codes = Int8Array::from(vec![Some(0), Some(1), None, Some(0)]);
        let array = DictionaryArray::<Int8Type>::new(codes, std::sync::Arc::new(list));
        for rows in [array.slice(0, 2).into_data(), array.slice(2, 2).into_data()] {
            tally.push_rows(&Samples::new(&column(&rows), &[]), 0..2, &stop).unwrap();
        }
    }
    let expected = [(Value::Bytes(b"a"), 2), (Value::Bytes(b"b"), 3), (Value::Null, 3)];
    assert_eq!(counts_of(&tally), expected.map(|(label, n)| (vec![named(label)], n)).into());
    assert_eq!(tally.labels().len(), 3);
}

#[test]
fn a_tally_is_merged_under_a_key_and_with_other_labels() {
    let (data, stop) = (Int64Array::from(vec![5, 6, 7, 5]).into_data(), Stop::new(&|| false));
    let file = count(&Samples::new(&column(&data), &[]), 1, &stop).unwrap();
    let mut spelled = Values::default();
    for label in [b"x", b"y", b"x"] {
        spelled.push(Value::Bytes(label), 0);
    }
    let mut run = Tally::new(1);
    for key in [4, 9, 4] {
        run.merge_as(&file, &[Value::Integer(key)], &spelled, &[]).unwrap();
    }
    let row = |(key, label, n)| (vec![named(Value::Integer(key)), named(Value::Bytes(label))], n);
    let expected = [(4, &b"x"[..], 6), (4, b"y", 2), (9, b"x", 3), (9, b"y", 1)];
    assert_eq!(counts_of(&run), expected.map(row).into());
    assert!(run.merge(&file).is_err());
}
