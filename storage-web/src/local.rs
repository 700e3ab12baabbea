//! The browser's own `localStorage`.

use std::io;

use savekeep_core::storage::StorageError;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{DomException, js_sys};

use crate::KeyValue;

/// The `localStorage` of the page's origin.
#[derive(Debug, Clone, Copy, Default)]
pub struct LocalStorage;

impl KeyValue for LocalStorage {
    fn keys(&self) -> Result<Vec<String>, StorageError> {
        // One call, because `key(index)` skips a key when another tab removes one meanwhile.
        let storage = storage()?;
        let keys = js_sys::Object::keys(storage.unchecked_ref::<js_sys::Object>());
        Ok(keys.iter().filter_map(|key| key.as_string()).collect())
    }

    fn get(&self, key: &str) -> Result<Option<String>, StorageError> {
        storage()?.get_item(key).map_err(thrown)
    }

    fn set(&self, key: &str, text: &str) -> Result<(), StorageError> {
        storage()?.set_item(key, text).map_err(thrown)
    }

    fn remove(&self, key: &str) -> Result<(), StorageError> {
        storage()?.remove_item(key).map_err(thrown)
    }
}

fn storage() -> Result<web_sys::Storage, StorageError> {
    let window = web_sys::window().ok_or_else(|| unusable("a worker has none"))?;
    let storage = window.local_storage().map_err(thrown)?;
    storage.ok_or_else(|| unusable("the browser has it switched off"))
}

fn thrown(exception: JsValue) -> StorageError {
    match exception.dyn_ref::<DomException>() {
        Some(exception) if exception.name() == "QuotaExceededError" => StorageError::Full,
        Some(exception) => unusable(&exception.message()),
        None => unusable(&format!("{exception:?}")),
    }
}

fn unusable(why: &str) -> StorageError {
    StorageError::Io(io::Error::other(format!("cannot use localStorage: {why}")))
}
