//! Finds the separators and line ends of a whole block, 64 bytes at a time.
//!
//! A byte is inside quotes if an odd number of quotes come before it, which for 64 bytes is a
//! running XOR over a mask (Langdale and Lemire, 2019). That is right only for regular CSV, where
//! every quote stands at the edge of a cell or is doubled. The same masks show whether that holds,
//! and any other block is left to the tokeniser, which alone reports faults.

use fearless_simd::{Simd, prelude::*, u8x64};

use super::cells::Quoting;
use lrid_core::isa::{Isa, vectorized, with_simd};

const LANES: usize = 64;

/// Where the cells of a block end.
pub struct Cuts {
    /// The positions of separators and line ends outside quotes, and then the end of the text.
    pub positions: Vec<u32>,
    /// Which of those end a line.
    pub line_ends: Vec<u32>,
}

/// What a block must be like to be cut here.
#[derive(Clone, Copy)]
pub struct Scanner {
    pub isa: Isa,
    pub separator: u8,
    /// `Double` or `None`.
    pub quoting: Quoting,
    /// Whether a line end inside quotes is regular.
    pub joins_lines: bool,
}

#[derive(PartialEq)]
enum Ending {
    Closed,
    InsideQuotes,
    Irregular,
}

/// Visits each chunk's position, and the masks of its separators and line ends outside quotes.
#[inline(always)]
fn scan<S: Simd>(
    simd: S,
    scanner: Scanner,
    text: &[u8],
    mut visit: impl FnMut(usize, u64, u64),
) -> Ending {
    let all_if = |condition: bool| u64::from(condition).wrapping_neg();
    let (heeded, forbidden) =
        (all_if(scanner.quoting != Quoting::None), all_if(!scanner.joins_lines));
    let (chunks, tail) = text.as_chunks::<LANES>();
    // The padding gives the last line an end.
    let mut last = [0; LANES];
    last[..tail.len()].copy_from_slice(tail);
    last[tail.len()] = b'\n';

    // What the last byte of the chunk before was.
    let (mut was_inside, mut was_edge, mut was_closing) = (0_u64, 1, 0);
    for at in 0..=chunks.len() {
        let bytes = u8x64::from_slice(simd, chunks.get(at).unwrap_or(&last));
        let separators = bytes.simd_eq(scanner.separator).to_bitmask();
        let line_ends = (bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r')).to_bitmask();
        let quotes = bytes.simd_eq(b'"').to_bitmask() & heeded;
        let edges = separators | line_ends | quotes;

        let mut inside = quotes;
        if quotes | was_inside | was_closing != 0 {
            for shift in [1, 2, 4, 8, 16, 32] {
                inside ^= inside << shift;
            }
            inside ^= was_inside.wrapping_neg();
            let (opening, closing) = (quotes & inside, quotes & !inside);
            let astray = opening & !(edges << 1 | was_edge) | (closing << 1 | was_closing) & !edges;
            if astray | line_ends & inside & forbidden != 0 {
                return Ending::Irregular;
            }
            (was_inside, was_closing) = (inside >> 63, closing >> 63);
        }
        was_edge = edges >> 63;

        // A NUL may be the separator, and the padding is made of them.
        let real = if at < chunks.len() { !0 } else { (1 << tail.len()) - 1 };
        visit(at * LANES, separators & !inside & real, line_ends & !inside);
    }
    if was_inside == 0 { Ending::Closed } else { Ending::InsideQuotes }
}

impl Scanner {
    /// The length of the whole rows at the start of `text`, unless it is irregular.
    pub fn whole_rows(self, text: &[u8]) -> Option<usize> {
        let mut length = 0;
        let ending = with_simd!(self.isa, simd => vectorized!(simd, {
            scan(simd, self, text, #[inline(always)] |start, _, mut line_ends| {
                if text.len() - start < LANES {
                    line_ends &= !(1 << (text.len() - start));
                }
                if line_ends != 0 {
                    length = start + LANES - line_ends.leading_zeros() as usize;
                }
            })
        }));
        (ending != Ending::Irregular).then_some(length)
    }

    /// The cuts, if the text is regular and all its quotes are closed.
    pub fn cuts(self, text: &[u8]) -> Option<Cuts> {
        let room = |bytes_each: usize| Vec::with_capacity(text.len().min(1 << 20) / bytes_each + 8);
        let mut cuts = Cuts { positions: room(4), line_ends: room(16) };
        let ending = with_simd!(self.isa, simd => vectorized!(simd, {
            scan(simd, self, text, #[inline(always)] |start, separators, line_ends| {
                cuts.add(start as u32, separators | line_ends, line_ends);
            })
        }));
        (ending == Ending::Closed).then_some(cuts)
    }
}

impl Cuts {
    #[inline(always)]
    fn add(&mut self, start: u32, mut cuts: u64, mut line_ends: u64) {
        let before = self.positions.len();
        while line_ends != 0 {
            let earlier = cuts & (line_ends - 1) & !line_ends;
            self.line_ends.push(before as u32 + earlier.count_ones());
            line_ends &= line_ends - 1;
        }
        // Eight at a time and then cut back, since a loop of any length is hard to predict.
        let count = cuts.count_ones() as usize;
        while cuts != 0 {
            let mut eight = [0; 8];
            for position in &mut eight {
                *position = start + cuts.trailing_zeros();
                cuts &= cuts.wrapping_sub(1);
            }
            self.positions.extend_from_slice(&eight);
        }
        self.positions.truncate(before + count);
    }
}
