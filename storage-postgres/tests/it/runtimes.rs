//! Calls from inside the game's own tokio runtime.

use std::cell::Cell;
use std::panic;
use std::sync::mpsc;

use tokio::runtime::Builder;
use tokio::task::{LocalSet, spawn_blocking, spawn_local};

use crate::{Gold, Schema, load, slot};

#[test]
#[ignore = "needs a server"]
fn a_pool_can_be_made_used_and_dropped_anywhere_in_a_runtime() {
    let schema: &Schema = Box::leak(Box::new(Schema::new()));
    // Even a panic that is caught ends a game that is built with `panic = "abort"`.
    thread_local!(static PANICKED: Cell<bool> = const { Cell::new(false) });
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        PANICKED.set(true);
        report(panic);
    }));
    let add = move || {
        let mut slot = slot(&schema.pool(), "ann");
        let gold = slot.load().unwrap().map_or(0, |gold| gold.0);
        slot.save(&Gold(gold + 1)).unwrap();
        assert!(!PANICKED.get());
    };
    let local = move || async move {
        let task = async { spawn_local(async move { add() }).await.unwrap() };
        LocalSet::new().run_until(task).await;
    };
    for mut builder in [Builder::new_current_thread(), Builder::new_multi_thread()] {
        let runtime = builder.build().unwrap();
        let handle = runtime.handle().clone();
        runtime.block_on(async {
            add();
            tokio::spawn(async move { add() }).await.unwrap();
            spawn_blocking(add).await.unwrap();
            local().await;
            spawn_blocking(move || handle.block_on(local()))
                .await
                .unwrap();
        });
    }
    assert_eq!(load(&schema.pool(), "ann"), Some(10));
}

#[test]
#[ignore = "needs a server"]
fn a_current_thread_runtime_may_have_entered_another() {
    let pool = Schema::new().pool();
    let other = Builder::new_multi_thread().build().unwrap();
    let runtime = Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        let _entered = other.enter();
        slot(&pool, "ann").save(&Gold(1)).unwrap();
    });
    assert_eq!(load(&pool, "ann"), Some(1));
}

#[test]
#[ignore = "needs a server"]
fn a_save_that_waits_does_not_hold_up_the_only_worker() {
    let schema = Schema::new();
    let mut slot = slot(&schema.pool(), "ann");
    slot.save(&Gold(1)).unwrap();
    let mut admin = schema.admin();
    admin
        .batch_execute("BEGIN; SELECT FROM savekeep_pieces FOR UPDATE")
        .unwrap();

    // The save can only succeed if another task runs while it waits for the lock.
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("game-worker")
        .build()
        .unwrap();
    let (started, has_started) = mpsc::channel();
    let saving = runtime.spawn(async move {
        started.send(()).unwrap();
        slot.save(&Gold(2))
    });
    has_started.recv().unwrap();
    runtime.block_on(runtime.spawn(async {})).unwrap();
    admin.batch_execute("ROLLBACK").unwrap();
    runtime.block_on(saving).unwrap().unwrap();
}
