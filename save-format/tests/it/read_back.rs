//! Values that serde writes and cannot read. Debug builds read every save back, so these tests say
//! most with `--config profile.test.debug-assertions=false`.

use std::collections::BTreeMap;

use serde_json::json;

use crate::*;

/// Saves `good` and then `bad` through one schema, and gives why `bad` was refused.
#[track_caller]
fn refusal<T: Plain>(good: T, bad: T) -> String {
    let (schema, bad) = (Schema::new().unwrap(), Any(bad));
    schema.encode(&Any(good), &Options::default()).unwrap();
    let [first, again] = CODECS.map(|codec| match schema.encode(&bad, &codec.into()) {
        Err(Error::Unsavable(field)) => field.reason.replace("it would not load: ", ""),
        other => panic!("{bad:?} gave {:?}", other.map(drop)),
    });
    assert_eq!(first, again);
    first
}

#[test]
fn a_key_or_field_that_repeats_the_tag() {
    #[derive(Debug, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Item {
        Map(BTreeMap<String, u8>),
        Json(serde_json::Value),
        Struct(Typed),
    }
    #[derive(Debug, Serialize, Deserialize)]
    struct Typed {
        r#type: u8,
    }
    let map = |key: &str| Item::Map([(key.into(), 1)].into());
    let typed = Item::Struct(Typed { r#type: 1 });
    for bad in [map("type"), Item::Json(json!({"a": 1, "type": 1})), typed] {
        assert_eq!(refusal(map("kind"), bad), "duplicate field `type`");
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Purse<K: Ord> {
    #[serde(alias = "coins")]
    gold: u8,
    #[serde(flatten)]
    rest: BTreeMap<K, u8>,
}

fn purse<K: Ord>(keys: impl IntoIterator<Item = K>) -> Purse<K> {
    let rest = keys.into_iter().map(|key| (key, 1)).collect();
    Purse { gold: 1, rest }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Stuff {
    Wood,
    Gold,
    Coins,
    Gem(u8),
}

#[test]
fn a_flattened_key_that_repeats_a_field_or_its_alias() {
    for key in [Stuff::Gold, Stuff::Coins] {
        let reason = refusal(purse([Stuff::Wood]), purse([key]));
        assert_eq!(reason, "duplicate field `gold`");
    }
}

#[test]
fn a_flattened_key_that_holds_values() {
    let reason = refusal(purse([]), purse([(1, 2)]));
    assert_eq!(reason, "invalid type: sequence, expected field identifier");
    let reason = refusal(purse([]), purse([Stuff::Gem(1)]));
    assert_eq!(reason, "invalid type: map, expected field identifier");
}

#[test]
fn a_skipped_field_without_a_default() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Bag {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        items: Vec<u8>,
    }
    #[derive(Debug, Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        bag: Bag,
    }
    let bag = |length| Bag {
        items: vec![1; length],
    };
    let flat = |length| Flat { bag: bag(length) };
    assert_eq!(refusal(bag(1), bag(0)), "missing field `items`");
    assert_eq!(refusal(flat(1), flat(0)), "missing field `items`");
}

#[test]
fn a_skipped_field_whose_namesake_has_a_default() {
    macro_rules! check {
        ($(#[$tagging:meta])?) => {{
            #[derive(Debug, Serialize, Deserialize)]
            $(#[$tagging])?
            enum Holder {
                Chest { #[serde(default, skip_serializing_if = "Vec::is_empty")] items: Vec<u8> },
                Bag { #[serde(skip_serializing_if = "Vec::is_empty")] items: Vec<u8> },
            }
            let both = |items| [Holder::Chest { items: vec![] }, Holder::Bag { items }];
            assert_eq!(refusal(both(vec![1]), both(vec![])), "missing field `items`");
        }};
    }
    check!();
    check!(#[serde(tag = "type")]);
}

#[test]
#[cfg(not(debug_assertions))]
fn release_builds_read_back_only_what_is_new_and_doubtful() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    static READS: AtomicUsize = AtomicUsize::new(0);
    fn counted<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
        READS.fetch_add(1, Relaxed);
        Deserialize::deserialize(deserializer)
    }
    #[derive(Serialize, Deserialize)]
    struct State {
        #[serde(deserialize_with = "counted")]
        probe: (),
        names: BTreeMap<String, String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pet: Option<u8>,
        purses: Vec<Purse<Stuff>>,
    }
    let schema = Schema::new().unwrap();
    let reads = |pet, purses| {
        let state = State {
            probe: (),
            names: [("a".into(), "b".into())].into(),
            pet,
            purses: (0..purses).map(|_| purse([Stuff::Wood])).collect(),
        };
        schema.encode(&Any(state), &Options::default()).unwrap();
        READS.swap(0, Relaxed)
    };
    let pets = [Some(1), None, None, Some(2), None];
    assert_eq!(pets.map(|pet| reads(pet, 0)), [0, 1, 0, 0, 0]);
    assert_eq!([1, 2, 0, 3].map(|purses| reads(None, purses)), [1, 0, 0, 0]);
}
