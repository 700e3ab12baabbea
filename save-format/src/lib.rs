//! Savekeep's file format: any serde type to JSON or binary and back, matched by field name.
