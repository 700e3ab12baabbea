//! Savekeep storage in one SQLite file.
