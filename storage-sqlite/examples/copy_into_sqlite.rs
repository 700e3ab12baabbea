//! Copies a folder of saves, with all history, into a database whose slots are still empty:
//! `cargo run --example copy_into_sqlite FOLDER DATABASE`.

use std::error::Error;

use savekeep_core::storage::{Commit, Expect, HeadChange, Storage};
use savekeep_fs::FsStorage;
use savekeep_sqlite::SqliteStorage;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [folder, database] = &paths[..] else {
        return Err("give a folder and a database".into());
    };
    let (from, to) = (FsStorage::new(folder), SqliteStorage::new(database));
    let empty = Commit {
        expect: Expect::Head(None),
        ..Commit::default()
    };
    for slot in from.slots()? {
        for (name, _) in from.blobs(&slot)? {
            if let Some(bytes) = from.read_blob(&slot, &name, usize::MAX)? {
                to.commit(
                    &slot,
                    Commit {
                        put: &[(name, &bytes)],
                        ..empty
                    },
                )?;
            }
        }
        if let Some(head) = from.read_head(&slot, usize::MAX)? {
            to.commit(
                &slot,
                Commit {
                    head: HeadChange::Set(&head.bytes),
                    ..empty
                },
            )?;
        }
        println!("copied {slot}");
    }
    Ok(())
}
