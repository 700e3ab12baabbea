//! The storage on a real file.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use savekeep_core::storage::{Commit, HeadChange, SlotName, Storage, StorageError, conformance};
use savekeep_sqlite::SqliteStorage;
use tempfile::{TempDir, tempdir};

fn main_slot() -> SlotName {
    "main".parse().unwrap()
}

fn change(storage: &SqliteStorage, head: HeadChange<'_>) -> Result<(), StorageError> {
    storage
        .commit(
            &main_slot(),
            Commit {
                head,
                ..Commit::default()
            },
        )
        .map(drop)
}

fn save(storage: &SqliteStorage, bytes: &[u8]) -> Result<(), StorageError> {
    change(storage, HeadChange::Set(bytes))
}

fn load(storage: &SqliteStorage) -> Result<Option<Vec<u8>>, StorageError> {
    Ok(storage
        .read_head(&main_slot(), usize::MAX)?
        .map(|head| head.bytes))
}

fn place() -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("saves.db");
    (folder, path)
}

/// Every file but `-shm`, which is an index that SQLite rebuilds at each start.
fn files(folder: &Path) -> BTreeMap<OsString, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let kept = entries.filter(|entry| entry.file_name() != "saves.db-shm");
    kept.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap()))
        .collect()
}

/// Reading and writing both fail with `problem`, and no file changes.
#[track_caller]
fn assert_refused(path: &Path, problem: &str) {
    let before = files(path.parent().unwrap());
    let storage = SqliteStorage::new(path);
    let message = format!("{} {problem}; it was left as it is", path.display());
    assert_eq!(load(&storage).unwrap_err().to_string(), message);
    assert_eq!(save(&storage, b"x").unwrap_err().to_string(), message);
    drop(storage);
    assert!(files(path.parent().unwrap()) == before, "a file changed");
}

#[test]
fn conforms_in_a_new_folder_with_spaces_and_accents() {
    let temporary = tempdir().unwrap();
    let path = temporary.path().join("Zoë's games/セーブ 1.db");
    conformance::check_all(|| SqliteStorage::new(&path));
}

#[test]
fn racing_writers_create_one_database() {
    for _ in 0..10 {
        let (_folder, path) = place();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| save(&SqliteStorage::new(&path), b"x").unwrap());
                scope.spawn(|| load(&SqliteStorage::new(&path)).unwrap());
            }
        });
    }
}

#[test]
fn reading_creates_and_changes_nothing() {
    let (folder, path) = place();
    assert_eq!(load(&SqliteStorage::new(&path)).unwrap(), None);
    change(&SqliteStorage::new(&path), HeadChange::Remove).unwrap();
    assert!(files(folder.path()).is_empty());

    save(&SqliteStorage::new(&path), b"saved").unwrap();
    let before = files(folder.path());
    assert_eq!(before.keys().collect::<Vec<_>>(), ["saves.db"]);
    assert_eq!(load(&SqliteStorage::new(&path)).unwrap().unwrap(), b"saved");
    assert!(files(folder.path()) == before);
}

#[test]
fn an_empty_file_is_a_new_database() {
    let (_folder, path) = place();
    fs::write(&path, "").unwrap();
    let storage = SqliteStorage::new(&path);
    assert_eq!(load(&storage).unwrap(), None);
    save(&storage, b"saved").unwrap();
    assert_eq!(load(&storage).unwrap().unwrap(), b"saved");
}

#[test]
fn a_file_that_is_no_database_is_refused() {
    for text in ["x", "a few words", &"many words ".repeat(1000)] {
        let (_folder, path) = place();
        fs::write(&path, text).unwrap();
        assert_refused(&path, "is damaged, or is not an SQLite database");
    }
    let folder = tempdir().unwrap();
    let message = load(&SqliteStorage::new(folder.path()))
        .unwrap_err()
        .to_string();
    assert!(message.contains("is not a database file"), "{message}");
}

#[test]
fn another_programs_database_is_refused_and_its_log_is_not_played() {
    for mode in ["DELETE", "WAL"] {
        let ((folder, path), (crashed, copy)) = (place(), place());
        let theirs = Connection::open(&path).unwrap();
        theirs
            .execute_batch(&format!(
                "PRAGMA journal_mode = {mode}; CREATE TABLE pieces (theirs)"
            ))
            .unwrap();
        for (name, bytes) in files(folder.path()) {
            fs::write(crashed.path().join(name), bytes).unwrap();
        }
        drop(theirs);
        assert_refused(&path, "is another program's database");
        assert_refused(&copy, "is another program's database");
    }
}

#[test]
fn a_newer_layout_is_refused() {
    let (_folder, path) = place();
    save(&SqliteStorage::new(&path), b"saved").unwrap();
    Connection::open(&path)
        .unwrap()
        .pragma_update(None, "user_version", 2)
        .unwrap();
    assert_refused(&path, "was made by a newer version of Savekeep");
}

#[test]
fn a_damaged_database_is_never_written_to() {
    const PAGE: usize = 4096;
    let (_folder, path) = place();
    save(&SqliteStorage::new(&path), &[7; 20_000]).unwrap();
    let good = fs::read(&path).unwrap();
    for pages in 1..good.len() / PAGE {
        fs::write(&path, &good[..pages * PAGE]).unwrap();
        assert_refused(&path, "is a damaged database");
    }
    // The schema, the table and its index. Other pages hold only the bytes of saves, which have
    // checksums of their own.
    for page in 0..3 {
        let mut bytes = good.clone();
        bytes[page * PAGE..][..PAGE].fill(0);
        fs::write(&path, bytes).unwrap();
        match page {
            0 => assert_refused(&path, "is damaged, or is not an SQLite database"),
            _ => assert_refused(&path, "is a damaged database"),
        }
    }
}

#[test]
fn a_missing_piece_is_an_error_and_not_a_shorter_save() {
    let (_folder, path) = place();
    save(&SqliteStorage::new(&path), &[7; 100_000]).unwrap();
    let removed = Connection::open(&path)
        .unwrap()
        .execute("DELETE FROM pieces WHERE start = 4096", []);
    assert_eq!(removed.unwrap(), 1);
    let storage = SqliteStorage::new(&path);
    assert!(load(&storage).unwrap_err().to_string().contains("damaged"));
    let header = storage.read_head(&main_slot(), 4096).unwrap().unwrap();
    assert_eq!(
        header.bytes, [7; 4096],
        "a header is read from the first piece alone"
    );
}

#[cfg(unix)]
#[test]
fn saves_follow_the_name_when_the_open_file_is_deleted_or_replaced() {
    let ((_folder, path), (_elsewhere, other)) = (place(), place());
    let storage = SqliteStorage::new(&path);
    save(&storage, b"first").unwrap();
    fs::remove_file(&path).unwrap();
    save(&storage, b"second").unwrap();
    assert_eq!(
        load(&SqliteStorage::new(&path)).unwrap().unwrap(),
        b"second"
    );

    save(&SqliteStorage::new(&other), b"from elsewhere").unwrap();
    fs::rename(&other, &path).unwrap();
    assert_eq!(load(&storage).unwrap().unwrap(), b"from elsewhere");
}
