//! A stand-in for one origin's `localStorage`, with its quota.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use savekeep_core::storage::StorageError;
use savekeep_web::KeyValue;

/// Clones are tabs: they share the texts.
#[derive(Clone, Default)]
pub struct Origin(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    texts: BTreeMap<String, String>,
    quota: Option<usize>,
}

fn units(key: &str, text: &str) -> usize {
    key.encode_utf16().count() + text.encode_utf16().count()
}

impl Contents {
    fn used(&self) -> usize {
        self.texts.iter().map(|(k, text)| units(k, text)).sum()
    }
}

impl Origin {
    /// Sets the quota to this many UTF-16 units more than are in use.
    pub fn leave_room(&self, units: usize) {
        let mut contents = self.0.lock().unwrap();
        contents.quota = Some(contents.used() + units);
    }

    pub fn texts(&self) -> BTreeMap<String, String> {
        self.0.lock().unwrap().texts.clone()
    }
}

impl KeyValue for Origin {
    fn keys(&self) -> Result<Vec<String>, StorageError> {
        Ok(self.0.lock().unwrap().texts.keys().cloned().collect())
    }

    fn get(&self, key: &str) -> Result<Option<String>, StorageError> {
        Ok(self.0.lock().unwrap().texts.get(key).cloned())
    }

    fn set(&self, key: &str, text: &str) -> Result<(), StorageError> {
        let mut contents = self.0.lock().unwrap();
        if let Some(quota) = contents.quota {
            let freed = contents.texts.get(key).map_or(0, |old| units(key, old));
            if contents.used() - freed + units(key, text) > quota {
                return Err(StorageError::Full);
            }
        }
        contents.texts.insert(key.to_owned(), text.to_owned());
        Ok(())
    }

    fn remove(&self, key: &str) -> Result<(), StorageError> {
        self.0.lock().unwrap().texts.remove(key);
        Ok(())
    }
}
