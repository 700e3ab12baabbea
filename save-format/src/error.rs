use std::fmt;

/// Why a value could not be written, or a save could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a whole save, or the text is not JSON.
    #[error("{0}")]
    Damaged(String),
    /// A later release wrote the save.
    #[error(transparent)]
    TooNew(TooNew),
    /// The save belongs to another game, or to another of the game's types.
    #[error(transparent)]
    WrongKind(WrongKind),
    /// The save is intact, but the type cannot be read from it.
    #[error("the save does not fit the game's type: {0}")]
    Unfit(FieldError),
    /// The state holds a value that would not come back.
    #[error("the state cannot be saved: {0}")]
    Unsavable(FieldError),
    /// The game's own `validate` refused the state, or the game refuses edited saves.
    #[error("the state is not valid: {0}")]
    Invalid(String),
    /// The chain of migrations has a gap, or a step failed.
    #[error("cannot migrate: {0}")]
    Migration(String),
    /// Something is past its size limit.
    #[error(transparent)]
    TooLarge(TooLarge),
    /// The current state was asked for, but this many events follow the snapshot.
    #[error("the save has events after its snapshot ({0}), which only the game can replay")]
    HasEvents(usize),
    /// Plain JSON would not bring the save back as it is, for this reason.
    #[error("the save cannot be written as plain JSON: {0}")]
    NotPlain(&'static str),
    /// The data has no value at the path that was asked for.
    #[error(transparent)]
    NoSuchPath(FieldError),
}

impl Error {
    pub(crate) fn damaged(reason: impl fmt::Display) -> Self {
        Self::Damaged(reason.to_string())
    }

    /// Says which value a field's path starts from, when that is not the state.
    pub(crate) fn in_context(mut self, context: impl fmt::Display) -> Self {
        if let Self::Unfit(field) | Self::Unsavable(field) = &mut self {
            field.reason = format!("{} ({context})", field.reason);
        }
        self
    }
}

/// A version that this build does not know.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TooNew {
    /// The game's save version.
    #[error("the save's version is too new: {found} (this build reads up to {supported})")]
    Save {
        /// The version in the save.
        found: u32,
        /// The newest version that this build reads.
        supported: u32,
    },
    /// The version of Savekeep's file format.
    #[error(
        "the save's file format is too new: {0} (this build reads up to {supported})",
        supported = crate::file::FORMAT
    )]
    Format(u32),
    /// The save is compressed, and this build has no `compression` feature.
    #[error("the save is compressed, and this build lacks the `compression` feature")]
    Compressed,
}

/// Two kinds that differ.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the save is of another kind: {found:?}{}", expected.map(|kind| format!(", not {kind:?}")).unwrap_or_default())]
#[non_exhaustive]
pub struct WrongKind {
    /// The kind in the save.
    pub found: String,
    /// The kind of the type that was asked for.
    pub expected: Option<&'static str>,
}

/// What is wrong with one value in a state.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{reason}", if path.is_empty() { String::new() } else { format!("at `{path}`: ") })]
#[non_exhaustive]
pub struct FieldError {
    /// Where the value is, such as `player.items[3].name`. Empty for the state as a whole.
    pub path: String,
    /// What is wrong with it.
    pub reason: String,
}

impl FieldError {
    /// Says what is wrong with the value at `path`.
    pub fn new(path: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            reason: reason.into(),
        }
    }
}

/// A limit that was passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{what} is too large: the limit is {limit} bytes")]
#[non_exhaustive]
pub struct TooLarge {
    /// What passed the limit.
    pub what: &'static str,
    /// The limit in bytes.
    pub limit: usize,
}

impl TooLarge {
    /// Says that `what`, such as "the save", is over `limit` bytes.
    pub fn new(what: &'static str, limit: usize) -> Self {
        Self { what, limit }
    }
}

pub(crate) fn check_size(what: &'static str, size: usize, limit: usize) -> Result<(), Error> {
    if size > limit {
        return Err(Error::TooLarge(TooLarge { what, limit }));
    }
    Ok(())
}
