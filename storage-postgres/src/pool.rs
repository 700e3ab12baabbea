//! Lends connections, replaces those that died, and tries again where that is safe.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use savekeep_core::storage::StorageError;

use crate::PoolLimits;
use crate::address::Address;
use crate::blocking::outside_runtime;
use crate::connection::{Connection, Session};
use crate::error::Failure;

const SLOWEST_BYTES_A_SECOND: f64 = 2e6;

pub struct Pool {
    pub address: Address,
    limits: PoolLimits,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    idle: Vec<Connection>,
    lent: usize,
    /// Loans pass straight to whoever has waited longest, so that a busy thread starves nobody.
    waiting: VecDeque<Sender<Option<Connection>>>,
}

/// The right to hold one connection.
struct Loan<'a> {
    pool: &'a Pool,
    connection: Option<Connection>,
}

impl Pool {
    pub fn new(mut address: Address, mut limits: PoolLimits) -> Self {
        limits.connections = limits.connections.max(1);
        limits.timeout = limits.timeout.min(Duration::from_secs(24 * 60 * 60));
        if address.config.get_connect_timeout().is_none() {
            // Leaves time for the next host in the URL.
            address.config.connect_timeout(limits.timeout / 3);
        }
        Self {
            address,
            limits,
            state: Mutex::default(),
        }
    }

    /// When to give up on work that starts now and moves this many bytes.
    pub fn deadline(&self, bytes: usize) -> Instant {
        let transfer = Duration::from_secs_f64(bytes as f64 / SLOWEST_BYTES_A_SECOND);
        Instant::now() + self.limits.timeout + transfer
    }

    /// Runs `work`, more than once if an attempt certainly changed nothing.
    pub fn run<T: Send>(
        &self,
        deadline: Instant,
        work: &(impl AsyncFn(&mut Session) -> Result<T, Failure> + Sync),
    ) -> Result<T, Failure> {
        outside_runtime(|| {
            let mut loan = self.borrow(deadline)?;
            let mut longest_pause = Duration::from_millis(1);
            loop {
                let was_open = loan.connection.is_some();
                match loan.attempt(deadline, work) {
                    Err(failure) if was_open && failure.is_stale() => {}
                    Err(Failure::Contended) if Instant::now() + longest_pause < deadline => {
                        thread::sleep(longest_pause.mul_f64(rand::random()));
                        longest_pause = (longest_pause * 2).min(Duration::from_millis(100));
                    }
                    outcome => return outcome,
                }
            }
        })
    }

    fn borrow(&self, deadline: Instant) -> Result<Loan<'_>, Failure> {
        let loan = |connection| Loan {
            pool: self,
            connection,
        };
        let mut state = self.state();
        if state.lent < self.limits.connections {
            state.lent += 1;
            return Ok(loan(state.idle.pop()));
        }
        let (sender, turn) = mpsc::channel();
        state.waiting.push_back(sender);
        drop(state);
        let patience = deadline.saturating_duration_since(Instant::now());
        let connection = turn.recv_timeout(patience).or_else(|_| {
            // Under the lock, no loan can arrive between the last look and leaving the queue.
            let _state = self.state();
            let last_look = turn.try_recv();
            drop(turn);
            last_look
        });
        connection.map(loan).or(Err(StorageError::Busy.into()))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Loan<'_> {
    fn attempt<T>(
        &mut self,
        deadline: Instant,
        work: &impl AsyncFn(&mut Session) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let pool = self.pool;
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(&pool.address, pool.limits.timeout / 2, deadline)?,
        };
        let outcome = connection.run(deadline, work);
        match &outcome {
            // The idle ones lead to the same server. Each could cost another caller a timeout.
            Err(failure) if !failure.spares_connection() => pool.state().idle.clear(),
            _ => self.connection = Some(connection),
        }
        outcome
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state();
        let mut connection = self.connection.take();
        while let Some(next) = state.waiting.pop_front() {
            match next.send(connection) {
                Ok(()) => return,
                Err(unwanted) => connection = unwanted.0,
            }
        }
        state.idle.extend(connection);
        state.lent -= 1;
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("address", &self.address)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
