//! Savekeep's slots, history and recovery, on any storage.

pub mod storage;
