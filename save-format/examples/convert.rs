//! Writes a state as binary, then turns it into JSON without knowing its type.

use std::collections::BTreeMap;

use savekeep_format::{Codec, Options, Save, SaveFile};

#[derive(serde::Serialize, serde::Deserialize)]
struct Level {
    best_time: f32,
    walls: BTreeMap<(i32, i32), String>,
}

impl Save for Level {}

fn main() -> Result<(), savekeep_format::Error> {
    let level = Level {
        best_time: f32::INFINITY,
        walls: BTreeMap::from([((3, 4), "brick".into())]),
    };
    let binary = savekeep_format::to_bytes(&level, Codec::Binary)?;
    println!("{} bytes as binary, and as JSON:", binary.len());
    let json = SaveFile::parse(binary, &Options::default())?.convert(&Codec::Json.into())?;
    print!("{}", String::from_utf8_lossy(json.bytes()));
    Ok(())
}
