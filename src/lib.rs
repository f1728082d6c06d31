//! Measures of class imbalance: counts go in, IR, ID and LRID come out.

#[cfg(feature = "python")]
mod python;
