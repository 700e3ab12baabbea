//! Puts a storage on any map of texts, and shows what a commit leaves there.

use std::collections::BTreeMap;
use std::sync::Mutex;

use savekeep_core::storage::{Commit, HeadChange, Storage, StorageError};
use savekeep_web::{KeyValue, WebStorage};

/// In a browser, `savekeep_web::LocalStorage` takes this place.
struct Texts<'a>(&'a Mutex<BTreeMap<String, String>>);

impl KeyValue for Texts<'_> {
    fn keys(&self) -> Result<Vec<String>, StorageError> {
        Ok(self.0.lock().unwrap().keys().cloned().collect())
    }

    fn get(&self, key: &str) -> Result<Option<String>, StorageError> {
        Ok(self.0.lock().unwrap().get(key).cloned())
    }

    fn set(&self, key: &str, text: &str) -> Result<(), StorageError> {
        self.0.lock().unwrap().insert(key.into(), text.into());
        Ok(())
    }

    fn remove(&self, key: &str) -> Result<(), StorageError> {
        self.0.lock().unwrap().remove(key);
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let texts = Mutex::default();
    let storage = WebStorage::new(Texts(&texts), "my-game");
    let save = b"30 bytes become 16 characters.";
    let commit = Commit {
        put: &[("1".parse()?, save)],
        head: HeadChange::Set(save),
        ..Commit::default()
    };
    storage.commit(&"main".parse()?, commit)?;
    for (key, text) in texts.into_inner()? {
        println!("{key} = {text}");
    }
    Ok(())
}
