//! Waiting for other programs, never for ever.

use std::fs::TryLockError;
use std::io::{self, ErrorKind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::disk::{File, Sharing};
use crate::os::is_unsupported;

/// Repeats `attempt` for as long as it is `blocked`, until `patience` runs out.
pub fn retry<T, E>(
    patience: Duration,
    blocked: impl Fn(&E) -> bool,
    mut attempt: impl FnMut() -> Result<T, E>,
) -> Result<T, E> {
    let mut since = None;
    loop {
        let outcome = attempt();
        if !outcome.as_ref().is_err_and(&blocked) {
            return outcome;
        }
        let waited = since.get_or_insert_with(Instant::now).elapsed();
        if waited > patience {
            return outcome;
        }
        thread::sleep(waited.clamp(Duration::from_micros(50), Duration::from_millis(2)));
    }
}

/// A file's lock, held until this is dropped or the process dies.
pub struct Lock<'a> {
    file: &'a dyn File,
    _stand_in: Option<MutexGuard<'static, ()>>,
}

impl<'a> Lock<'a> {
    /// Where files cannot be locked, as on Android, `stand_in` shuts out this process's threads.
    pub fn take(
        file: &'a dyn File,
        sharing: Sharing,
        stand_in: &'static Mutex<()>,
    ) -> io::Result<Self> {
        let held = |error: &TryLockError| matches!(error, TryLockError::WouldBlock);
        let _stand_in = match retry(Duration::from_secs(10), held, || file.try_lock(sharing)) {
            Ok(()) => None,
            Err(TryLockError::WouldBlock) => return Err(ErrorKind::ResourceBusy.into()),
            Err(TryLockError::Error(error)) if is_unsupported(&error) => {
                Some(stand_in.lock().unwrap_or_else(PoisonError::into_inner))
            }
            Err(TryLockError::Error(error)) => return Err(error),
        };
        Ok(Self { file, _stand_in })
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the file.
        self.file.unlock();
    }
}
