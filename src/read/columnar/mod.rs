//! Parquet and Arrow IPC, which share Arrow's schema.

pub mod arrow_schema;
pub(crate) mod categories;
pub mod index;
pub(crate) mod ipc;
pub(crate) mod parquet;
mod parquet_chunks;
mod parquet_pages;
mod routes;
