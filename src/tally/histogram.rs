//! Counts single bytes, such as the pixels of a segmentation mask.

/// Neighbours go to different tables, so that equal ones need not wait for each other.
const TABLES: usize = 4;
const STRETCH: usize = 32;

/// How often each byte occurs, among fewer than 2^32.
pub fn histogram(bytes: &[u8]) -> [u32; 256] {
    let mut tables = [[0u32; 256]; TABLES];
    let (stretches, rest) = bytes.as_chunks::<STRETCH>();
    for stretch in stretches {
        // Masks are mostly long runs of one label.
        let first = stretch[0];
        if *stretch == [first; STRETCH] {
            tables[0][usize::from(first)] += STRETCH as u32;
        } else {
            for (index, byte) in stretch.iter().enumerate() {
                tables[index % TABLES][usize::from(*byte)] += 1;
            }
        }
    }
    for byte in rest {
        tables[0][usize::from(*byte)] += 1;
    }
    std::array::from_fn(|byte| tables.iter().map(|table| table[byte]).sum())
}
