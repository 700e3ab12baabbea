//! The server on loopback, as its clients see it.

mod guards;
mod harness;
mod play;
mod saving;
