//! Starts requests, up to a limit on how many are in flight.

use std::cell::Cell;
use std::io;
use std::sync::{Arc, Condvar, Mutex};

use lrid_core::parallel::lock;

use super::Client;
use super::ranges::Recent;
use crate::limits::MAX_REQUESTS_IN_FLIGHT;
use crate::turns::idle;
use crate::waiting::{Pending, wait_until};

thread_local! {
    /// Whether this thread is itself counted as a request in flight.
    static IS_COUNTED: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Requests {
    pub client: Arc<dyn Client>,
    pub(super) recent: Mutex<Recent>,
    in_flight: Mutex<usize>,
    landed: Condvar,
}

/// A place among the requests in flight, until it is dropped.
struct Slot(Arc<Requests>);

impl Drop for Slot {
    fn drop(&mut self) {
        *lock(&self.0.in_flight) -= 1;
        self.0.landed.notify_one();
    }
}

impl Requests {
    pub fn new(client: Arc<dyn Client>) -> Self {
        let (recent, in_flight, landed) = Default::default();
        Self { client, recent, in_flight, landed }
    }

    /// The requests that `work` starts itself are made one after another, on its thread.
    pub fn start<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&dyn Client) -> T + Send + 'static,
    ) -> io::Result<Pending<T>> {
        if IS_COUNTED.get() {
            return Ok(Pending::Done(work(&*self.client)));
        }
        let take = || {
            *wait_until(&self.in_flight, &self.landed, |it| *it < MAX_REQUESTS_IN_FLIGHT)? += 1;
            let slot = Slot(Arc::clone(self));
            Pending::start(move || {
                IS_COUNTED.set(true);
                work(&*slot.0.client)
            })
        };
        let is_full = *lock(&self.in_flight) >= MAX_REQUESTS_IN_FLIGHT;
        if is_full { idle(take) } else { take() }
    }
}
