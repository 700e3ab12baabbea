//! Waiting for the server on a thread that may belong to the game's own tokio runtime.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use tokio::runtime::{Handle, RuntimeFlavor};

/// Runs `work`, which blocks on a runtime of its own, wherever that cannot panic or hold up the
/// caller's other tasks.
pub fn outside_runtime<T: Send>(work: impl Fn() -> T + Sync) -> T {
    let Ok(runtime) = Handle::try_current() else {
        return work();
    };
    // A worker can hand its tasks to another thread. Inside a `LocalSet` asking for that panics,
    // and tokio has no way to tell: so only its own threads ask, and a refusal is caught.
    let is_tokios = (thread::current().name()).is_some_and(|name| name.starts_with("tokio-"));
    if is_tokios && runtime.runtime_flavor() == RuntimeFlavor::MultiThread {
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
