use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::task::{Poll, Waker};
use std::thread::{self, JoinHandle};
use std::{fmt, future, mem};

use crate::background::{HAS_THREADS, catching, keep_unless_deleted, lock, panicked};
use crate::format::EncodedEvent;
use crate::storage::SlotName;
use crate::{Error, Replay, Slot};

/// A state that changes only by durable events. Share it between threads or tasks: events that
/// arrive during one write all share the next.
///
/// ```
/// use savekeep::{EventLog, Replay, Save};
///
/// #[derive(Default, serde::Serialize, serde::Deserialize)]
/// struct Purse { gold: u64 }
/// impl Save for Purse {}
/// impl Replay for Purse {
///     type Event = u64;
///     fn apply(&mut self, found: u64) { self.gold += found }
/// }
///
/// # let saves = savekeep::open_with(savekeep::storage::MemoryStorage::default());
/// let mut slot = saves.event_slot::<Purse>("purse")?;
/// let purse = slot.load()?.unwrap_or_default();
/// let log = EventLog::new(slot, purse);
/// log.record(5)?;
/// assert_eq!(log.read(|purse| purse.gold), 5);
/// log.close()?;
/// # Ok::<(), savekeep::Error>(())
/// ```
pub struct EventLog<T: Replay> {
    shared: Arc<Shared<T>>,
    worker: Option<JoinHandle<()>>,
}

struct Shared<T: Replay> {
    name: SlotName,
    /// Held from the start of a write until its events are applied.
    slot: Mutex<Slot<T>>,
    /// Poisoned if `apply` panics here though it did not in the trial. It is then never written again.
    state: RwLock<T>,
    queue: Mutex<Queue<T::Event>>,
    worker_needed: Condvar,
    /// While a conflict lasts the state does not change, so one copy is enough.
    conflict_kept: AtomicBool,
}

/// The events that will make up the next write.
struct Queue<E> {
    events: Vec<E>,
    encoded: Vec<EncodedEvent>,
    batch: Arc<Batch>,
    writer: Option<Writer>,
    closing: bool,
}

/// A lone caller writes for itself, which saves two thread switches.
#[derive(PartialEq)]
enum Writer {
    Caller,
    Worker,
}

/// The result of one write, for everyone who has an event in it.
#[derive(Default)]
struct Batch {
    result: OnceLock<Result<(), Error>>,
    tasks: Mutex<Vec<Waker>>,
}

impl<T: Replay + Send + Sync> EventLog<T>
where
    T::Event: Send,
{
    /// Takes over a slot from `event_slot`, and the state that it loaded or should start with.
    pub fn new(slot: Slot<T>, state: T) -> Self {
        let shared = Arc::new(Shared {
            name: slot.name().clone(),
            slot: Mutex::new(slot),
            state: RwLock::new(state),
            queue: Mutex::new(Queue {
                events: Vec::new(),
                encoded: Vec::new(),
                batch: Arc::default(),
                writer: None,
                closing: false,
            }),
            worker_needed: Condvar::new(),
            conflict_kept: AtomicBool::new(false),
        });
        let worker = HAS_THREADS.then(|| {
            let shared = shared.clone();
            thread::spawn(move || shared.work())
        });
        Self { shared, worker }
    }
}

impl<T: Replay> EventLog<T> {
    /// Makes `event` durable, then applies it. After an error it was not applied, and recording it
    /// again counts it once.
    ///
    /// The event is tried on a copy of the state first. If `apply` panics there or leaves the copy
    /// invalid, the event fails, and so do those that share its write.
    pub fn record(&self, event: T::Event) -> Result<(), Error> {
        let mut queue = self.shared.enqueue(event)?;
        let batch = queue.batch.clone();
        if queue.writer.is_none() {
            queue.writer = Some(Writer::Caller);
            queue = self.shared.write(queue);
            self.shared.hand_over(&mut queue);
        }
        drop(queue);
        batch.result.wait().clone()
    }

    /// Like [`EventLog::record`], without blocking, on any runtime. The event takes its place in
    /// the log at this call, and is recorded even if the future is dropped. In a browser, whose
    /// storage answers at once, it is written during this call.
    pub fn record_async(
        &self,
        event: T::Event,
    ) -> impl Future<Output = Result<(), Error>> + Send + use<T> {
        let batch = self.shared.enqueue(event).map(|mut queue| {
            let batch = queue.batch.clone();
            if !HAS_THREADS {
                drop(self.shared.write(queue));
            } else if queue.writer.is_none() {
                self.shared.hand_over(&mut queue);
            }
            batch
        });
        future::poll_fn(move |context| {
            let batch = batch.as_ref().map_err(Error::clone)?;
            let mut tasks = lock(&batch.tasks);
            let Some(result) = batch.result.get() else {
                tasks.push(context.waker().clone());
                return Poll::Pending;
            };
            Poll::Ready(result.clone())
        })
    }

    /// Looks at the state after every durable event. Events wait meanwhile, so `look` must not
    /// wait for one.
    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        let state = self.shared.state.read();
        look(&state.unwrap_or_else(PoisonError::into_inner))
    }

    /// Finishes the queued events and writes a snapshot, so that menus and tools see the current
    /// state. Dropping the log does the same, but can only log a failure.
    pub fn close(mut self) -> Result<(), Error> {
        self.finish()
    }

    fn finish(&mut self) -> Result<(), Error> {
        if mem::replace(&mut lock(&self.shared.queue).closing, true) {
            return Ok(());
        }
        self.shared.worker_needed.notify_one();
        if let Some(worker) = self.worker.take() {
            let _ = worker.join();
        }
        let mut slot = lock(&self.shared.slot);
        catching(&mut slot, |slot| self.shared.with_state(slot, Slot::save))
    }
}

impl<T: Replay> Shared<T> {
    /// Encodes on the caller's thread, so that a bad event fails alone.
    fn enqueue(&self, event: T::Event) -> Result<MutexGuard<'_, Queue<T::Event>>, Error> {
        let encoded =
            EncodedEvent::new::<T>(&event).map_err(|error| Error::in_slot(&self.name, error))?;
        let mut queue = lock(&self.queue);
        queue.events.push(event);
        queue.encoded.push(encoded);
        Ok(queue)
    }

    /// Leaves whatever is queued to the worker.
    fn hand_over(&self, queue: &mut Queue<T::Event>) {
        queue.writer = (!queue.events.is_empty()).then_some(Writer::Worker);
        if queue.writer.is_some() {
            self.worker_needed.notify_one();
        }
    }

    fn work(&self) {
        let mut queue = lock(&self.queue);
        loop {
            if queue.writer == Some(Writer::Worker) {
                queue = self.write(queue);
                if queue.events.is_empty() {
                    queue.writer = None;
                }
            } else if queue.closing {
                return;
            } else {
                let woken = self.worker_needed.wait(queue);
                queue = woken.unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    /// Writes and applies the queued events, with the queue open to others meanwhile.
    fn write<'a>(
        &'a self,
        mut queue: MutexGuard<'a, Queue<T::Event>>,
    ) -> MutexGuard<'a, Queue<T::Event>> {
        let events = mem::take(&mut queue.events);
        let encoded = mem::take(&mut queue.encoded);
        let batch = mem::take(&mut queue.batch);
        drop(queue);

        let result = catching(&mut lock(&self.slot), |slot| {
            self.with_state(slot, |slot, state| slot.append(state, &encoded))?;
            let mut state = self.state.write().map_err(|_| panicked(&self.name))?;
            events.into_iter().for_each(|event| state.apply(event));
            Ok(())
        });
        let _ = batch.result.set(result);
        mem::take(&mut *lock(&batch.tasks))
            .into_iter()
            .for_each(Waker::wake);
        lock(&self.queue)
    }

    /// Runs a write. If it meets a conflict, the other writer may have displaced durable events,
    /// so the state that has them becomes a kept copy.
    fn with_state(
        &self,
        slot: &mut Slot<T>,
        write: impl FnOnce(&mut Slot<T>, &T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let state = self.state.read().map_err(|_| panicked(&self.name))?;
        let result = write(slot, &state);
        match result {
            Ok(()) => self.conflict_kept.store(false, Ordering::Relaxed),
            Err(Error::Conflict { .. }) if !self.conflict_kept.load(Ordering::Relaxed) => {
                let kept = keep_unless_deleted(slot, &state)?.is_some();
                self.conflict_kept.store(kept, Ordering::Relaxed);
            }
            Err(_) => {}
        }
        result
    }
}

impl<T: Replay> Drop for EventLog<T> {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            log::error!("{error}");
        }
    }
}

impl<T: Replay> fmt::Debug for EventLog<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EventLog").field(&self.shared.name).finish()
    }
}
