//! Whatever saves, loads: in both codecs, through a migration, and after conversion.

use std::assert_matches;
use std::collections::{BTreeMap, HashMap};

use savekeep_format::{Migrations, Value, from_bytes};
use serde::de::DeserializeSeed;
use serde::{Deserializer, Serializer};

use crate::*;

/// The next version of any type, reached through `Value`.
#[derive(Debug, Serialize, Deserialize)]
struct Next<T>(T);

impl<T: Serialize + 'static> Save for Next<T> {
    const VERSION: u32 = 2;

    fn migrations() -> Migrations {
        Migrations::new().step(1, |value: Value| value)
    }
}

/// Compares by `Debug`, which tells NaN from a number and `-0.0` from `0.0`.
#[track_caller]
fn survives<T: Plain + Clone>(value: T) {
    let expected = format!("{value:?}");
    for from in CODECS {
        let file = file_of(value.clone(), from);
        assert!(!file.header().edited);
        let decoded = decode::<T>(&file).unwrap();
        assert_eq!(format!("{:?}", decoded.state.0), expected, "{from:?}");
        assert_eq!(decoded.unread, [""; 0], "{from:?}");
        let Next::<T>(migrated) = from_bytes(file.bytes()).unwrap();
        assert_eq!(format!("{migrated:?}"), expected, "migrated {from:?}");
        for to in CODECS {
            let converted = parse(file.convert(&to.into()).unwrap().bytes()).unwrap();
            assert_eq!(converted.header().codec, to);
            let loaded: T = load(&converted);
            assert_eq!(format!("{loaded:?}"), expected, "{from:?} to {to:?}");
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Internal<T> {
    Holds { value: T },
    Empty,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "t", content = "c")]
enum Adjacent<T> {
    Holds(T),
    Empty,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged<T> {
    Other { other: u8 },
    Holds { value: T },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Flat<T> {
    first: u8,
    #[serde(flatten)]
    rest: T,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Field<T> {
    value: T,
}

/// Also inside each attribute that makes serde buffer the value without type hints.
#[track_caller]
fn survives_anywhere<T: Plain + Clone>(value: T) {
    let value = || value.clone();
    survives(value());
    survives(vec![Internal::Holds { value: value() }, Internal::Empty]);
    survives(vec![Adjacent::Holds(value()), Adjacent::Empty]);
    survives(vec![
        Untagged::Holds { value: value() },
        Untagged::Other { other: 1 },
    ]);
    survives(Flat {
        first: 1,
        rest: Field { value: value() },
    });
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Shape {
    Unit,
    Newtype(u8),
    Tuple(i8, String),
    Struct { x: i32 },
    Nothing(()),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Cell {
    x: i32,
    y: i32,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Id(u32);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Unit;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct NoFields {}

fn shapes() -> Vec<Shape> {
    vec![
        Shape::Unit,
        Shape::Newtype(1),
        Shape::Tuple(-1, "a".into()),
        Shape::Struct { x: 2 },
        Shape::Nothing(()),
    ]
}

#[test]
fn scalars_at_their_edges() {
    let powers = || (0..64).flat_map(|bit| [1_u64 << bit, (1 << bit) - 1]);
    survives_anywhere(powers().chain([u64::MAX]).collect::<Vec<_>>());
    survives_anywhere(powers().map(|n| !(n as i64)).collect::<Vec<_>>());
    survives((u128::MAX, i128::MIN, i128::MAX, 1_u128, -1_i128));
    survives_anywhere((true, false, 'é', '\0', '🐉', (), Unit, NoFields {}, Id(7)));
    let texts = ["", "\"\\\n\u{1b}\u{feff}\u{fffd}", &"é".repeat(200)];
    survives_anywhere(texts.map(String::from));
}

#[test]
fn floats_that_plain_json_loses() {
    survives_anywhere([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 0.1]);
    survives_anywhere([f64::MAX, f64::MIN_POSITIVE, 5e-324, 1e21, 0.1 + 0.2]);
    survives_anywhere([f32::NAN, f32::INFINITY, -0.0, 0.1, f32::MAX, 1e-45]);
    survives_anywhere(Some(f32::NAN));
    // This one's shortest decimal, read as an f64 and narrowed, is a different f32.
    survives_anywhere(7.038531e-26_f32);
    let spread = (0..=u32::MAX).step_by(1_000_003).map(f32::from_bits);
    survives(spread.collect::<Vec<_>>());
}

#[test]
fn options_inside_options() {
    survives_anywhere([None, Some(None), Some(Some(None)), Some(Some(Some(1)))]);
    survives_anywhere((Some(()), Some(Unit), None::<()>));
}

#[test]
fn enums_bytes_and_empty_containers() {
    survives_anywhere(shapes());
    survives_anywhere(serde_bytes::ByteBuf::from([0, 255, 128]));
    survives_anywhere((Vec::<u8>::new(), BTreeMap::<u8, u8>::new(), [0_u8; 0]));
}

#[test]
fn maps_with_any_key() {
    fn keyed<K: Plain + Ord + Clone>(keys: impl IntoIterator<Item = K>) {
        survives_anywhere(keys.into_iter().zip(0_u8..).collect::<BTreeMap<_, _>>());
    }
    keyed([i64::MIN, 0, 300]);
    keyed([Id(1), Id(2)]);
    keyed([false, true]);
    keyed([(1, 2), (-3, 4)]);
    keyed([Cell { x: 1, y: 2 }]);
    keyed([None, Some("a".to_owned())]);
    keyed(shapes());
    keyed(["1", "true", ""].map(String::from));
}

#[test]
fn keys_that_look_like_markers() {
    for key in ["$float", "$$float", "$some", "$bytes", "$map", "$type", "$"] {
        survives_anywhere(BTreeMap::from([(key.to_owned(), "NaN".to_owned())]));
    }
    #[derive(Debug, Clone, Serialize, Deserialize)]
    enum Renamed {
        #[serde(rename = "$some")]
        Some(()),
    }
    survives_anywhere(Renamed::Some(()));
}

#[test]
fn fields_that_come_and_go_make_many_shapes() {
    macro_rules! sparse {
        ($($field:ident)*) => {{
            #[derive(Debug, Clone, Serialize, Deserialize)]
            #[serde(rename_all = "UPPERCASE")]
            struct Sparse {$(
                #[serde(default, skip_serializing_if = "Option::is_none")]
                $field: Option<u16>,
            )*}
            (0..512_u16).map(|set| {
                let mut bits = (0..).map(|bit| (set >> bit & 1 == 1).then_some(bit));
                Sparse { $($field: bits.next().unwrap(),)* }
            }).collect::<Vec<_>>()
        }};
    }
    survives_anywhere(sparse!(a b c d e f g h i));
}

#[test]
fn sequences_of_unknown_or_misstated_length() {
    #[derive(Debug, Clone, Serialize, Deserialize)]
    struct Stream<const HINT: usize>(#[serde(serialize_with = "hinted::<HINT, _>")] Vec<u32>);

    fn hinted<const HINT: usize, S: Serializer>(items: &[u32], s: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut list = s.serialize_seq((HINT > 0).then_some(HINT))?;
        items.iter().try_for_each(|it| list.serialize_element(it))?;
        list.end()
    }
    for length in [0, 15, 16, 128, 70_000] {
        let items = || (0..length).collect();
        survives((Stream::<0>(items()), Stream::<300>(items()), 7));
    }
}

#[test]
fn types_from_the_crates_that_games_use() {
    bitflags::bitflags! {
        #[derive(Debug, Clone, Serialize, Deserialize)]
        struct Status: u8 { const WET = 1; const BURNING = 2; }
    }
    let mut arena = slotmap::SlotMap::new();
    let keys = ["a", "b", "c"].map(|name| arena.insert(name.to_owned()));
    arena.remove(keys[1]);
    survives_anywhere((
        glam::Vec3::new(0.1, f32::NAN, -0.0),
        glam::Mat4::from_rotation_x(1.0),
        BTreeMap::from([(uuid::Uuid::from_u128(u128::MAX - 5), keys[2])]),
        chrono::DateTime::from_timestamp(1_800_000_000, 5),
        Status::WET | Status::BURNING,
        serde_json::json!({"a": [1, -2, 0.5, null, {"$map": true}], "b": u64::MAX}),
        std::time::Duration::new(1, 2),
        std::net::Ipv4Addr::LOCALHOST,
    ));
    survives_anywhere(HashMap::from([(glam::IVec2::new(1, -1), 'x')]));
    for codec in CODECS {
        let loaded: slotmap::SlotMap<_, String> = load(&file_of(arena.clone(), codec));
        let found = keys.map(|key| loaded.get(key).map(String::as_str));
        assert_eq!(found, [Some("a"), None, Some("c")]);
    }
}

#[test]
fn a_grid_of_sixteen_million_tiles() {
    let grid: Vec<u8> = (0..1_u32 << 24).map(|cell| (cell >> 9) as u8).collect();
    for codec in CODECS {
        assert!(load::<Vec<u8>>(&file_of(grid.clone(), codec)) == grid);
    }
}

#[test]
fn data_that_compresses_only_in_part() {
    let hash = |n: u32| twox_hash::XxHash3_64::oneshot(&n.to_le_bytes()).to_le_bytes();
    let noise = || serde_bytes::ByteBuf::from(Vec::from_iter((0..80_000).flat_map(hash)));
    let state = || (noise(), "a".repeat(600_000), noise());
    assert!(state() == load(&file_of(state(), Codec::Binary)));
    assert!(noise() == load::<serde_bytes::ByteBuf>(&file_of(noise(), Codec::Binary)));
}

#[test]
fn a_value_field_carries_unknown_data_unchanged() {
    let unknown = (
        shapes(),
        0.1_f32,
        Some(None::<u8>),
        u128::MAX,
        BTreeMap::from([((1, 2), 3)]),
    );
    for codec in CODECS {
        let value = unknown.clone();
        let carried: Field<Value> = load(&file_of(Field { value }, codec));
        let back: Field<_> = load(&file_of(carried, codec));
        assert_eq!(unknown, back.value);
    }
}

#[track_caller]
fn refused<T: Plain>(value: T, path: &str, reason: &str) {
    let value = Any(value);
    for codec in CODECS {
        let Err(Error::Unsavable(field)) = to_bytes(&value, codec) else {
            panic!("it saved as {codec:?}");
        };
        assert_eq!(field.path, path);
        assert!(field.reason.contains(reason), "{field}");
    }
}

/// These are read back in release builds too.
#[test]
fn what_serde_would_lose_fails_the_save() {
    let value = vec![Internal::Empty, Internal::Holds { value: u128::MAX }];
    refused(Field { value }, "value[1].value", "would not load");
    refused(vec![Internal::Holds { value: 1_u128 }], "[0]", "u128");
    let rest = BTreeMap::from([("first".to_owned(), 2)]);
    let value = Flat { first: 1, rest };
    refused(Field { value }, "value", "duplicate field `first`");
}

#[test]
fn a_failing_serializer_is_named_by_its_path() {
    let cell = std::cell::RefCell::new(1);
    std::mem::forget(cell.borrow_mut());
    let value = BTreeMap::from([((1, 2), vec![Ok::<_, u8>(cell)])]);
    refused(Field { value }, "value[[1,2]][0].Ok", "borrowed");
}

#[test]
#[cfg(debug_assertions)]
fn debug_builds_find_a_type_that_cannot_load() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Forgetful {
        #[serde(skip_serializing)]
        #[expect(dead_code)]
        items: Vec<u8>,
    }
    let value = Forgetful { items: Vec::new() };
    refused(Field { value }, "value", "missing field `items`");
}

#[test]
fn a_state_loads_through_a_seed() {
    #[derive(Serialize)]
    #[serde(transparent)]
    struct Item {
        name: &'static str,
    }
    impl Save for Item {}

    #[derive(Clone)]
    struct Registry<'a>(&'a [&'static str]);
    impl<'de> DeserializeSeed<'de> for Registry<'_> {
        type Value = Item;

        fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Item, D::Error> {
            let saved = <&str>::deserialize(deserializer)?;
            let name = self.0.iter().find(|name| **name == saved);
            let name = name.ok_or_else(|| serde::de::Error::custom("no such item"))?;
            Ok(Item { name })
        }
    }
    let schema = Schema::seeded().unwrap();
    for codec in CODECS {
        let encoded = schema.encode(&Item { name: "axe" }, &codec.into());
        let file = parse(encoded.unwrap().bytes).unwrap();
        let loaded = schema.decode_seed(&file, Registry(&["bow", "axe"]));
        assert_eq!(loaded.unwrap().state.name, "axe");
        let unknown = schema.decode_seed(&file, Registry(&["bow"]));
        assert_matches!(unknown.map(drop), Err(Error::Unfit(_)));
    }
}
