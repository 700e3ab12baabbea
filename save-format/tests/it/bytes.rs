//! Holds the code to `docs/format.md`, with files put together from that page alone.

use std::assert_matches;
use std::collections::BTreeMap;

use savekeep_format::{TooNew, Value};
use twox_hash::XxHash3_64;

use crate::*;

/// A binary file with correct checksums, whatever is in it.
pub struct Sealed {
    pub format: u32,
    pub header: Vec<u8>,
    pub body: Vec<u8>,
    pub expanded: Option<u64>,
}

/// A value with an empty table.
pub fn packed(value: &[u8]) -> Vec<u8> {
    [value, &[0, 1, 0, 0, 0]].concat()
}

impl Sealed {
    pub fn around(body: Vec<u8>) -> Self {
        let header =
            b"\xfb\x05\x82id\x811\x87version\x01\x8bsaved_at_ms\0\x89played_ms\0\x85later\xea";
        Self {
            format: 1,
            header: packed(header),
            body,
            expanded: None,
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let number = |value: u64| [&[253][..], &value.to_le_bytes()].concat();
        let rest = [
            vec![0],
            number(self.body.len() as u64),
            number(XxHash3_64::oneshot(&self.body)),
            self.expanded
                .map_or(vec![0], |size| [vec![1], number(size)].concat()),
            self.header.clone(),
        ]
        .concat();
        let length = (rest.len() as u32).to_le_bytes();
        let front = [&self.format.to_le_bytes()[..], &length, &rest].concat();
        let check = XxHash3_64::oneshot(&front).to_le_bytes();
        [&b"\x89SKP\r\n\x1a\n"[..], &check, &front, &self.body].concat()
    }
}

#[track_caller]
fn spelled<T: Plain + Clone>(value: T, body: Vec<u8>) {
    let written = to_bytes(&Any(value.clone()), Codec::Binary).unwrap();
    assert_eq!(written[written.len() - body.len()..], body);
    let read: T = load(&parse(Sealed::around(body).bytes()).unwrap());
    assert_eq!(format!("{read:?}"), format!("{value:?}"));
}

#[test]
fn boundary_values_have_the_documented_bytes() {
    spelled(127, packed(b"\x7f"));
    spelled(128, packed(b"\xec\x80"));
    spelled(256, packed(b"\xed\x00\x01"));
    spelled(65_536, packed(b"\xee\x00\x00\x01\x00"));
    spelled(-1, packed(b"\xf1\xff"));
    spelled(-129, packed(b"\xf2\x7f\xff"));
    spelled(1.5_f32, packed(b"\xf6\x00\x00\xc0\x3f"));
    spelled("é".to_owned(), packed(b"\x82\xc3\xa9"));
    spelled(
        "a".repeat(32),
        packed(&[&b"\xf8\x20"[..], &[b'a'; 32]].concat()),
    );
    spelled(vec![0; 16], packed(&[&b"\xfa\x10"[..], &[0; 16]].concat()));
    spelled((Some(1), Some(None::<u8>)), packed(b"\xa2\x01\xeb\xe8"));
    spelled(BTreeMap::from([(1, true)]), packed(b"\xfb\x01\x01\xea"));
}

#[test]
fn names_go_in_the_table() {
    #[derive(Debug, Clone, Serialize, Deserialize)]
    struct Hero {
        hp: u8,
        job: Job,
    }
    #[derive(Debug, Clone, Serialize, Deserialize)]
    enum Job {
        Mage,
    }
    let job = Job::Mage;
    let body = b"\xb1\x32\xd0\x02\x01\x04Mage\x02\x02hp\x03job\x0f\0\0\0";
    spelled(Hero { hp: 50, job }, body.to_vec());
}

#[test]
fn a_later_format_is_too_new_in_both_codecs() {
    let mut binary = Sealed::around(b"anything".to_vec());
    (binary.format, binary.header) = (2, b"anything".to_vec());
    let seal = XxHash3_64::oneshot(b"2 a 1");
    let start = format!(r#"{{"savekeep":2,"seal":"{seal:016x}","id":"a","version":1,"#);
    let rests = [
        r#""new":[]}"#,
        r#""data":{"$float":"NaN:7"}}"#,
        r#""summary":1e999,"data":1}"#,
        "not JSON",
    ];
    let unsealed = parse(start.replace(":2,", ":3,") + rests[1]);
    assert_matches!(unsealed, Err(Error::Damaged(_)));
    let json = rests.map(|rest| (start.clone() + rest).into_bytes());
    for bytes in json.into_iter().chain([binary.bytes()]) {
        let too_new = Error::TooNew(TooNew::Format(2));
        let size = bytes.len() as u64;
        assert_eq!(SaveFile::peek_header(&bytes, size).unwrap_err(), too_new);
        let imported = SaveFile::import(bytes.clone(), None, &Options::default());
        assert_eq!(imported.unwrap_err(), too_new);
        assert_eq!(parse(bytes).unwrap_err(), too_new);
    }
}

#[test]
fn the_documented_json_file_is_one_as_written() {
    let page = include_str!("../../../docs/format.md");
    let (_, rest) = page.split_once("```json\n").unwrap();
    let (document, _) = rest.split_once("```").unwrap();
    let file = parse(document).unwrap();
    assert!(!file.header().edited);
    let events: Vec<Value> = file.events().map(Result::unwrap).collect();
    assert_eq!((events.len(), file.dropped_bytes()), (1, 0));
    let rewritten = file.convert(&Codec::Json.into()).unwrap();
    assert_eq!(rewritten.bytes(), document.as_bytes());
}

#[test]
fn an_integer_reads_the_same_in_any_width() {
    let file = |tag, value: i128| {
        let value = [&[tag][..], &value.to_le_bytes()].concat();
        parse(Sealed::around(packed(&value)).bytes()).unwrap()
    };
    assert_eq!(load::<u32>(&file(0xf0, 1)), 1);
    assert_eq!(load::<u64>(&file(0xf5, u64::MAX.into())), u64::MAX);
    assert_eq!(load::<i8>(&file(0xf5, -1)), -1);
    assert_eq!(file(0xf5, 1 << 64).diff(&file(0xf0, 1 << 64)), Ok(vec![]));
    let signed = parse(Sealed::around(packed(b"\xf1\x01")).bytes()).unwrap();
    assert_eq!(signed.diff(&file(0xf0, 1)), Ok(vec![]));
}

#[test]
fn a_second_value_is_damage() {
    let file = parse(Sealed::around(packed(b"\xfb\x00\x02")).bytes()).unwrap();
    for error in [
        file.value().err(),
        decode::<u8>(&file).err(),
        file.convert(&Codec::Json.into()).err(),
        file.to_plain_json(&Options::default()).err(),
    ] {
        assert_eq!(error, Some(Error::Damaged("more follows the value".into())));
    }
}
