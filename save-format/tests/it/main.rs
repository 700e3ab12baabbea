//! The format's promises, through its public API.

mod bytes;
mod doctor;
mod editing;
mod events;
mod limits;
mod plain;
mod read_back;
mod types;
mod updates;
mod values;

use std::fmt::Debug;

use savekeep_format::{Codec, Decoded, Error, Options, Save, SaveFile, Schema, to_bytes};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const CODECS: [Codec; 2] = [Codec::Binary, Codec::Json];

/// Makes any serde type a save.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Any<T>(T);

impl<T: Serialize + 'static> Save for Any<T> {}

trait Plain: Serialize + DeserializeOwned + Debug + 'static {}

impl<T: Serialize + DeserializeOwned + Debug + 'static> Plain for T {}

fn parse(bytes: impl Into<Vec<u8>>) -> Result<SaveFile, Error> {
    SaveFile::parse(bytes.into(), &Options::default())
}

fn file_of<T: Plain>(value: T, codec: Codec) -> SaveFile {
    parse(to_bytes(&Any(value), codec).unwrap()).unwrap()
}

fn json_of<T: Plain>(value: T) -> String {
    String::from_utf8(to_bytes(&Any(value), Codec::Json).unwrap()).unwrap()
}

fn decode<T: Plain>(file: &SaveFile) -> Result<Decoded<Any<T>>, Error> {
    Schema::new().unwrap().decode(file)
}

fn load<T: Plain>(file: &SaveFile) -> T {
    decode(file).unwrap().state.0
}
