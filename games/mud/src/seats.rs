//! One connection at a time speaks for a player, so a player's events never race each other.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Mutex;

use tokio::sync::watch;

use crate::hub::lock;
use crate::protocol::PlayerId;

/// The seats that are taken, each with the means to ask for it.
#[derive(Default)]
pub struct Seats(Mutex<HashMap<PlayerId, watch::Sender<bool>>>);

/// The right to record events for a player, until it is dropped.
pub struct Seat<'a> {
    pub id: PlayerId,
    seats: &'a Seats,
    wanted: watch::Receiver<bool>,
}

impl Seats {
    /// Takes the seat if it is free.
    pub fn try_take(&self, id: PlayerId) -> Option<Seat<'_>> {
        let mut taken = lock(&self.0);
        let Entry::Vacant(free) = taken.entry(id) else {
            return None;
        };
        let (ask, wanted) = watch::channel(false);
        free.insert(ask);
        Some(Seat {
            id,
            seats: self,
            wanted,
        })
    }

    /// Asks whoever has the seat to leave, and waits. The newer connection wins, because the
    /// older is often one that died unnoticed.
    pub async fn take(&self, id: PlayerId) -> Seat<'_> {
        loop {
            if let Some(seat) = self.try_take(id) {
                return seat;
            }
            let holder = lock(&self.0).get(&id).cloned();
            if let Some(holder) = holder {
                holder.send_replace(true);
                holder.closed().await;
            }
        }
    }

    /// Whose seats are taken.
    pub fn ids(&self) -> Vec<PlayerId> {
        lock(&self.0).keys().copied().collect()
    }
}

impl Seat<'_> {
    /// Ends when another connection asks for the seat.
    pub async fn wanted(&self) {
        _ = self.wanted.clone().wait_for(|wanted| *wanted).await;
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        lock(&self.seats.0).remove(&self.id);
    }
}
