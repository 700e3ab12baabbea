//! Comparing, narrowing and editing a save without its types.

use std::collections::BTreeMap;

use savekeep_format::{Codec, Error, Options, SaveFile, Value, to_bytes};
use serde::{Deserialize, Serialize};

use crate::{Any, CODECS, parse};

fn plain(json: &str) -> SaveFile {
    SaveFile::from_plain_json(json.as_bytes(), None, &Options::default()).unwrap()
}

fn diff(old: &str, new: &str) -> Vec<String> {
    let changes = plain(old).diff(&plain(new)).unwrap();
    changes.iter().map(ToString::to_string).collect()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Mood {
    Calm,
    Angry { at: u8 },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Odd {
    speeds: [f32; 3],
    wide: (u128, i128),
    unset: Option<Option<u8>>,
    moods: Vec<Mood>,
    by_cell: BTreeMap<(i8, i8), u8>,
    by_number: BTreeMap<u8, u8>,
    by_text: BTreeMap<String, u8>,
    bytes: Value,
}

fn odd(number: u8) -> Odd {
    let names = ["a", "a.b", "a[0]", "", "7", "é \"\\\n\u{1b}", "$map"];
    Odd {
        speeds: [0.1 + f32::from(number), f32::INFINITY, -0.0],
        wide: (u128::MAX - u128::from(number), i128::MIN),
        unset: Some(None),
        moods: vec![Mood::Calm, Mood::Angry { at: number }],
        by_cell: BTreeMap::from([((1, -1), number)]),
        by_number: BTreeMap::from([(1, 0), (10, number)]),
        by_text: names.map(|name| (name.into(), number)).into(),
        bytes: Value::Bytes(vec![1, 2]),
    }
}

fn saved(state: Odd, codec: Codec) -> SaveFile {
    parse(to_bytes(&Any(state), codec).unwrap()).unwrap()
}

#[test]
fn changes_are_found_by_name_at_any_depth() {
    let old = r#"{"a": {"x": 1, "y": [1, {"z": null}]}, "gone": [1], "nan": {"$float": "NaN"}}"#;
    let new = r#"{"nan": {"$float": "NaN"}, "a": {"y": [1, {"z": 0}], "x": 1.0}, "new": null}"#;
    let expected = [
        "a.x: 1 -> 1.0",
        "a.y[1].z: null -> 0",
        "gone: [1] -> (none)",
        "new: (none) -> null",
    ];
    assert_eq!(diff(old, new), expected);
    assert_eq!(diff("[0.0]", "[-0.0]"), ["[0]: 0.0 -> -0.0"]);
    assert_eq!(diff(r#"{"a":{}}"#, r#"{"a":[]}"#), ["a: {} -> []"]);
    assert_eq!(diff(r#"{"a":1,"a":2}"#, r#"{"a":1,"a":3}"#), ["a: 2 -> 3"]);
}

#[test]
fn an_added_or_removed_item_does_not_shift_the_rest() {
    assert_eq!(diff("[1,2,3]", "[0,1,2,3]"), ["[0]: (none) -> 0"]);
    assert_eq!(diff("[1,2,2,3]", "[1,2,3]"), ["[2]: 2 -> (none)"]);
    assert_eq!(
        diff("[[],5]", "[[7],6]"),
        ["[0][0]: (none) -> 7", "[1]: 5 -> 6"]
    );
    assert_eq!(
        diff("[1,2,9]", "[1,3,4,9]"),
        ["[1]: 2 -> 3", "[2]: (none) -> 4"]
    );
}

#[test]
fn the_changes_between_any_two_short_lists_turn_one_into_the_other() {
    let lists = (1..32_u32).map(|bits| (0..bits.ilog2()).map(|at| bits >> at & 1).collect());
    let lists: Vec<Vec<u32>> = lists.collect();
    for (old, new) in lists.iter().flat_map(|a| lists.iter().map(move |b| (a, b))) {
        let [before, after] = [old, new].map(|list| plain(&format!("{list:?}")));
        let (mut list, mut removed) = (old.clone(), 0);
        for change in before.diff(&after).unwrap() {
            let index: usize = change.path.trim_matches(['[', ']']).parse().unwrap();
            if change.before.is_some() {
                list.remove(index - removed);
            }
            match change.after {
                Some(item) => list.insert(index, item.parse().unwrap()),
                None => removed += 1,
            }
        }
        assert_eq!(&list, new, "from {old:?}");
    }
}

#[test]
fn the_codec_is_no_change_and_each_changed_path_leads_to_its_value() {
    for (a, b) in CODECS.into_iter().flat_map(|a| CODECS.map(|b| (a, b))) {
        let old = saved(odd(1), a);
        assert_eq!(old.diff(&saved(odd(1), b)).unwrap(), []);
        let new = saved(odd(2), b);
        let changes = old.diff(&new).unwrap();
        assert_eq!(changes.len(), 12, "{changes:#?}");
        for change in changes {
            let found = new.snapshot_as_json(&change.path, &Options::default());
            assert_eq!(found.ok(), change.after, "{}", change.path);
        }
    }
}

#[test]
fn a_path_may_be_typed_in_other_common_ways() {
    let file = plain(r#"{"a": [{"b": 5}], "ab": 6}"#);
    let find = |path| file.snapshot_as_json(path, &Options::default());
    for path in ["a[0].b", ".a[0].b", "a.0.b", r#"["a"][0]["b"]"#, " a[0].b "] {
        assert_eq!(find(path).unwrap(), "5", "{path}");
    }
    for path in [
        "b", "abc", "a[1]", "a[-1]", "a[0", "a[]", "a..b", "a[0].b.c", "é",
    ] {
        assert!(matches!(find(path), Err(Error::NoSuchPath(_))), "{path}");
    }
}

#[test]
fn an_edit_loses_nothing_that_it_did_not_change() {
    for codec in CODECS {
        let (file, options) = (saved(odd(1), codec), Options::default());
        let text = file.to_editable_json(&options).unwrap();
        let text = text.replace("\"Calm\"", r#"{"Angry": {"at": 9}}"#);
        let edited = file.with_edited_json(text.as_bytes(), &options).unwrap();
        assert!(edited.header().edited && edited.header().codec == codec);
        let mut expected = odd(1);
        expected.moods[0] = Mood::Angry { at: 9 };
        assert_eq!(
            savekeep_format::from_bytes(edited.bytes()),
            Ok(Any(expected))
        );
    }
}
