//! Files that people and their tools have touched.

use std::assert_matches;
use std::collections::BTreeMap;

use crate::*;

type State = (String, f32, f32, u64, BTreeMap<u8, Option<()>>);

fn state() -> State {
    let map = BTreeMap::from([(1, Some(()))]);
    ("Zoë's <axe>".into(), 0.1, 3e15, 17_410, map)
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let units = [0xfeff].into_iter().chain(text.encode_utf16());
    units.flat_map(to_bytes).collect()
}

/// The ways in which editors and scripts write the same text.
fn spellings(text: &str) -> Vec<Vec<u8>> {
    let windows = text.replace('\n', "\r\n");
    vec![
        text.trim_end().into(),
        text.replace("  ", "\t").into(),
        text.lines().map(str::trim).collect::<String>().into(),
        text.replace('ë', "\\u00eb").replace('\'', "\\u0027").into(),
        format!("\u{feff}{windows}\r\n").into(),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
    ]
}

#[test]
fn spacing_escapes_and_encodings_are_not_edits() {
    for bytes in spellings(&json_of(state())) {
        let header = SaveFile::peek_header(&bytes, bytes.len() as u64).unwrap();
        let file = SaveFile::import(bytes, None, &Options::default()).unwrap();
        assert_eq!(load::<State>(&file), state());
        assert_eq!(file.header(), &header);
        assert_eq!((header.edited, file.dropped_bytes()), (false, 0));
    }
}

#[test]
fn plain_json_imports_in_the_same_spellings() {
    for bytes in spellings("{\n  \"name\": \"Zoë's\"\n}\n") {
        let file = SaveFile::import(bytes, None, &Options::default()).unwrap();
        assert_eq!(file.value().unwrap()["name"].as_str(), Some("Zoë's"));
    }
}

#[test]
fn a_changed_value_loads_as_edited_in_either_codec() {
    let file = parse(json_of(state()).replace("17410", "99999")).unwrap();
    assert_eq!(load::<State>(&file).3, 99_999);
    let binary = file.convert(&Codec::Binary.into()).unwrap();
    assert!(file.header().edited && parse(binary.bytes()).unwrap().header().edited);

    #[derive(Debug, Serialize, Deserialize)]
    struct Strict(State);
    impl Save for Strict {
        const ALLOW_EDITS: bool = false;
    }
    let refused = savekeep_format::from_bytes::<Strict>(file.bytes());
    assert_matches!(refused, Err(Error::Invalid(_)));
    assert!(savekeep_format::from_bytes::<Strict>(json_of(state())).is_ok());
}

#[test]
fn sorted_keys_still_read() {
    let document: serde_json::Value = serde_json::from_str(&json_of(state())).unwrap();
    let mut fields: Vec<_> = document.as_object().unwrap().iter().collect();
    fields.sort_by_key(|(key, _)| *key);
    let sorted = serde_json::to_vec(&BTreeMap::from_iter(fields)).unwrap();
    assert!(SaveFile::peek_header(&sorted, sorted.len() as u64).is_ok());
    assert_eq!(load::<State>(&parse(sorted).unwrap()), state());
}

#[test]
fn a_syntax_error_names_its_line_and_column() {
    let broken = json_of(state()).replace("17410,", "17410,,");
    let line = broken.lines().position(|line| line.contains(",,")).unwrap() + 1;
    let expected = Error::Damaged(format!("line {line}, column 11: expected a value"));
    assert_eq!(parse(broken.as_str()).unwrap_err(), expected);
    for bytes in [
        broken.replace('\n', "\r\n").into(),
        utf16(&broken, u16::to_le_bytes),
    ] {
        let imported = SaveFile::import(bytes, None, &Options::default());
        assert_eq!(imported.unwrap_err(), expected);
    }
}

#[test]
fn a_brace_too_many_is_a_syntax_error_and_not_a_shorter_save() {
    let text = json_of(BTreeMap::from([("a".to_owned(), 1), ("b".to_owned(), 2)]));
    let error = parse(text.replace("\"a\": 1,", "\"a\": 1},")).unwrap_err();
    assert!(error.to_string().starts_with("line "), "{error}");
}

#[test]
fn text_in_a_legacy_code_page_is_refused_rather_than_garbled() {
    let latin1: Vec<u8> = json_of(state()).chars().map(|c| c as u8).collect();
    let error = parse(latin1).unwrap_err().to_string();
    assert!(
        error.ends_with("column 8: the text is not UTF-8"),
        "{error}"
    );
}

#[test]
fn no_flipped_bit_reads_as_too_new_or_passes_unnoticed() {
    for codec in CODECS {
        let file = file_of(state(), codec);
        for bit in 0..file.bytes().len() * 8 {
            let mut bytes = file.bytes().to_vec();
            bytes[bit / 8] ^= 1 << (bit % 8);
            match parse(bytes) {
                Err(error) => assert!(matches!(error, Error::Damaged(_)), "{error}"),
                Ok(flipped) => {
                    assert_eq!((codec, flipped.header().version), (Codec::Json, 1));
                    assert!(flipped.header().edited || flipped.value() == file.value());
                }
            }
        }
    }
}

#[test]
fn a_share_code_survives_a_chat_program() {
    let options = Options::default();
    for codec in CODECS {
        let code = file_of(state(), codec).to_share_code(&options).unwrap();
        assert!(code.is_ascii() && !code.contains(char::is_whitespace));
        let lines = code.as_bytes().chunks(7).map(String::from_utf8_lossy);
        let wrapped = lines.collect::<Vec<_>>().join("\u{200b}\r\n> ");
        for text in [format!("[12:01] my save (hard): `{wrapped}` :)"), code] {
            let file = SaveFile::import(text.into(), None, &options).unwrap();
            assert_eq!(load::<State>(&file), state());
            assert!(!file.header().edited);
        }
    }
}

#[test]
fn a_truncated_or_changed_share_code_says_so() {
    let options = Options::default();
    let code = file_of(state(), Codec::Binary)
        .to_share_code(&options)
        .unwrap();
    let error = |text: &str| {
        let imported = SaveFile::import(text.into(), None, &options);
        imported.unwrap_err().to_string()
    };
    for end in "savekeep(".len()..code.len() {
        assert!(error(&code[..end]).contains("cut short"));
    }
    let gap = format!("{}{}", &code[..40], &code[44..]);
    assert!(error(&gap).contains("part of it is missing"));
}

#[test]
fn a_share_code_is_found_among_lookalikes() {
    let options = Options::default();
    let code = file_of(7, Codec::Binary).to_share_code(&options).unwrap();
    for text in [
        format!("made with savekeep (v2): {code}"),
        format!("savekeep ({code}), by savekeep (v2)"),
        format!("{} oops, again: {code}", &code[..30]),
        format!("[6/1, 12:01] Ann: \"{code}\""),
    ] {
        let file = SaveFile::import(text.into(), None, &options).unwrap();
        assert_eq!(load::<u8>(&file), 7);
    }
}

#[test]
fn broken_json_is_not_taken_for_the_share_code_in_it() {
    let options = Options::default();
    let code = file_of(7, Codec::Binary).to_share_code(&options).unwrap();
    for text in [
        format!(r#"{{"gold": 900, "friend": "{code}",}}"#),
        format!(r#" {{friend: '{code}'}}"#),
        format!(r#"[900, "{code}""#),
        format!(r#"[[900], "{code}",]"#),
        format!("```json\n{{\"friend\": \"{code}\"}}\n```"),
        json_of([code]).replace(']', ""),
    ] {
        let error = SaveFile::from_plain_json(text.as_bytes(), None, &options).unwrap_err();
        let imported = SaveFile::import(text.into(), None, &options);
        assert_eq!(imported.err(), Some(error));
    }
}
