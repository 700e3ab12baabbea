//! Files that a virus scanner holds open.

use std::assert_matches;
use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::thread;
use std::time::Duration;

use savekeep_core::storage::StorageError;

use crate::{load, names, save, store};

const SHARE_NOTHING: u32 = 0;
/// Lets others open the file, but not replace it.
const SHARE_READING: u32 = 1;

fn scan(folder: &Path, sharing: u32) -> File {
    let head = folder.join("main.sav");
    File::options()
        .read(true)
        .share_mode(sharing)
        .open(head)
        .unwrap()
}

#[test]
fn a_short_scan_is_waited_out() {
    let (folder, storage) = store();
    save(&storage, &[9]).unwrap();
    for sharing in [SHARE_NOTHING, SHARE_READING] {
        let scanner = scan(folder.path(), sharing);
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(100));
            drop(scanner);
        });
        save(&storage, &[sharing as u8]).unwrap();
        assert_eq!(load(&storage).unwrap().unwrap(), [sharing as u8]);
    }
}

#[test]
fn a_file_that_stays_held_is_an_error_and_never_an_empty_slot() {
    let (folder, storage) = store();
    save(&storage, b"old").unwrap();
    let scanner = scan(folder.path(), SHARE_NOTHING);
    assert_matches!(load(&storage), Err(StorageError::Busy));
    drop(scanner);

    let _scanner = scan(folder.path(), SHARE_READING);
    let outcome = save(&storage, b"new");
    assert_matches!(outcome, Err(StorageError::Busy | StorageError::Io(_)));
    assert_eq!(load(&storage).unwrap().unwrap(), b"old");
    assert_eq!(names(&folder.path().join(".savekeep/main")), ["1", "lock"]);
}
