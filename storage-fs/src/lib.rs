//! Savekeep storage in a folder.
