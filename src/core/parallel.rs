//! Work over threads, and stopping it.
//!
//! Threads last for one call. A pool would be quicker to start, but hangs in a forked child.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// A thread takes tens of microseconds to start, so each must have about this much work.
pub const CELLS_PER_THREAD: usize = 1 << 17;
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const CELLS_BETWEEN_CHECKS: usize = 1 << 18;

/// How many of `threads` are worth starting for this much work.
pub fn worthwhile(threads: usize, cells: usize) -> usize {
    threads.min(cells / CELLS_PER_THREAD).max(1)
}

/// A panic under a lock leaves nothing half done that a later holder would trust.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets the thread that made a call end it early.
pub struct Stop<'a> {
    wanted: &'a (dyn Fn() -> bool + Sync),
    caller: ThreadId,
    last_poll: Mutex<Option<Instant>>,
    stopped: AtomicBool,
}

impl<'a> Stop<'a> {
    /// `wanted` is asked about ten times a second, on the current thread only.
    pub fn new(wanted: &'a (dyn Fn() -> bool + Sync)) -> Self {
        let caller = thread::current().id();
        Self { wanted, caller, last_poll: Mutex::new(None), stopped: AtomicBool::new(false) }
    }

    pub fn check(&self) -> Result<()> {
        if !self.stopped.load(Relaxed) && thread::current().id() == self.caller {
            let mut last_poll = lock(&self.last_poll);
            if last_poll.get_or_insert_with(Instant::now).elapsed() >= POLL_INTERVAL {
                self.stopped.store((self.wanted)(), Relaxed);
                *last_poll = Some(Instant::now());
            }
        }
        if self.stopped.load(Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }
}

/// Checks a [`Stop`] once in so much work.
pub struct Pace<'a> {
    pub stop: &'a Stop<'a>,
    cells: usize,
}

impl<'a> Pace<'a> {
    pub fn new(stop: &'a Stop<'a>) -> Self {
        Self { stop, cells: 0 }
    }

    #[inline(always)]
    pub fn advance(&mut self, cells: usize) -> Result<()> {
        self.cells += cells;
        if self.cells < CELLS_BETWEEN_CHECKS {
            return Ok(());
        }
        self.cells = 0;
        self.stop.check()
    }
}

/// Runs `work` on each task, on up to `threads` threads, and returns each thread's state.
///
/// Tasks start in order and none starts after a failure, so the error with the lowest row is the
/// same at any thread count.
pub fn run<Task, State: Send>(
    tasks: impl Iterator<Item = Task> + Send,
    threads: usize,
    stop: &Stop,
    new_state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, Task) -> Result<()> + Sync,
) -> Result<Vec<State>> {
    let queue = Mutex::new(Some(tasks));
    let queue = || lock(&queue);
    let next = || queue().as_mut()?.next();
    let worker = || {
        let mut state = new_state();
        while let Some(task) = next() {
            work(&mut state, task).inspect_err(|_| *queue() = None)?;
        }
        Ok(state)
    };
    if threads <= 1 {
        return Ok(vec![worker()?]);
    }
    let outcomes = thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for _ in 1..threads {
            let (sender, worker) = (sender.clone(), &worker);
            // Where the system refuses a thread, the others do its share.
            drop(thread::Builder::new().spawn_scoped(scope, move || drop(sender.send(worker()))));
        }
        drop(sender);
        let mut outcomes = vec![worker()];
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(outcome) => outcomes.push(outcome),
                Err(mpsc::RecvTimeoutError::Timeout) => drop(stop.check()),
                Err(mpsc::RecvTimeoutError::Disconnected) => return outcomes,
            }
        }
    });
    let errors = outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
    match errors.min_by_key(|error: &&Error| error.row()) {
        Some(first) => Err(first.clone()),
        None => outcomes.into_iter().collect(),
    }
}

/// Runs `left` here and `right` on a second thread.
pub fn join<T: Send>(left: impl FnOnce() -> T, right: impl Fn() -> T + Sync) -> (T, T) {
    thread::scope(|scope| {
        let spawned = thread::Builder::new().spawn_scoped(scope, &right);
        let left = left();
        (left, spawned.ok().and_then(|handle| handle.join().ok()).unwrap_or_else(&right))
    })
}
