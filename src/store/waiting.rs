//! Waits that Ctrl-C can end, and that leave the processor to other work.
//!
//! Bytes are read through `Read`, which has no room for a [`Stop`], so each thread remembers the
//! one that it works for. With a remote store there are many more workers than threads that may
//! compute: a worker computes only while it has a *turn*, and gives that up while it waits.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind, Read};
use std::ptr::NonNull;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use lrid_core::parallel::{Stop, lock};

use crate::problem::Problem;

const WAIT_BETWEEN_CHECKS: Duration = Duration::from_millis(50);
const BYTES_BETWEEN_CHECKS: u64 = 1 << 20;

thread_local! {
    static STOP: Cell<Option<NonNull<Stop<'static>>>> = const { Cell::new(None) };
    static TURN: RefCell<Option<Taken>> = const { RefCell::new(None) };
}

/// Runs when it is dropped, and so after a panic too.
struct Finally<F: FnMut()>(F);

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

/// A counting semaphore.
pub(crate) struct Permits {
    free: Mutex<u64>,
    freed: Condvar,
}

/// Some permits, until it is dropped.
pub(crate) struct Taken(Arc<Permits>, u64);

impl Permits {
    pub fn new(count: u64) -> Arc<Self> {
        Arc::new(Self { free: Mutex::new(count), freed: Condvar::new() })
    }

    pub fn take(self: &Arc<Self>, count: u64) -> io::Result<Taken> {
        loop {
            let waited =
                self.freed.wait_timeout_while(lock(&self.free), WAIT_BETWEEN_CHECKS, |free| {
                    *free < count
                });
            let (mut free, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if *free >= count {
                *free -= count;
                if *free > 0 {
                    self.freed.notify_one();
                }
                return Ok(Taken(Arc::clone(self), count));
            }
            drop(free);
            check()?;
        }
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        *lock(&self.0.free) += self.1;
        self.0.freed.notify_one();
    }
}

/// Runs `work` once one of the `turns` is free.
pub(crate) fn in_turn<T>(turns: &Arc<Permits>, work: impl FnOnce() -> T) -> io::Result<T> {
    let mut outer = TURN.replace(Some(turns.take(1)?));
    let _restore = Finally(|| TURN.set(outer.take()));
    Ok(work())
}

/// Lets another worker compute during `wait`.
pub(crate) fn idle<T>(wait: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let turns = TURN.take().map(|turn| Arc::clone(&turn.0));
    let outcome = wait();
    TURN.set(turns.map(|turns| turns.take(1)).transpose()?);
    outcome
}

/// Lets no other worker in while `work` waits.
pub(crate) fn keeping_turn<T>(work: impl FnOnce() -> T) -> T {
    let mut turn = TURN.take();
    let _restore = Finally(|| TURN.set(turn.take()));
    work()
}

/// Work on a thread that can be left behind.
pub(crate) struct Pending<T>(Receiver<T>);

impl<T: Send + 'static> Pending<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        let (sender, receiver) = mpsc::sync_channel(1);
        std::thread::Builder::new().spawn(move || drop(sender.send(work())))?;
        Ok(Self(receiver))
    }

    pub fn wait(self) -> io::Result<T> {
        if let Ok(outcome) = self.0.try_recv() {
            return Ok(outcome);
        }
        idle(|| {
            loop {
                check()?;
                match self.0.recv_timeout(WAIT_BETWEEN_CHECKS) {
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
