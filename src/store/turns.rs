//! Many workers that wait for a remote store, of which only a few compute at a time.
//!
//! A worker computes only while it has a *turn*, and gives that up while it waits. A task is
//! *charged* for the memory that it may hold, and no new task starts while too much is charged.

use std::cell::RefCell;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use lrid_core::parallel::lock;

use crate::limits::MAX_BYTES_IN_FLIGHT;
use crate::waiting::{Finally, wait_until};

thread_local! {
    static TASK: RefCell<Option<Task>> = const { RefCell::new(None) };
}

pub(crate) struct Turns {
    threads: usize,
    state: Mutex<State>,
    to_start: Condvar,
    to_resume: Condvar,
}

#[derive(Default)]
struct State {
    computing: usize,
    /// Tasks that have started, and those of them that wait for a turn. Those come first.
    running: usize,
    resuming: usize,
    charged: u64,
}

/// The one that a thread is working on.
struct Task {
    turns: Arc<Turns>,
    has_turn: bool,
    charged: u64,
}

impl Turns {
    pub fn new(threads: usize) -> Arc<Self> {
        let (state, to_start, to_resume) = Default::default();
        Arc::new(Self { threads: threads.max(1), state, to_start, to_resume })
    }

    fn may_start(&self, state: &State) -> bool {
        let has_room = state.running < self.threads || state.charged < MAX_BYTES_IN_FLIGHT;
        state.computing < self.threads && state.resuming == 0 && has_room
    }

    /// Wakes one worker, which wakes the next if there is a turn for that too.
    fn change(&self, mut state: MutexGuard<State>, change: impl FnOnce(&mut State)) {
        change(&mut state);
        if self.may_start(&state) {
            self.to_start.notify_one();
        } else if state.computing < self.threads {
            self.to_resume.notify_one();
        }
    }

    /// Runs `work` as a task, once one may start.
    pub fn run<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> io::Result<T> {
        let state = wait_until(&self.state, &self.to_start, |state| self.may_start(state))?;
        self.change(state, |it| (it.computing, it.running) = (it.computing + 1, it.running + 1));
        let task = Task { turns: Arc::clone(self), has_turn: true, charged: 0 };
        let mut outer = TASK.replace(Some(task));
        let _restore = Finally(|| TASK.set(outer.take()));
        Ok(work())
    }
}

impl Task {
    fn pause(&mut self) {
        let turn = usize::from(std::mem::take(&mut self.has_turn));
        self.turns.change(lock(&self.turns.state), |state| state.computing -= turn);
    }

    fn resume(&mut self) -> io::Result<()> {
        let turns = &*self.turns;
        lock(&turns.state).resuming += 1;
        let waited = wait_until(&turns.state, &turns.to_resume, |it| it.computing < turns.threads);
        self.has_turn = waited.is_ok();
        let (state, outcome) = match waited {
            Ok(state) => (state, Ok(())),
            Err(error) => (lock(&turns.state), Err(error)),
        };
        turns.change(state, |state| {
            state.resuming -= 1;
            state.computing += usize::from(self.has_turn);
        });
        outcome
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.turns.change(lock(&self.turns.state), |state| {
            state.computing -= usize::from(self.has_turn);
            state.running -= 1;
            state.charged -= self.charged;
        });
    }
}

/// Says that the task of this thread may hold so many bytes until it ends.
pub fn charge(bytes: u64) {
    TASK.with_borrow_mut(|task| {
        if let Some(task) = task {
            let more = bytes.min(MAX_BYTES_IN_FLIGHT).saturating_sub(task.charged);
            task.charged += more;
            lock(&task.turns.state).charged += more;
        }
    });
}

/// Lets another worker compute during `wait`.
pub(crate) fn idle<T>(wait: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let Some(mut task) = TASK.take() else {
        return wait();
    };
    task.pause();
    let outcome = wait();
    let resumed = task.resume();
    TASK.set(Some(task));
    resumed.and(outcome)
}

/// Lets no other worker in while `work` waits.
pub(crate) fn keeping_turn<T>(work: impl FnOnce() -> T) -> T {
    let mut task = TASK.take();
    let _restore = Finally(|| TASK.set(task.take()));
    work()
}
