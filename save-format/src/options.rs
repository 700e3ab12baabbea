use std::time::SystemTime;

/// How a save is spelled. Reading never needs to be told.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Codec {
    /// Compact, quick, and checksummed throughout.
    #[default]
    Binary,
    /// Indented text that people can read and edit.
    Json,
}

impl Codec {
    /// `"binary"` or `"json"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Binary => "binary",
            Self::Json => "json",
        }
    }
}

/// How to write a save.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Options {
    /// The codec. Binary by default.
    pub codec: Codec,
    /// Whether a binary save above 4 KiB is compressed, given the `compression` feature. On by
    /// default.
    pub compress: bool,
    /// The most bytes that a file, or its data once expanded, may take. 512 MiB by default.
    pub size_limit: usize,
    /// The time to record in the header. This crate has no clock, so the default is the Unix epoch.
    pub now: SystemTime,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            codec: Codec::default(),
            compress: true,
            size_limit: 512 << 20,
            now: SystemTime::UNIX_EPOCH,
        }
    }
}

impl From<Codec> for Options {
    fn from(codec: Codec) -> Self {
        Self {
            codec,
            ..Self::default()
        }
    }
}
