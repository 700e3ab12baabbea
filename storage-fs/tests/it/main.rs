//! The storage on the real disk.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs;
use std::path::Path;

use savekeep_core::storage::{
    Commit, Expect, HeadChange, SlotName, Stamp, Storage, StorageError, conformance,
};
use savekeep_fs::FsStorage;
use tempfile::{TempDir, tempdir};

fn main_slot() -> SlotName {
    "main".parse().unwrap()
}

/// Sets the head of `main`, with a copy as blob `1`.
fn save(storage: &FsStorage, bytes: &[u8]) -> Result<Option<Stamp>, StorageError> {
    let commit = Commit {
        put: &[("1".parse().unwrap(), bytes)],
        head: HeadChange::Set(bytes),
        ..Commit::default()
    };
    storage.commit(&main_slot(), commit)
}

fn load(storage: &FsStorage) -> Result<Option<Vec<u8>>, StorageError> {
    Ok(storage
        .read_head(&main_slot(), usize::MAX)?
        .map(|head| head.bytes))
}

fn store() -> (TempDir, FsStorage) {
    let folder = tempdir().unwrap();
    let storage = FsStorage::new(folder.path());
    (folder, storage)
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(
    outcome: Result<T, StorageError>,
    path: &Path,
    problem: &str,
) {
    let message = outcome.unwrap_err().to_string();
    assert!(
        message.starts_with(&format!("{} {problem}", path.display())),
        "{message}"
    );
}

#[test]
fn conforms_in_a_new_folder_with_spaces_and_accents() {
    let temporary = tempdir().unwrap();
    let folder = temporary.path().join("Zoë's games/セーブ 1");
    conformance::check_all(|| FsStorage::new(&folder));
}

#[test]
fn reads_and_commits_that_add_nothing_create_nothing() {
    let parent = tempdir().unwrap();
    let storage = FsStorage::new(parent.path().join("new"));
    assert_eq!(load(&storage).unwrap(), None);
    assert_eq!(storage.slots().unwrap(), []);
    let delete = Commit {
        head: HeadChange::Remove,
        ..Commit::default()
    };
    storage.commit(&main_slot(), delete).unwrap();
    let stale = Commit {
        expect: Expect::Head(Some(Stamp(1))),
        head: HeadChange::Set(b"x"),
        ..Commit::default()
    };
    storage.commit(&main_slot(), stale).unwrap_err();
    assert!(names(parent.path()).is_empty());
}

#[test]
fn a_slot_is_one_file_beside_one_subfolder_and_other_files_stay() {
    let (folder, storage) = store();
    let history = folder.path().join(".savekeep/main");
    fs::create_dir_all(&history).unwrap();
    fs::write(folder.path().join("options.ini"), "mine").unwrap();
    fs::write(folder.path().join(".savekeep/readme"), "mine").unwrap();
    fs::write(history.join("notes.tmp"), "mine").unwrap();
    fs::write(history.join("new-7.tmp"), "left by a killed writer").unwrap();
    save(&storage, &vec![7; 1 << 20]).unwrap();
    assert_eq!(
        names(folder.path()),
        [".savekeep", "main.sav", "options.ini"]
    );
    assert_eq!(names(&history), ["1", "lock", "notes.tmp"]);
    for copy in [folder.path().join("main.sav"), history.join("1")] {
        assert!(fs::read(copy).unwrap() == vec![7; 1 << 20]);
    }
    assert_eq!(storage.slots().unwrap(), [main_slot()]);
}

#[test]
fn a_file_in_the_place_of_a_folder_is_refused() {
    for (file, store) in [
        ("saves", "saves"),
        ("saves", "saves/deeper"),
        (".savekeep", ""),
    ] {
        let parent = tempdir().unwrap();
        let (path, storage) = (
            parent.path().join(file),
            FsStorage::new(parent.path().join(store)),
        );
        fs::write(&path, "mine").unwrap();
        let problem = "is a file, but saves need a folder there";
        assert_refused(storage.slots(), &path, problem);
        assert_refused(storage.blobs(&main_slot()), &path, problem);
        assert_refused(save(&storage, b"x"), &path, problem);
        if file == "saves" {
            assert_refused(load(&storage), &path, problem);
        }
        assert_eq!(names(parent.path()), [file]);
        assert_eq!(fs::read(path).unwrap(), b"mine");
    }
}

#[test]
fn a_folder_in_the_place_of_a_head_is_refused() {
    let (folder, storage) = store();
    let head = folder.path().join("main.sav");
    fs::create_dir(&head).unwrap();
    assert_refused(load(&storage), &head, "is not a plain file");
    assert_refused(save(&storage, b"x"), &head, "is not a plain file");
    assert_eq!(names(folder.path()), ["main.sav"]);
}

#[test]
fn a_save_is_a_slot_if_a_name_reaches_it_and_else_a_stray() {
    let (folder, storage) = store();
    for name in ["Main.SAV", "main (1).sav", "._main.sav"] {
        fs::write(folder.path().join(name), "copied in").unwrap();
    }
    let path = |name| folder.path().join(name).display().to_string();
    if folder.path().join("main.sav").exists() {
        assert_eq!(storage.slots().unwrap(), [main_slot()]);
        assert_eq!(storage.strays().unwrap(), [path("main (1).sav")]);
        assert_eq!(load(&storage).unwrap().unwrap(), b"copied in");
    } else {
        assert_eq!(storage.slots().unwrap(), []);
        save(&storage, b"x").unwrap();
        assert_eq!(
            storage.strays().unwrap(),
            [path("Main.SAV"), path("main (1).sav")]
        );
    }
}

#[test]
fn a_swap_that_keeps_the_size_and_the_time_changes_the_stamp() {
    let (folder, storage) = store();
    let (head, stamp) = (
        folder.path().join("main.sav"),
        save(&storage, b"ours").unwrap(),
    );
    let time = fs::metadata(&head).unwrap().modified().unwrap();
    fs::write(&head, "else").unwrap();
    fs::File::options()
        .write(true)
        .open(&head)
        .unwrap()
        .set_modified(time)
        .unwrap();
    assert_ne!(
        storage
            .read_head(&main_slot(), 0)
            .unwrap()
            .map(|head| head.stamp),
        stamp
    );
}

#[test]
fn a_head_that_the_player_made_read_only_is_not_replaced() {
    let (folder, storage) = store();
    let head = folder.path().join("main.sav");
    save(&storage, b"protected").unwrap();
    let writable = fs::metadata(&head).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(&head, read_only).unwrap();
    assert_refused(save(&storage, b"x"), &head, "is read-only");
    assert_eq!(load(&storage).unwrap().unwrap(), b"protected");
    fs::set_permissions(&head, writable).unwrap();
    save(&storage, b"x").unwrap();
}

#[test]
fn a_reader_does_not_wait_for_a_writer() {
    let (folder, storage) = store();
    save(&storage, b"saved").unwrap();
    let lock = fs::File::open(folder.path().join(".savekeep/main/lock")).unwrap();
    lock.lock().unwrap();
    assert_eq!(load(&storage).unwrap().unwrap(), b"saved");
    assert_eq!(storage.blobs(&main_slot()).unwrap().len(), 1);
}
