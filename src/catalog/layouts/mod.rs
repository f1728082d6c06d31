//! Finds the data sets in a tree. Each layout is one module, with a line here.

mod about_media;
pub mod annotated;
mod coco;
mod folders;
mod masks;
mod siblings;
pub mod table;
mod voc;
pub mod yolo;

use lrid_core::error::Result;

use crate::finder::Finder;

/// Adds the data sets that it finds among the free files. It is told whether the user has named
/// this layout, and then takes it where the evidence would else be too thin.
type Find = fn(&mut Finder, bool) -> Result<()>;

/// Each claims what its data sets cover, so those with the surest evidence go first.
pub const LAYOUTS: &[(&str, Find)] = &[
    // Pictures and their annotations.
    ("coco", coco::find),
    ("yolo", yolo::find),
    ("voc", voc::find),
    ("siblings", siblings::find),
    ("masks", masks::find),
    ("folders", folders::find),
    // Tables take what is left.
    ("table", table::find),
];
