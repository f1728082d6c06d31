//! The readers, over a store in memory.

mod arff;
mod arrays;
mod conll;
mod damage;
mod fasttext;
mod json;
mod orange;
mod rows;
mod time_series;
