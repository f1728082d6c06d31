//! Keeps a library's panic from ending a run.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::{Fault, Result};

/// Runs a library's reader, which may panic on a damaged file, and makes that a quiet fault.
pub fn guarded<T>(format: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |about| {
            if !IS_GUARDED.get() {
                report(about);
            }
        }));
    });
    let outer = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(outer);
    outcome.unwrap_or_else(|_| Err(Fault::damaged(format, "its parts do not fit together")))
}
