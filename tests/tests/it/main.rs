//! Savekeep's promises, tested through its public API on every backend and codec.

mod autosave;
mod clocks;
mod damage;
mod doctor;
mod event_faults;
mod events;
mod failed_writes;
mod menus;
mod mishaps;
mod play;
mod released;
mod replacing;
mod round_trips;
mod slot_table;
mod sync_tools;
mod updates;
mod writers;

use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// Tries the same `cases` inputs at every run.
fn runner(cases: u32) -> TestRunner {
    let config = Config {
        cases,
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

/// Asserts that one of a report's notices matches a pattern.
macro_rules! assert_told {
    ($report:expr, $notice:pat) => {{
        let notices = &$report.notices;
        assert!(
            notices.iter().any(|notice| matches!(notice, $notice)),
            "{notices:?}"
        );
    }};
}
use assert_told;

/// Asserts that a result is an error that matches a pattern.
macro_rules! assert_fails {
    ($result:expr, $error:pat) => {
        std::assert_matches!($result.map(drop), Err($error))
    };
}
use assert_fails;

#[test]
fn every_backend_conforms() {
    for backend in savekeep_tests::BACKENDS {
        let folder = tempfile::tempdir().unwrap();
        let open = || (backend.open)(folder.path());
        if open().is_some() {
            savekeep_core::storage::conformance::check_all(|| open().unwrap());
        }
    }
}
