//! The only place that asks the platform for the time.

pub(crate) use std::time::Instant;
use std::time::SystemTime;

pub(crate) fn now() -> SystemTime {
    SystemTime::now()
}
