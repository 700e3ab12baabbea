use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use crate::background::{HAS_THREADS, catching, keep_unless_deleted, lock};
#[cfg(target_os = "unknown")]
use crate::browser;
use crate::clock::Instant;
use crate::{EntryId, Error, Save, Saves, Slot};

const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(10);

/// Saves on another thread, so that the game never waits for encoding or the disk.
///
/// In a browser it saves from a timer instead, and at once when the page is hidden.
///
/// Dropping it writes what is pending, but can only log a failure: call [`Autosave::flush`] first
/// to see one.
///
/// ```
/// # #[derive(Clone, Default, serde::Serialize, serde::Deserialize)] struct World { day: u32 }
/// # impl savekeep::Save for World {}
/// # let saves = savekeep::open_with(savekeep::storage::MemoryStorage::default());
/// let mut slot = saves.slot::<World>("main")?;
/// let mut world = slot.load()?.unwrap_or_default();
/// let autosave = savekeep::Autosave::new(slot, std::time::Duration::from_secs(30));
/// for _frame in 0..3 {
///     world.day += 1;
///     autosave.save(world.clone());
/// }
/// autosave.flush()?;
/// # Ok::<(), savekeep::Error>(())
/// ```
pub struct Autosave<T: Save> {
    shared: Arc<Shared<T>>,
    saves: Saves,
    worker: Option<JoinHandle<()>>,
}

/// How an [`Autosave`] is doing, for a "Saving…" icon.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum AutosaveStatus {
    /// The newest state is durable.
    Saved,
    /// A state is waiting for its turn, or is being written.
    Saving,
    /// The last write failed. If [`Error::is_passing`], it will be tried again.
    Failed(Error),
    /// Another writer has taken the slot. This game's newest state is in the slot's history.
    Conflict {
        /// The kept copy that holds it. Each further save replaces it.
        kept_as: EntryId,
    },
}

struct Shared<T> {
    /// Held for the length of a write, so that states reach the slot in order.
    slot: Mutex<Slot<T>>,
    /// Never held across a write.
    mailbox: Mutex<Mailbox<T>>,
    changed: Condvar,
    interval: Duration,
}

struct Mailbox<T> {
    pending: Option<(T, SystemTime)>,
    /// A state that a newer one replaced. Freeing a large one takes long, so the worker does it.
    stale: Option<T>,
    writing: bool,
    /// How the last write ended.
    outcome: AutosaveStatus,
    /// When the last write ended, and how long to wait from then.
    pause: (Instant, Duration),
    closing: bool,
}

impl<T: Save + Send> Autosave<T> {
    /// Takes over `slot`, which must be loaded or empty, and leaves `interval` between writes.
    pub fn new(slot: Slot<T>, interval: Duration) -> Self {
        let saves = slot.saves().clone();
        let shared = Arc::new(Shared {
            slot: Mutex::new(slot),
            mailbox: Mutex::new(Mailbox {
                pending: None,
                stale: None,
                writing: false,
                outcome: AutosaveStatus::Saved,
                pause: (Instant::now(), Duration::ZERO),
                closing: false,
            }),
            changed: Condvar::new(),
            interval,
        });
        #[cfg(target_os = "unknown")]
        browser::adopt(&shared);
        let worker = HAS_THREADS.then(|| {
            let shared = shared.clone();
            thread::spawn(move || shared.work())
        });
        Self {
            shared,
            saves,
            worker,
        }
    }
}

impl<T: Save> Autosave<T> {
    /// Hands over a state and returns at once. It replaces any that is still waiting.
    pub fn save(&self, state: T) {
        let now = self.saves.options().now;
        let mut mailbox = lock(&self.shared.mailbox);
        let replaced = mailbox.pending.replace((state, now));
        let _freed_here = replaced.and_then(|(replaced, _)| mailbox.stale.replace(replaced));
        drop(mailbox);
        self.shared.wake();
        #[cfg(target_os = "unknown")]
        if browser::is_hidden() {
            browser::Chore::write(&*self.shared);
        }
    }

    /// Saves `state` and waits for the result: the manual save of a game that also autosaves.
    pub fn save_now(&self, state: T) -> Result<(), Error> {
        self.save(state);
        self.flush()
    }

    /// Writes what is pending without waiting for the interval. `Ok` means that the newest state
    /// handed over is durable. After a conflict, [`Autosave::status`] says whether it was kept.
    pub fn flush(&self) -> Result<(), Error> {
        let mut slot = lock(&self.shared.slot);
        match self.shared.write_pending(&mut slot) {
            AutosaveStatus::Failed(error) => Err(error),
            AutosaveStatus::Conflict { .. } => Err(Error::Conflict {
                slot: slot.name().clone(),
            }),
            _ => Ok(()),
        }
    }

    /// Never waits. A failure stays here until a later write succeeds.
    pub fn status(&self) -> AutosaveStatus {
        let mailbox = lock(&self.shared.mailbox);
        let busy = mailbox.writing || mailbox.pending.is_some();
        match &mailbox.outcome {
            AutosaveStatus::Saved if busy => AutosaveStatus::Saving,
            outcome => outcome.clone(),
        }
    }

    /// Keeps `state` under a name, as [`Slot::checkpoint`] does, and waits for the result.
    pub fn checkpoint(&self, name: &str, state: &T) -> Result<EntryId, Error> {
        lock(&self.shared.slot).checkpoint(name, state)
    }

    /// Starts over from `state`, as [`Slot::overwrite`] does, and waits for the result. What is
    /// pending is written first, so that the copy of the old game is its latest.
    pub fn overwrite(&self, state: &T) -> Result<(), Error> {
        self.shared.write_pending(&mut lock(&self.shared.slot));
        self.supersede(|slot| slot.overwrite(state))
    }

    /// Drops what is pending and deletes the slot. A later [`Autosave::save`] starts it afresh.
    pub fn delete(&self) -> Result<(), Error> {
        self.supersede(Slot::delete)
    }

    /// Runs a write that makes the pending state and any earlier failure moot, if it succeeds.
    fn supersede(
        &self,
        write: impl FnOnce(&mut Slot<T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut slot = lock(&self.shared.slot);
        let pending = lock(&self.shared.mailbox).pending.take();
        let written = write(&mut slot);
        let mut mailbox = lock(&self.shared.mailbox);
        if written.is_ok() {
            mailbox.outcome = AutosaveStatus::Saved;
        } else if mailbox.pending.is_none() {
            mailbox.pending = pending;
            self.shared.wake();
        }
        written
    }
}

impl<T: Save> Shared<T> {
    fn wake(&self) {
        self.changed.notify_one();
        #[cfg(target_os = "unknown")]
        browser::wake();
    }

    fn work(&self) {
        let mut mailbox = lock(&self.mailbox);
        while !mailbox.closing {
            let wait = mailbox.due_in();
            let is_due = wait == Some(Duration::ZERO);
            if is_due || mailbox.stale.is_some() {
                let stale = mailbox.stale.take();
                drop(mailbox);
                drop(stale);
                if is_due {
                    self.write_pending(&mut lock(&self.slot));
                }
                mailbox = lock(&self.mailbox);
            } else {
                let woken = self
                    .changed
                    .wait_timeout(mailbox, wait.unwrap_or(Duration::MAX));
                mailbox = woken.unwrap_or_else(PoisonError::into_inner).0;
            }
        }
    }

    /// Writes the pending state, if there is one, and gives the outcome of the last write.
    fn write_pending(&self, slot: &mut Slot<T>) -> AutosaveStatus {
        let mut mailbox = lock(&self.mailbox);
        let Some((state, time)) = mailbox.pending.take() else {
            return mailbox.outcome.clone();
        };
        mailbox.writing = true;
        drop(mailbox);

        let outcome = catching(slot, |slot| match slot.save_as_of(&state, time) {
            Err(conflict @ Error::Conflict { .. }) => Ok(AutosaveStatus::Conflict {
                kept_as: keep_unless_deleted(slot, &state)?.ok_or(conflict)?,
            }),
            saved => saved.map(|()| AutosaveStatus::Saved),
        });

        let mut mailbox = lock(&self.mailbox);
        let mut pause = self.interval;
        if outcome.as_ref().is_err_and(Error::is_passing) {
            pause = match mailbox.outcome {
                AutosaveStatus::Failed(_) => mailbox.pause.1.saturating_mul(2),
                _ => Duration::ZERO,
            }
            .clamp(FIRST_RETRY, SLOWEST_RETRY);
            if mailbox.pending.is_none() {
                mailbox.pending = Some((state, time));
            }
            self.wake();
        }
        mailbox.writing = false;
        mailbox.pause = (Instant::now(), pause);
        mailbox.outcome = outcome.unwrap_or_else(AutosaveStatus::Failed);
        mailbox.outcome.clone()
    }
}

#[cfg(target_os = "unknown")]
impl<T: Save> browser::Chore for Shared<T> {
    fn due_in(&self) -> Option<Duration> {
        lock(&self.mailbox).due_in()
    }

    fn write(&self) {
        lock(&self.mailbox).stale = None;
        self.write_pending(&mut lock(&self.slot));
    }
}

impl<T> Mailbox<T> {
    /// How long until the pending state should be written.
    fn due_in(&self) -> Option<Duration> {
        let (since, pause) = self.pause;
        let left = pause.saturating_sub(since.elapsed());
        self.pending.is_some().then_some(left)
    }
}

impl<T: Save> Drop for Autosave<T> {
    fn drop(&mut self) {
        lock(&self.shared.mailbox).closing = true;
        self.shared.changed.notify_one();
        if let Some(worker) = self.worker.take() {
            let _ = worker.join();
        }
        if let Err(error) = self.flush() {
            log::error!("{error}");
        }
    }
}

impl<T: Save> fmt::Debug for Autosave<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Autosave").field(&self.status()).finish()
    }
}
