//! What the tests share: the matrix of backends and codecs, and a state to save.

mod matrix;
mod store;

use savekeep::{Replay, Save};
use serde::{Deserialize, Serialize};

pub use matrix::{BACKENDS, Backend, CODECS, Pair, each_pair};
pub use store::{Contents, TestStore};

/// A state whose parts must agree, so that a mix of two saves is no valid state.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counter {
    /// How many times one was added.
    pub count: u64,
    spelled: String,
}

impl Counter {
    /// The one right state for `count`.
    pub fn at(count: u64) -> Self {
        let spelled = format!("counted to {count}");
        Self { count, spelled }
    }

    /// The count, once it is sure that the state is not torn.
    #[track_caller]
    pub fn checked(&self) -> u64 {
        assert_eq!(*self, Self::at(self.count));
        self.count
    }
}

impl Save for Counter {
    const KIND: Option<&'static str> = Some("counter");
}

impl Replay for Counter {
    /// How much was added.
    type Event = u64;

    fn apply(&mut self, added: u64) {
        *self = Self::at(self.checked() + added);
    }
}

/// Makes every snippet in the manual a doctest.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/slots.md")]
    struct Slots;
    #[doc = include_str!("../../docs/migrations.md")]
    struct Migrations;
    #[doc = include_str!("../../docs/autosave-and-events.md")]
    struct AutosaveAndEvents;
    #[doc = include_str!("../../docs/durability.md")]
    struct Durability;
    #[doc = include_str!("../../docs/postgres.md")]
    struct Postgres;
}
