//! Where files lie: local folders, archives and remote stores. Nothing else opens a path.
//!
//! A [`Store`] lists, describes and opens files. [`Stores`] takes each path to its store, and
//! [`walk`] gathers all that lies under some paths into a [`tree::Tree`].

pub mod archive;
pub mod budget;
pub mod limits;
pub mod packing;
pub mod paths;
pub mod pattern;
pub mod problem;
pub mod remote;
pub mod stored;
pub mod tree;
pub mod turns;
pub mod waiting;

mod index;
mod local;
mod memory;
mod pipe;
mod reads;
mod store;
mod stores;
mod tasks;
mod walk;

pub use paths::{from_os, printable, to_os};
pub use store::{Content, Entry, Kind, Meta, Opened, Store, Stream};
pub use stores::Stores;
pub use walk::walk;
