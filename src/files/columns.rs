//! The columns of a table in any format, and the rule that picks its target.

use std::fmt;

use super::fault::{Fault, Result};
use super::text::{decode, plural, shown};

/// In order of preference.
const TARGET_NAMES: [&str; 3] = ["class", "target", "label"];
const NAMES_IN_A_MESSAGE: usize = 8;

/// A column as the user asks for it.
#[derive(Debug, Clone)]
pub enum Choice {
    /// A name or else, if it is a whole number, a position.
    Name(String),
    /// From 0, or from -1 backwards.
    Position(i64),
}

#[derive(Debug, Clone, Default)]
pub struct Columns {
    /// Empty where the file names none.
    pub names: Vec<String>,
    /// The output that the file declares.
    pub output: Option<usize>,
    /// The target where nothing else says which it is: as a rule, the last column.
    pub fallback: usize,
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => out.write_str(&shown(name)),
            Self::Position(position) => write!(out, "{position}"),
        }
    }
}

/// Whether a cell, as a column's name, would make that column the target.
pub(super) fn names_target(cell: &[u8], target: Option<&Choice>) -> bool {
    let cell = decode(cell);
    let is_asked = matches!(target, Some(Choice::Name(name))
        if name.parse::<i64>().is_err() && same_name(name, &cell));
    is_asked || TARGET_NAMES.iter().any(|name| same_name(name, &cell))
}

/// Names as people retype them: in any case, padded, or in the single quotes of Weka's exports.
pub(super) fn same_name(one: &str, other: &str) -> bool {
    let folded = |name| str::trim(name).trim_matches('\'').chars().flat_map(char::to_lowercase);
    folded(one).eq(folded(other))
}

impl Columns {
    pub fn new(names: Vec<String>) -> Self {
        Self { fallback: names.len().saturating_sub(1), names, output: None }
    }

    /// The name of a column or, if it has none, its position.
    pub fn title(&self, column: usize) -> String {
        let name = self.names.get(column).filter(|name| !name.is_empty());
        name.cloned().unwrap_or_else(|| column.to_string())
    }

    /// The target, followed by the group keys.
    pub fn select(&self, target: Option<&Choice>, by: &[Choice]) -> Result<Vec<usize>> {
        let mut selected = vec![self.target(target)?];
        for key in by {
            let column = self.find(key)?;
            if selected.contains(&column) {
                return Err(Fault::new(format!(
                    "column {} is both {} and a --by key: choose another with --target or --by",
                    shown(self.title(column)),
                    if column == selected[0] { "the target" } else { "one key" }
                )));
            }
            selected.push(column);
        }
        Ok(selected)
    }

    pub fn find(&self, choice: &Choice) -> Result<usize> {
        let position = match choice {
            Choice::Name(name) => match self.named(name)? {
                Some(column) => return Ok(column),
                None => name.parse().ok(),
            },
            Choice::Position(position) => Some(*position),
        };
        let count = self.names.len() as i64;
        match position {
            Some(position) if (-count..count).contains(&position) => {
                Ok(position.rem_euclid(count) as usize)
            }
            _ => Err(Fault::new(format!("there is no column {choice}: {}", self.listing()))),
        }
    }

    fn target(&self, choice: Option<&Choice>) -> Result<usize> {
        if self.names.is_empty() {
            return Err(Fault::new("the table has no columns"));
        }
        if let Some(choice) = choice {
            return self.find(choice);
        }
        if let Some(output) = self.output {
            return Ok(output);
        }
        let named = TARGET_NAMES.iter().find_map(|name| self.named(name).transpose());
        named.unwrap_or(Ok(self.fallback))
    }

    /// An exact match, or else one in another case.
    fn named(&self, name: &str) -> Result<Option<usize>> {
        let tests: [fn(&str, &str) -> bool; 2] = [|one, other| one == other, same_name];
        for matches in tests {
            let mut found = (0..self.names.len()).filter(|&at| matches(&self.names[at], name));
            match (found.next(), found.next()) {
                (Some(first), Some(second)) => {
                    return Err(Fault::new(format!(
                        "columns {first} and {second} are both named {}: choose one by its \
                         position, as in --target {first}",
                        shown(name)
                    )));
                }
                (Some(only), None) => return Ok(Some(only)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn listing(&self) -> String {
        let count = self.names.len();
        if self.names.iter().all(String::is_empty) {
            return format!(
                "the file has {} and no header, so give a position from 0 to {}",
                plural(count, "column"),
                count.saturating_sub(1)
            );
        }
        let names: Vec<_> = self.names.iter().take(NAMES_IN_A_MESSAGE).map(shown).collect();
        match count - names.len() {
            0 => format!("the file has {}", names.join(", ")),
            more => format!("the file has {} and {more} more", names.join(", ")),
        }
    }
}
