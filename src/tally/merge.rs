//! Adds one tally to another, by the values of its labels and keys.

use super::{Amount, Tally, Value, Values};
use crate::error::{Error, Result};

impl<A: Amount> Tally<A> {
    /// Adds a tally with the same keys.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.merge_as(other, &[], other.labels(), &other.keys().collect::<Vec<_>>())
    }

    /// Adds a tally whose labels and keys take other values here, one for each of its own.
    ///
    /// `shared` are first keys that it lacks, and that all its rows have: its file, say.
    pub fn merge_as(
        &mut self,
        other: &Self,
        shared: &[Value],
        labels: &Values,
        keys: &[&Values],
    ) -> Result<()> {
        let fits = self.keys.len() == shared.len() + keys.len()
            && labels.len() == other.labels().len()
            && keys.iter().map(|key| key.len()).eq(other.keys().map(Values::len));
        if !fits {
            return Err(Error::shape("the tallies do not have the same keys"));
        }
        let (rows, own_codes) = (other.group_rows(), other.group_keys());
        let mut groups = vec![0; rows.len()];
        for (nth, dictionary) in self.keys.iter_mut().enumerate() {
            let codes = match nth.checked_sub(shared.len()) {
                None if rows.is_empty() => Vec::new(),
                None => vec![dictionary.code(shared[nth], 0); rows.len()],
                Some(own) => {
                    let here = dictionary.encode_values(keys[own]);
                    own_codes[own].iter().map(|code| here[*code as usize]).collect()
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
        let labels = self.labels.encode_values(labels);
        self.make_room()?;
        self.cells.absorb(&other.cells, &groups, &labels);
        Ok(())
    }
}
