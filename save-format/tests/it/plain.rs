//! JSON that other programs write and read.

use std::collections::BTreeMap;

use savekeep_format::{Migrations, Value, from_bytes};

use crate::*;

fn import(json: &str) -> Result<SaveFile, Error> {
    SaveFile::import(json.into(), None, &Options::default())
}

fn export(file: &SaveFile) -> String {
    file.to_plain_json(&Options::default()).unwrap()
}

#[test]
fn values_and_key_order_come_back_exactly() {
    let json = concat!(
        r#"{"save_version":7,"z":340282366920938463463374607431768211455,"#,
        r#""a":[-170141183460469231731687303715884105728,0.1,-0.0,5e-324,null],"#,
        r#""$type":{"2":{},"1":"\u001b\""},"nan":{"$float":"NaN"}}"#
    );
    for codec in CODECS {
        let file = SaveFile::import(json.into(), None, &codec.into()).unwrap();
        let file = parse(file.bytes()).unwrap();
        assert_eq!((file.header().version, file.header().edited), (7, true));
        assert_eq!(file.value().unwrap().get("save_version"), None);
        assert_eq!(export(&file), json);
    }
}

#[test]
fn the_version_comes_from_save_version_then_version_then_one() {
    for (json, version, exported) in [
        (r#"{"version":3}"#, 3, r#"{"save_version":3,"version":3}"#),
        (
            r#"{"version":3,"save_version":2}"#,
            2,
            r#"{"save_version":2,"version":3}"#,
        ),
        (
            r#"{"version":"1.2"}"#,
            1,
            r#"{"save_version":1,"version":"1.2"}"#,
        ),
        (r#"{"version":0}"#, 1, r#"{"save_version":1,"version":0}"#),
        (
            r#"{"version":3.0}"#,
            3,
            r#"{"save_version":3,"version":3.0}"#,
        ),
        (r#"{"save_version":2.0}"#, 2, r#"{"save_version":2}"#),
        ("[1]", 1, "[1]"),
        (r#"["savekeep(AA)"]"#, 1, r#"["savekeep(AA)"]"#),
    ] {
        let file = import(json).unwrap();
        assert_eq!(
            (file.header().version, &*export(&file)),
            (version, exported)
        );
    }
    for bad in ["0", "-1", "1.5", "\"2\"", "1,\"save_version\":2"] {
        let json = format!(r#"{{"save_version":{bad}}}"#);
        assert!(
            import(&json)
                .unwrap_err()
                .to_string()
                .contains("save_version")
        );
        let forced = SaveFile::import(json.into(), Some(4), &Options::default());
        assert_eq!(forced.unwrap().header().version, 4);
    }
}

#[test]
fn number_keys_and_bytes_are_spelled_as_serde_json_spells_them() {
    type State = (BTreeMap<i8, bool>, BTreeMap<bool, u8>, serde_bytes::ByteBuf);
    let state: State = ([(-1, true)].into(), [(true, 1)].into(), vec![7].into());
    let json = export(&file_of(state.clone(), Codec::Binary));
    assert_eq!(json, serde_json::to_string(&state).unwrap());
    assert_eq!(load::<State>(&import(&json).unwrap()), state);
}

#[test]
fn an_integer_beyond_64_bits_loads_as_a_float() {
    assert_eq!(load::<f64>(&import("100000000000000000000").unwrap()), 1e20);
}

#[test]
fn what_is_not_json_says_where() {
    for (json, error) in [
        ("", "line 1, column 1: the text ends early, before a value"),
        ("{\"é\":1,2", "line 1, column 8: expected `\"`"),
        ("[1\n 2]", "line 2, column 2: expected `,` or `]`"),
        ("[01]", "line 1, column 3: expected `,` or `]`"),
        ("[nil]", "line 1, column 2: expected a value"),
        ("[1e999]", "line 1, column 2: the number is too large"),
        ("{} {}", "line 1, column 4: expected the end of the text"),
        ("\"a", "line 1, column 3: unterminated string"),
    ] {
        assert_eq!(import(json).unwrap_err().to_string(), error);
    }
}

#[test]
fn common_mistakes_are_named() {
    for (json, cause) in [
        ("{\"a\": [1,\n]}", "no comma after the last"),
        ("{\"a\": 1,}", "no comma after the last"),
        ("{\"a\": 1 // gold\n}", "no comments"),
        ("[NaN]", "$float"),
        ("{\u{201c}a\u{201d}: 1}", "straight double quotes"),
        ("```json\n{}\n```", "remove the ```"),
    ] {
        let error = import(json).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_save_that_lost_a_line_of_its_envelope_is_not_taken_for_plain_json() {
    let save = file_of(5, Codec::Json);
    for key in ["\"savekeep\"", "\"checksum\"", "\"seal\""] {
        let lines = str::from_utf8(save.bytes()).unwrap().lines();
        let text: String = lines.filter(|line| !line.contains(key)).collect();
        assert!(import(&text).is_err(), "{key}");
    }
}

#[test]
fn a_games_own_serde_json_file_has_no_markers() {
    let json = r#"{"$map":3}"#;
    assert!(import(json).unwrap_err().to_string().contains("\"$$map\""));
    let file = SaveFile::from_serde_json(json.as_bytes(), None, &Options::default()).unwrap();
    assert_eq!(file.value().unwrap()["$map"].as_u64(), Some(3));
    assert!(!file.header().edited);
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Second<T>(T);

impl<T: Plain> Save for Second<T> {
    const VERSION: u32 = 2;

    fn migrations() -> Migrations {
        Migrations::new().try_step(1, |_: Value| Err::<(), _>("it was migrated again"))
    }
}

fn export_second<T: Plain>(state: T) -> Result<String, Error> {
    parse(to_bytes(&Second(state), Codec::Binary)?)?.to_plain_json(&Options::default())
}

#[test]
fn any_map_takes_its_version_along() {
    fn check<K: Plain + Ord + Clone>(key: K, expected: &str) {
        let state = BTreeMap::from([(key, 500)]);
        assert_eq!(export_second(state.clone()).unwrap(), expected);
        let back = from_bytes(import(expected).unwrap().bytes());
        assert_eq!(back, Ok(Second(state)));
    }
    check(1, r#"{"save_version":2,"1":500}"#);
    check((1, 2), r#"{"$map":[["save_version",2],[[1,2],500]]}"#);
}

#[test]
fn an_export_that_would_not_import_the_same_is_refused() {
    let no_place = "only an object has a place for `save_version`";
    let own = BTreeMap::from([("save_version".to_owned(), 2)]);
    for (export, reason) in [
        (export_second([500]), no_place),
        (export_second(f64::NAN), no_place),
        (export_second(own), "a `save_version` of its own"),
    ] {
        let error = export.unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_games_own_serde_json_file_keeps_its_save_version() {
    let json = r#"{"gold":5,"save_version":3}"#;
    let file = SaveFile::from_serde_json(json.as_bytes(), None, &Options::default()).unwrap();
    assert_eq!(file.header().version, 3);
    assert_eq!(file.value().unwrap().to_string(), json);
}
