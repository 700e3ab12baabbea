//! The only place that asks the platform for the time.

#[cfg(not(target_os = "unknown"))]
pub(crate) use std::time::Instant;
use std::time::SystemTime;

#[cfg(target_os = "unknown")]
pub(crate) use web_time::Instant;

#[cfg(not(target_os = "unknown"))]
pub(crate) fn now() -> SystemTime {
    SystemTime::now()
}

#[cfg(target_os = "unknown")]
pub(crate) fn now() -> SystemTime {
    web_time::web::SystemTimeExt::to_std(web_time::SystemTime::now())
}
