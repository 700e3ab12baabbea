//! The storage on the real disk.

use savekeep_core::storage::conformance;
use savekeep_sqlite::SqliteStorage;

#[test]
fn conforms_in_a_new_folder_with_spaces_and_accents() {
    let temporary = tempfile::tempdir().unwrap();
    let path = temporary.path().join("Zoë's games/セーブ 1.db");
    conformance::check_all(|| SqliteStorage::new(&path));
}
