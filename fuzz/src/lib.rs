//! Reads bytes as the command line reads a file. Any fault is a fine outcome, and a panic is not.

pub mod checks;
pub mod legends;

use std::sync::Once;
use std::{panic, process};

use lrid_read::fault::guarded;

/// Runs one of the [`checks`].
pub fn fuzz(check: impl FnOnce()) {
    static HOOK: Once = Once::new();
    HOOK.call_once(abort_on_own_panics);
    drop(guarded("file's", || {
        check();
        Ok(())
    }));
}

/// `guarded` makes a quiet fault of any panic. Only those of other crates may pass so here.
fn abort_on_own_panics() {
    // Its first call sets a hook, which would come before this one.
    drop(guarded("", || Ok(())));
    panic::set_hook(Box::new(|about| {
        if about.location().is_none_or(|place| !place.file().contains("/registry/src/")) {
            eprintln!("{about}");
            process::abort();
        }
    }));
}
