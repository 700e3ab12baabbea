//! The server stops, hangs or is cut off.

use std::net::TcpListener;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use savekeep_core::Error;
use savekeep_postgres::{PoolLimits, PostgresPool};

use crate::relay::{Relay, Trouble};
use crate::{Gold, Schema, load, setting, slot};

fn impatient(url: &str, timeout: Duration) -> PostgresPool {
    let mut limits = PoolLimits::default();
    limits.timeout = timeout;
    PostgresPool::with_limits(url, limits).unwrap()
}

fn pg_ctl(arguments: &[&str]) {
    let mut command = Command::new(setting("SAVEKEEP_TEST_PG_CTL"));
    assert!(command.args(arguments).status().unwrap().success());
}

/// The server is set not to wait for its log, which the pool must overrule. An immediate stop then
/// loses whatever was acknowledged too early.
#[test]
#[ignore = "stops the server, so it must run alone"]
fn stopping_the_server_mid_save_loses_nothing_and_saving_resumes() {
    let pool = &Schema::with_options("%20-csynchronous_commit%3Doff").pool();
    let mut games = ["ann", "bob", "cy", "di"].map(|name| (name, slot(pool, name), 0));
    for mode in ["immediate", "fast", "immediate"] {
        let total = &AtomicU64::new(0);
        thread::scope(|scope| {
            let players = games.each_mut().map(|(_, slot, acknowledged)| {
                scope.spawn(move || {
                    while slot.save(&Gold(*acknowledged + 1)).is_ok() {
                        *acknowledged += 1;
                        total.fetch_add(1, Ordering::Relaxed);
                    }
                    slot.save(&Gold(*acknowledged + 1)).unwrap_err()
                })
            });
            while total.load(Ordering::Relaxed) < 100 {
                assert!(!players.iter().any(|player| player.is_finished()));
                thread::sleep(Duration::from_millis(1));
            }
            pg_ctl(&["stop", "--mode", mode]);
            for error in players.map(|player| player.join().unwrap()) {
                assert!(error.is_passing(), "{error}");
                assert!(
                    error.to_string().contains("PostgreSQL at 127.0.0.1:"),
                    "{error}"
                );
            }
        });
        pg_ctl(&["start"]);
        for (name, slot, acknowledged) in &mut games {
            let stored = load(pool, name).unwrap_or(0);
            assert!(
                [*acknowledged, *acknowledged + 1].contains(&stored),
                "{stored} after {acknowledged}"
            );
            *acknowledged += 2;
            slot.save(&Gold(*acknowledged)).unwrap();
        }
    }
}

#[test]
#[ignore = "needs a server"]
fn connections_that_died_while_idle_are_replaced_unnoticed() {
    let schema = Schema::new();
    let pool = PostgresPool::new(&format!("{}&application_name=doomed", schema.url)).unwrap();
    let mut slot = slot(&pool, "ann");
    slot.save(&Gold(1)).unwrap();
    let doomed = "pg_stat_activity WHERE application_name = 'doomed'";
    schema.execute(&format!(
        "SELECT pg_terminate_backend(pid, 5000) FROM {doomed}"
    ));
    assert_eq!(schema.count(doomed), 0);
    slot.save(&Gold(2)).unwrap();
}

#[test]
#[ignore = "needs a server"]
fn a_commit_that_is_cut_off_is_read_back_and_never_conflicts_with_its_own_writer() {
    let schema = Schema::new();
    let (relay, direct) = (Relay::to(&schema.url), schema.pool());
    let mut slot = slot(&PostgresPool::new(&relay.url).unwrap(), "ann");
    slot.save(&Gold(1)).unwrap();

    // An ordinary save is one message, with the state in it. The first after a load is a
    // transaction, which a later message commits.
    let mut gold = 1;
    for (word, after_load) in [("gold", false), ("COMMIT", true)] {
        let mut troubles = vec![
            &[Trouble::LoseAnswer][..],
            &[Trouble::Lose],
            &[Trouble::Delay],
        ];
        troubles.extend((!after_load).then_some(&[Trouble::Delay, Trouble::Lose][..]));
        for troubles in troubles {
            if after_load {
                slot.load().unwrap();
            }
            for &trouble in troubles {
                relay.cause(trouble, word);
                match (slot.save(&Gold(gold + 100)), trouble) {
                    (Ok(()), Trouble::LoseAnswer) => gold += 100,
                    (Err(Error::Uncertain { .. }), Trouble::Lose | Trouble::Delay) => {}
                    (outcome, _) => panic!("at {word}: {outcome:?}"),
                }
                assert_eq!(load(&direct, "ann"), Some(gold));
            }
            gold += 1;
            slot.save(&Gold(gold)).unwrap();
            assert_eq!(load(&direct, "ann"), Some(gold));
        }
    }
}

#[test]
#[ignore = "needs a server"]
fn a_server_that_has_turned_read_only_refuses_for_certain() {
    let schema = Schema::new();
    slot(&schema.pool(), "ann").save(&Gold(1)).unwrap();
    let url = format!("{}%20-cdefault_transaction_read_only%3Don", schema.url);
    let mut slot = slot(&PostgresPool::new(&url).unwrap(), "ann");
    assert_eq!(slot.load().unwrap(), Some(Gold(1)));
    let error = slot.save(&Gold(2)).unwrap_err();
    assert!(matches!(error, Error::Io { .. }), "{error}");
    assert!(error.to_string().contains("read-only"), "{error}");
}

#[test]
#[ignore = "needs a server"]
fn a_slot_that_another_transaction_holds_is_busy() {
    let schema = Schema::new();
    let mut slot = slot(&impatient(&schema.url, Duration::from_secs(3)), "ann");
    slot.save(&Gold(1)).unwrap();
    let mut admin = schema.admin();
    admin
        .batch_execute("BEGIN; SELECT FROM savekeep_pieces FOR UPDATE")
        .unwrap();
    assert!(matches!(slot.save(&Gold(2)), Err(Error::Busy { .. })));
    admin.batch_execute("ROLLBACK").unwrap();
    assert_eq!(load(&schema.pool(), "ann"), Some(1));
    slot.save(&Gold(3)).unwrap();
}

#[test]
fn a_server_that_never_answers_is_an_error_and_not_an_empty_slot() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let url = format!("postgres://me:hunter2@{address}/db?connect_timeout=60");
    let pool = impatient(&url, Duration::from_millis(50));
    assert_eq!(
        slot(&pool, "ann").load().unwrap_err().to_string(),
        format!("slot `main`: PostgreSQL at {address}: the server did not answer in time")
    );
}
