//! Waits that Ctrl-C can end.
//!
//! Bytes are read through `Read`, which has no room for a [`Stop`], so each thread remembers the
//! one that it works for.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read};
use std::ptr::NonNull;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lrid_core::parallel::{Stop, lock};

use crate::problem::Problem;
use crate::turns::idle;

const WAIT_BETWEEN_CHECKS: Duration = Duration::from_millis(50);
/// There may be hundreds of such threads, in an address space that is limited.
const STACK_BYTES: usize = 1 << 20;
const BYTES_BETWEEN_CHECKS: u64 = 1 << 20;

thread_local! {
    static STOP: Cell<Option<NonNull<Stop<'static>>>> = const { Cell::new(None) };
}

/// Runs when it is dropped, and so after a panic too.
pub(crate) struct Finally<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// Runs `work`, whose waits and long reads on this thread then end when `stop` says so.
pub fn within<T>(stop: &Stop, work: impl FnOnce() -> T) -> T {
    let outer = STOP.replace(Some(NonNull::from(stop).cast()));
    let _restore = Finally(|| STOP.set(outer));
    work()
}

pub fn check() -> io::Result<()> {
    // SAFETY: only `within` sets the pointer, from a reference that outlives its call, and it
    // takes the pointer back before it returns or unwinds. The reference does not leave here.
    let is_stopped = STOP.get().is_some_and(|stop| unsafe { stop.as_ref() }.check().is_err());
    if is_stopped { Err(Problem::Stopped.into()) } else { Ok(()) }
}

/// Locks the state, once it is ready.
pub(crate) fn wait_until<'a, T>(
    state: &'a Mutex<T>,
    changed: &Condvar,
    is_ready: impl Fn(&T) -> bool,
) -> io::Result<MutexGuard<'a, T>> {
    loop {
        let waited =
            changed.wait_timeout_while(lock(state), WAIT_BETWEEN_CHECKS, |it| !is_ready(it));
        let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if is_ready(&state) {
            return Ok(state);
        }
        drop(state);
        check()?;
    }
}

/// Work on a thread that can be left behind.
pub(crate) enum Pending<T> {
    Running(Receiver<T>),
    Done(T),
}

impl<T: Send + 'static> Pending<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(move || drop(sender.send(work())))?;
        Ok(Self::Running(receiver))
    }

    pub fn wait(self) -> io::Result<T> {
        let receiver = match self {
            Self::Running(receiver) => receiver,
            Self::Done(outcome) => return Ok(outcome),
        };
        check()?;
        if let Ok(outcome) = receiver.try_recv() {
            return Ok(outcome);
        }
        idle(|| {
            loop {
                check()?;
                match receiver.recv_timeout(WAIT_BETWEEN_CHECKS) {
                    Ok(outcome) => return Ok(outcome),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return Err(ErrorKind::BrokenPipe.into()),
                }
            }
        })
    }
}

/// Runs `work`, which may never return, on a thread that can be left behind.
///
/// Ctrl-C does not end a wait for a pipe: polars has the system restart interrupted calls.
pub fn awaited<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    Pending::start(work)?.wait()
}

/// Passes over `length` bytes or all that are left, and returns how many that were.
pub fn skip(stream: &mut impl Read, length: u64) -> io::Result<u64> {
    let mut left = length;
    while left > 0 {
        check()?;
        match io::copy(&mut stream.take(left.min(BYTES_BETWEEN_CHECKS)), &mut io::sink())? {
            0 => break,
            passed => left -= passed,
        }
    }
    Ok(length - left)
}
