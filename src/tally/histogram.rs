//! Counts by position: single bytes, such as the pixels of a mask, and small integers.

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

/// The distinct values in rising order, and how often each occurs, among fewer than 2^32. `None`
/// where they lie too far apart for a table.
pub fn count_close<T>(values: &[T]) -> Option<(Vec<T>, Vec<i64>)>
where
    T: Copy + Ord + Into<i128> + TryFrom<i128>,
{
    let bounds = |(low, high): (T, T), value: &T| (low.min(*value), high.max(*value));
    let (low, high) = values.iter().fold((*values.first()?, *values.first()?), bounds);
    let span = usize::try_from(high.into() - low.into()).ok();
    let mut table = vec![0u32; span.filter(|span| *span < 2 * values.len() + 256)? + 1];
    for value in values {
        // Another thread may have changed the values since.
        *table.get_mut(((*value).into() - low.into()) as usize)? += 1;
    }
    let size = table.iter().filter(|count| **count > 0).count();
    let (mut distinct, mut counts) = (Vec::with_capacity(size), Vec::with_capacity(size));
    for (count, offset) in table.into_iter().zip(0..).filter(|(count, _)| *count > 0) {
        distinct.push(T::try_from(low.into() + offset).ok()?);
        counts.push(count.into());
    }
    Some((distinct, counts))
}
