//! Links and permissions.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use savekeep_fs::FsStorage;
use tempfile::tempdir;

use crate::{assert_refused, load, names, save, store};

#[test]
fn a_private_save_and_its_copies_stay_private() {
    let (folder, storage) = store();
    save(&storage, b"one").unwrap();
    fs::set_permissions(
        folder.path().join("main.sav"),
        Permissions::from_mode(0o600),
    )
    .unwrap();
    save(&storage, b"two").unwrap();
    for file in ["main.sav", ".savekeep/main/1"] {
        let permissions = fs::metadata(folder.path().join(file))
            .unwrap()
            .permissions();
        assert_eq!(permissions.mode() & 0o777, 0o600, "{file}");
    }
}

#[test]
fn a_head_that_is_linked_into_a_synced_folder_stays_linked() {
    let ((folder, storage), synced) = (store(), tempdir().unwrap());
    let (link, target) = (
        folder.path().join("main.sav"),
        synced.path().join("game.sav"),
    );
    fs::write(&target, "one").unwrap();
    fs::write(synced.path().join("game.sav.savekeep-tmp"), "litter").unwrap();
    symlink(&target, &link).unwrap();
    assert_eq!(load(&storage).unwrap().unwrap(), b"one");
    save(&storage, b"two").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&target).unwrap(), b"two");
    assert_eq!(names(synced.path()), ["game.sav"]);

    fs::remove_file(&target).unwrap();
    assert_refused(load(&storage), &link, "is a link to a missing file");
    assert_refused(save(&storage, b"x"), &link, "is a link to a missing file");
}

#[test]
fn a_link_to_what_is_no_save_is_not_followed() {
    let (folder, storage) = store();
    let (link, target) = (
        folder.path().join("main.sav"),
        folder.path().join("diary.txt"),
    );
    fs::write(&target, "mine").unwrap();
    symlink(&target, &link).unwrap();
    assert_refused(
        save(&storage, b"x"),
        &link,
        "is a link, but not to a .sav file",
    );
    assert_eq!(fs::read(&target).unwrap(), b"mine");
}

#[test]
fn a_store_on_an_unplugged_drive_is_not_an_empty_store() {
    let parent = tempdir().unwrap();
    let (link, drive) = (parent.path().join("saves"), parent.path().join("drive"));
    symlink(&drive, &link).unwrap();
    let storage = FsStorage::new(&link);
    assert_refused(load(&storage), &link, "is a link to a missing folder");
    assert_refused(save(&storage, b"x"), &link, "is a link to a missing folder");
    fs::create_dir(&drive).unwrap();
    save(&storage, b"x").unwrap();
    assert_eq!(names(&drive), [".savekeep", "main.sav"]);
}
