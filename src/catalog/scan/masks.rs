//! What shows only when all the masks of a data set have been read.

use foldhash::HashMap;
use lrid_tally::Value;

use super::draft::{Draft, Piece};
use super::spellings::{Spelling, TYPED};

/// With fewer values, rare ones may as well be classes. With more, another note tells of them.
const BLURRED_VALUES: std::ops::Range<usize> = 8..200;
/// A rare value has less than one in so many pixels.
const RARE: i64 = 200;

impl Piece {
    /// The value of white, if this is a grey mask.
    fn white(&self) -> Option<u32> {
        let depth: u32 = self.counts.columns.rsplit_once("grey ")?.1.parse().ok()?;
        1_u32.checked_shl(depth).map(|limit| limit - 1)
    }

    fn greys(&self) -> impl Iterator<Item = Option<u32>> {
        let grey = |label| str::from_utf8(&Spelling::of(label, false)?.text).ok()?.parse().ok();
        self.counts.record.labels.iter().map(grey)
    }
}

impl Draft {
    pub(super) fn reconcile_masks(&mut self) {
        if self.dataset.layout != "masks" {
            return;
        }
        let mut sound: Vec<_> = self.pieces.iter_mut().filter(|it| it.counts.is_sound()).collect();
        // Masks of one class each have been counted by their folders, whatever their pixels are.
        let Some(first) = sound.first().filter(|it| it.counts.target != "class") else { return };
        if let Some(odd) = sound.iter().find(|piece| piece.counts.columns != first.counts.columns) {
            let note = format!(
                "'{}' and '{}' differ in their palette or their kind of pixels, and were counted by \
                 their stored values",
                first.name(),
                odd.name()
            );
            if sound.iter().all(|piece| is_black_and_white(piece)) {
                for piece in &mut sound {
                    make_zero_and_one(piece);
                }
            } else {
                self.dataset.notes.push(note);
            }
        } else if first.white() == Some(255) && first.class_names.is_none() {
            self.dataset.notes.extend(blurred_note(&sound));
        }
    }
}

/// Tools that compress pictures choose the depth, and with it the value of white.
fn is_black_and_white(piece: &Piece) -> bool {
    let is_one_of = |set: u32| piece.greys().all(|grey| grey == Some(0) || grey == Some(set));
    piece.white().is_some_and(|white| is_one_of(white) || (white == 255 && is_one_of(1)))
}

fn make_zero_and_one(piece: &mut Piece) {
    let spelled = |grey| if grey == Some(0) { &[TYPED, b'0'] } else { &[TYPED, b'1'] };
    piece.counts.record.labels = piece.greys().map(|grey| Value::Bytes(spelled(grey))).collect();
}

/// Resizing leaves rare values all over the range, where class indices would be small.
fn blurred_note(pieces: &[&mut Piece]) -> Option<String> {
    let mut pixels = HashMap::<u32, i64>::default();
    for piece in pieces {
        let greys: Vec<_> = piece.greys().collect::<Option<_>>()?;
        for &(_, label, count) in &piece.counts.record.pairs {
            *pixels.entry(greys[label as usize]).or_default() += count;
        }
    }
    let (values, total) = (pixels.len(), pixels.values().sum::<i64>());
    let rare = pixels.values().filter(|count| **count < total / RARE).count();
    let highest = *pixels.keys().filter(|grey| **grey < 255).max()? as usize;
    let is_spread = highest >= BLURRED_VALUES.end || highest > 3 * values;
    (BLURRED_VALUES.contains(&values) && 2 * rare > values && is_spread).then(|| {
        format!(
            "{rare} of the {values} values are rare: the masks may be smoothed along their edges"
        )
    })
}
