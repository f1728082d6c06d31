//! The catalog and its scan, over a store in memory.

mod pipeline;
