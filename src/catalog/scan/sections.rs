//! A file whose sheets or arrays are named like splits. Each is counted as that split.

use std::sync::atomic::AtomicUsize;

use lrid_read::fault::Result;
use lrid_read::request::{Choice, Request};
use lrid_read::text::shown;
use lrid_tally::Value;

use super::file_counts::FileCounts;
use super::job::{Job, Scanner};
use super::record::{Record, Sum};
use super::spellings::spelled_text;

impl Job {
    /// `sections` are each after their split, in the order of the splits.
    pub(super) fn count_sections(
        &self,
        sections: &[(&str, String)],
        scanner: &Scanner,
        idle: &AtomicUsize,
    ) -> Result<FileCounts> {
        let mut request = self.request(scanner.request).into_owned();
        let (mut job, mut all) = (self.clone(), FileCounts::default());
        let mut sum = Sum::new(1 + request.by.len());
        for (split, name) in sections {
            let own = Request { section: Some(name.clone()), ..request.clone() };
            let table = job.open(scanner.stores, &own, scanner.isa, scanner.stop);
            let counts = table.and_then(|table| job.count_table(table, &own, scanner, idle));
            let mut counts = match counts {
                Err(fault) if fault.is_stop() => return Err(fault),
                counts => counts.unwrap_or_else(FileCounts::from),
            };
            if let Some(failure) = &mut counts.failure {
                failure.message = format!("in {}: {}", shown(name), failure.message);
                return Ok(FileCounts { basis: all.basis.max(counts.basis), ..counts });
            }
            sum.add(&counts.record, &[Value::Bytes(&spelled_text(split))], 1)?;
            if all.target.is_empty() {
                // The sheets share a column. An array is its own target.
                if counts.target != *name && !counts.target.starts_with(&format!("{name}[")) {
                    (request.target, job.may_lack_target) =
                        (Some(Choice::Name(counts.target.clone())), true);
                }
                all = counts;
            } else {
                all.items += counts.items;
                all.is_clustered |= counts.is_clustered;
                counts.notes.retain(|note| !all.notes.contains(note));
                all.notes.append(&mut counts.notes);
            }
        }
        let Record { has_nulls, declared, .. } = all.record;
        Ok(FileCounts { record: Record { has_nulls, declared, ..sum.into_record() }, ..all })
    }
}
