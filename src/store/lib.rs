//! Where files lie: local folders, archives and remote stores. Nothing else opens a path.

mod stores;
pub mod tree;

pub use stores::Stores;
