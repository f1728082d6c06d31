//! The catalog and its scan, over a store in memory.

mod layouts;
mod pictures;
mod pipeline;
mod tables;
