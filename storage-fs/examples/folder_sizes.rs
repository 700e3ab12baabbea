//! Prints the room that each slot of a folder takes: `cargo run --example folder_sizes PATH`.

use savekeep_core::storage::{Storage, StorageError};

fn main() -> Result<(), StorageError> {
    let storage = savekeep_fs::FsStorage::new(std::env::args_os().nth(1).unwrap_or("saves".into()));
    for slot in storage.slots()? {
        let head = storage.read_head(&slot, 0)?.map_or(0, |head| head.size);
        let history: u64 = storage.blobs(&slot)?.iter().map(|(_, size)| size).sum();
        println!("{slot}: {head} bytes, and {history} of history");
    }
    Ok(())
}
