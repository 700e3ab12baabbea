//! The limits are alike for writing, reading and importing.

use std::assert_matches;

use savekeep_format::{Value, from_bytes};

use crate::bytes::{Sealed, packed};
use crate::*;

fn nested(levels: usize, wrap: fn(Value) -> Value) -> Value {
    (0..levels).fold(Value::Null, |inner, _| wrap(inner))
}

#[test]
fn a_hundred_levels_save_and_load_and_one_more_is_refused() {
    let wraps: [fn(Value) -> Value; 4] = [
        |inner| Value::List(vec![inner]),
        |inner| Value::Map(vec![("a".into(), inner)]),
        |inner| Value::Map(vec![("a".into(), Value::Null), (inner, Value::Null)]),
        |inner| Value::Some(inner.into()),
    ];
    for (wrap, codec) in wraps
        .into_iter()
        .flat_map(|wrap| CODECS.map(|codec| (wrap, codec)))
    {
        let deepest = nested(100, wrap);
        assert_eq!(load::<Value>(&file_of(deepest.clone(), codec)), deepest);
        let error = to_bytes(&Any(wrap(deepest)), codec).unwrap_err();
        assert!(matches!(error, Error::Unsavable(_)), "{error}");
    }
}

#[test]
fn endless_nesting_is_refused_without_overflowing_the_stack() {
    for open in ["[", "{\"a\":", "{\"$map\":[[", "{\"$some\":"] {
        let imported = SaveFile::import(open.repeat(100_000).into(), None, &Options::default());
        assert_matches!(imported, Err(Error::Damaged(_)));
    }
    for tag in [0xa1, 0xeb] {
        let file = parse(Sealed::around(packed(&[tag; 100_000])).bytes()).unwrap();
        assert!(file.value().unwrap_err().to_string().contains("100 levels"));
        assert!(file.convert(&Codec::Json.into()).is_err());
    }
    #[derive(Debug, Serialize, Deserialize)]
    struct Endless(Option<Box<Endless>>);
    assert!(decode::<Endless>(&file_of(5, Codec::Binary)).is_err());
}

#[test]
fn the_size_limit_counts_expanded_data() {
    let large = Any(vec![0_u8; 100_000]);
    for codec in CODECS {
        let mut options = Options::from(codec);
        let bytes = to_bytes(&large, options).unwrap();
        options.size_limit = 50_000;
        let errors = [
            to_bytes(&large, options).err(),
            SaveFile::parse(bytes.clone(), &options).err(),
            SaveFile::import(bytes, None, &options).err(),
            SaveFile::import(format!("{:?}", large.0).into(), None, &options).err(),
        ];
        for error in errors {
            assert_matches!(error, Some(Error::TooLarge(_)));
        }
    }
}

#[test]
fn a_header_is_kept_small() {
    #[derive(Serialize, Deserialize)]
    struct Titled(String);
    impl Save for Titled {
        fn title(&self) -> Option<String> {
            Some(self.0.clone())
        }
    }
    for codec in CODECS {
        let titled = |length| to_bytes(&Titled("a".repeat(length)), codec);
        assert!(from_bytes::<Titled>(titled(65_000).unwrap()).is_ok());
        assert_matches!(titled(66_000), Err(Error::TooLarge(_)));
    }
}

/// `scripts/memory-cap.sh` runs this under a 256 MB cap on memory.
#[test]
fn small_files_that_claim_or_expand_to_huge_sizes_are_refused() {
    let huge = [0xef, 0, 0, 0, 0, 0, 1, 0, 0];
    for tag in [0xf8, 0xf9, 0xfa, 0xfb] {
        let bytes = Sealed::around(packed(&[&[tag][..], &huge].concat())).bytes();
        assert_matches!(from_bytes::<Any<Value>>(bytes), Err(Error::Damaged(_)));
    }
    let table_of_a_billion = vec![0xe8, 252, 0, 0, 0, 64, 5, 0, 0, 0];
    assert!(parse(Sealed::around(table_of_a_billion).bytes()).is_err());

    // Real zstd frames, each a quarter MiB of zeros in two run-length blocks.
    let block = b"\x28\xb5\x2f\xfd\0\x38\x02\0\x10\0\x03\0\x10\0";
    let bomb = |blocks: usize, claimed: u64| {
        let mut sealed =
            Sealed::around([block.repeat(blocks), [14, 0, 0, 0].repeat(blocks)].concat());
        sealed.expanded = Some(claimed);
        parse(sealed.bytes()).unwrap_err()
    };
    assert_matches!(bomb(16_384, 4 << 30), Error::TooLarge(_));
    assert_matches!(bomb(1, u64::MAX), Error::TooLarge(_));
    if cfg!(feature = "compression") {
        assert_matches!(bomb(16_384, 1 << 20), Error::Damaged(_));
        assert_matches!(bomb(1, 500 << 20), Error::Damaged(_));
        assert!(
            bomb(1, 256 << 10)
                .to_string()
                .contains("table of field names")
        );
    }
}

#[test]
fn a_header_too_large_to_write_is_not_read() {
    let title = "a".repeat(66_000);
    let json = json_of(1).replace("\"data\"", &format!("\"title\":\"{title}\",\"data\""));
    let mut binary = Sealed::around(packed(&[1]));
    // In place of the value of the header's last field.
    let (last, length) = (binary.header.len() - 6, 66_000_u32.to_le_bytes());
    let text = [b"\xf8\xee", &length[..], title.as_bytes()].concat();
    binary.header.splice(last..=last, text);
    for bytes in [json.into(), binary.bytes()] {
        let error = Error::Damaged("the header is malformed: it is too large".into());
        assert_eq!(parse(bytes).err(), Some(error));
    }
}

#[test]
fn a_table_has_only_so_many_shapes_and_names() {
    let reads = |shapes: u32, names_each: u32| {
        let count = |count: u32| [&[252][..], &count.to_le_bytes()].concat();
        let shape = [count(names_each), vec![0; names_each as usize]].concat();
        let table = [count(shapes), shape.repeat(shapes as usize)].concat();
        let body = [&[1][..], &table, &(table.len() as u32).to_le_bytes()].concat();
        parse(Sealed::around(body).bytes()).is_ok()
    };
    assert!(reads(1 << 18, 4));
    assert!(!reads((1 << 18) + 1, 0));
    assert!(!reads(2, (1 << 19) + 1));
}
