//! Waiting for the server on a thread that may belong to the game's own tokio runtime.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use tokio::runtime::{Handle, RuntimeFlavor, worker_index};

/// Runs `work`, which blocks on a runtime of its own, wherever that cannot panic or hold up the
/// caller's other tasks.
pub fn outside_runtime<T: Send>(work: impl Fn() -> T + Sync) -> T {
    let Ok(runtime) = Handle::try_current() else {
        return work();
    };
    // Only a worker has tasks to hand to another thread. A current-thread runtime passes for one
    // while it has entered a multi-thread runtime's handle, and then tokio's refusal is caught.
    if worker_index().is_some() && runtime.runtime_flavor() == RuntimeFlavor::MultiThread {
        let mut began = false;
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            tokio::task::block_in_place(|| {
                began = true;
                work()
            })
        }));
        if began {
            return outcome.unwrap_or_else(|panic| resume_unwind(panic));
        }
    }
    thread::scope(|scope| scope.spawn(&work).join()).unwrap_or_else(|panic| resume_unwind(panic))
}
