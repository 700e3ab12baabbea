//! What the fuzz targets share. Run one with `cargo fuzz run --sanitizer none binary`.

use std::collections::BTreeMap;

use savekeep_format::{Codec, Options, Save, SaveFile, Schema, Value};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    a: Option<Option<u128>>,
    b: Vec<Tagged>,
    c: BTreeMap<i16, (f32, char)>,
    d: Option<Box<Plain>>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "t")]
enum Tagged {
    A { a: u8 },
    B,
}

#[derive(Serialize, Deserialize)]
enum Plain {
    A,
    B(State),
    C { a: bool },
}

impl Save for State {}

/// Small enough that no input is slow merely because it is large.
pub fn options(codec: Codec) -> Options {
    let mut options = Options::from(codec);
    options.size_limit = 1 << 20;
    options
}

/// Reads `file` in every way. If it holds a value, that must survive both codecs.
pub fn exercise(file: &SaveFile) {
    let _ = Schema::<State>::new().unwrap().decode(file);
    let _ = file.to_plain_json(&options(Codec::Json));
    let value = file.value();
    for codec in [Codec::Json, Codec::Binary] {
        let options = options(codec);
        let (Ok(converted), Ok(value)) = (file.convert(&options), &value) else {
            continue;
        };
        let again = SaveFile::parse(converted.bytes().to_vec(), &options).unwrap();
        assert_eq!(&again.value().unwrap(), value);
        assert_eq!(again.header().edited, file.header().edited);
        let events = |file: &SaveFile| file.events().collect::<Result<Vec<Value>, _>>();
        if let Ok(expected) = events(file) {
            assert_eq!(events(&again).unwrap(), expected);
        }
    }
}

/// Puts `input` in a binary file with correct checksums, which a fuzzer would never guess. Its
/// first byte picks the part to fill: the data, the compressed data, the header or an event.
pub fn sealed(input: &[u8]) -> Vec<u8> {
    const HEADER: &[u8] =
        b"\xfb\x04\x82id\x811\x87version\x01\x8bsaved_at_ms\0\x89played_ms\0\0\x01\0\0\0";
    const NULL: &[u8] = b"\xe8\0\x01\0\0\0";
    let Some((mode, part)) = input.split_first() else {
        return Vec::new();
    };
    let number = |value: u64| [&[253][..], &value.to_le_bytes()].concat();
    let bare = [part, b"\x02\x01\x01A\x02\x01a\x01b\x09\0\0\0"].concat();
    let (header, body, expanded, event) = match mode % 5 {
        0 => (HEADER, part, vec![0], None),
        1 => (HEADER, &bare[..], vec![0], None),
        2 => (
            HEADER,
            part,
            [vec![1], number((mode / 5).into())].concat(),
            None,
        ),
        3 => (part, NULL, vec![0], None),
        _ => (HEADER, NULL, vec![0], Some(&bare)),
    };
    let (size, check) = (number(body.len() as u64), number(XxHash3_64::oneshot(body)));
    let rest = [&[0][..], &size, &check, &expanded, header].concat();
    let front = [&[1, 0, 0, 0][..], &(rest.len() as u32).to_le_bytes(), &rest].concat();
    let check = XxHash3_64::oneshot(&front);
    let mut file = [b"\x89SKP\r\n\x1a\n", &check.to_le_bytes()[..], &front, body].concat();
    if let Some(event) = event {
        file.extend((event.len() as u32).to_le_bytes());
        file.extend(XxHash3_64::oneshot_with_seed(check, event).to_le_bytes());
        file.extend(event);
    }
    file
}
