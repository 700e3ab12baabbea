//! The storage on the real disk.

use savekeep_core::storage::conformance;
use savekeep_fs::FsStorage;

#[test]
fn conforms_in_a_new_folder_with_spaces_and_accents() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path().join("Zoë's games/セーブ 1");
    conformance::check_all(|| FsStorage::new(&folder));
}
