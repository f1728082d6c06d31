//! Fits a legend of colours to the way that the masks store their pixels.

use foldhash::HashMap;
use lrid_core::error::Result;

use crate::dataset::{COLOUR, ClassNames, Content, Part};
use crate::finder::Finder;
use crate::layouts::annotated::Draft;
use crate::layouts::annotated::legends::Legends;

/// The palette comes within so many bytes, unless a large colour profile is in its way.
const HEAD_BYTES: usize = 1 << 13;
const COLOUR_TYPE_AT: usize = 25;

/// The first mask of each folder stands for the others.
pub fn fit_legends(finder: &Finder, legends: &Legends, drafts: &mut [Draft]) -> Result<()> {
    let colours: HashMap<_, _> =
        legends.colours().map(|(codes, colours)| (codes.as_ptr(), colours)).collect();
    let parts = drafts.iter_mut().flat_map(|draft| &mut draft.dataset.parts);
    let parts = parts.filter(|part| matches!(part.content, Content::Annotations { .. }));
    let parts =
        parts.filter_map(|part| Some((*colours.get(&part.class_names.as_ref()?.as_ptr())?, part)));
    let parts: Vec<(_, &mut Part)> = parts.collect();
    let firsts: Vec<_> = parts.iter().map(|(_, part)| part.files()[0]).collect();
    for ((colours, part), head) in parts.into_iter().zip(finder.heads(&firsts, HEAD_BYTES)?) {
        let head = head.unwrap_or_default();
        let names = match head.get(COLOUR_TYPE_AT) {
            Some(2 | 6) => Some(colours.clone()),
            Some(3) => by_palette(&head, colours),
            _ => None,
        };
        part.class_names = names.or(part.class_names.take());
    }
    Ok(())
}

/// `None` unless the palette has every colour of the legend.
fn by_palette(head: &[u8], colours: &ClassNames) -> Option<ClassNames> {
    let (before, rest) = head.split_at(memchr::memmem::find(head, b"PLTE")?);
    let length = u32::from_be_bytes(*before.last_chunk()?) as usize;
    let palette = rest.get(4..)?.get(..length)?.as_chunks().0;
    let code = |&[red, green, blue]: &[u8; 3]| {
        COLOUR | i64::from(u32::from_be_bytes([0, red, green, blue]))
    };
    let index = |(colour, name): &(i64, String)| {
        Some((palette.iter().position(|entry| code(entry) == *colour)? as i64, name.clone()))
    };
    let mut names: Vec<_> = colours.iter().map(index).collect::<Option<_>>()?;
    names.sort_unstable();
    Some(names.into())
}
