//! Adds other counts to a tally, by the values of their labels and keys.

use super::{Amount, Tally, Value, Values};
use lrid_core::error::{Error, Result};

/// The labels and groups of counts that were made elsewhere.
pub struct Legend<'a> {
    pub labels: &'a Values,
    /// First keys that all the groups have: their file, say.
    pub shared: &'a [Value<'a>],
    /// For each further key: its values, and the number of each group's.
    pub keys: &'a [(&'a Values, &'a [u32])],
    /// Where each group first stood.
    pub group_rows: &'a [usize],
}

impl<A: Amount> Tally<A> {
    /// Adds a tally with the same keys.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.merge_as(other, &[], other.labels(), &other.keys().collect::<Vec<_>>())
    }

    /// Adds a tally whose labels and keys take other values here, one for each of its own.
    pub fn merge_as(
        &mut self,
        other: &Self,
        shared: &[Value],
        labels: &Values,
        keys: &[&Values],
    ) -> Result<()> {
        if labels.len() != other.labels().len() || keys.len() != other.keys.len() {
            return Err(misfit());
        }
        let codes = other.group_keys();
        let keys: Vec<_> =
            keys.iter().zip(&codes).map(|(values, codes)| (*values, &codes[..])).collect();
        let (groups, labels) =
            self.admit(&Legend { labels, shared, keys: &keys, group_rows: other.group_rows() })?;
        self.cells.absorb(&other.cells, &groups, &labels);
        Ok(())
    }

    /// Adds an amount for each of some pairs of a group and a label, and returns the number that
    /// each group has here.
    pub fn add(&mut self, legend: &Legend, pairs: &[(u32, u32, A)]) -> Result<Vec<u32>> {
        let (groups, labels) = self.admit(legend)?;
        for &(group, label, amount) in pairs {
            let codes = groups.get(group as usize).zip(labels.get(label as usize));
            let (group, label) = codes.ok_or_else(misfit)?;
            self.cells.add(*group, *label, amount);
        }
        Ok(groups)
    }

    /// The pairs of a group and a label that occur, in no order. One may come twice.
    pub fn entries(&self) -> impl Iterator<Item = (u32, u32, A)> {
        self.cells.iter()
    }

    /// The same as a list. This is several times as quick as collecting them.
    pub fn entry_list(&self) -> Vec<(u32, u32, A)> {
        let mut list = Vec::with_capacity(self.pairs());
        self.cells.iter().for_each(|entry| list.push(entry));
        list
    }

    /// The number here of each group and of each label.
    fn admit(&mut self, legend: &Legend) -> Result<(Vec<u32>, Vec<u32>)> {
        let Legend { shared, keys, group_rows: rows, .. } = *legend;
        let fits = |(values, codes): &(&Values, &[u32])| {
            codes.len() == rows.len() && codes.iter().all(|code| (*code as usize) < values.len())
        };
        if self.keys.len() != shared.len() + keys.len() || !keys.iter().all(fits) {
            return Err(misfit());
        }
        let mut groups = vec![0; rows.len()];
        for (nth, dictionary) in self.keys.iter_mut().enumerate() {
            let codes = match nth.checked_sub(shared.len()).map(|own| keys[own]) {
                None if rows.is_empty() => Vec::new(),
                None => vec![dictionary.code(shared[nth], 0); rows.len()],
                Some((values, codes)) => {
                    let here = dictionary.encode_values(values);
                    codes.iter().map(|code| here[*code as usize]).collect()
                }
            };
            match nth.checked_sub(1) {
                None => groups = codes,
                Some(pair) => {
                    let (codes, rows) = (codes.into_iter(), rows.iter().copied());
                    self.combined[pair].encode_pairs(&mut groups, codes, rows);
                }
            }
        }
        let labels = self.labels.encode_values(legend.labels);
        self.make_room()?;
        Ok((groups, labels))
    }
}

fn misfit() -> Error {
    Error::shape("the counts do not fit their labels and keys")
}
