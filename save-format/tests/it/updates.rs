//! What a patch may change about a type, alike in both codecs.

use std::assert_matches;
use std::collections::BTreeMap;

use savekeep_format::{FieldError, Migrations, TooNew, Value, from_bytes};
use serde_json::json;

use crate::*;

/// Saves `old` and loads it as `New`, and checks that the codecs agree.
#[track_caller]
fn patched<New: Plain>(old: impl Plain + Clone) -> Result<(New, Vec<String>), Error> {
    let [binary, json] = CODECS.map(|codec| {
        let decoded = decode::<New>(&file_of(old.clone(), codec));
        decoded.map(|decoded| (decoded.state.0, decoded.unread))
    });
    assert_eq!(format!("{binary:?}"), format!("{json:?}"));
    binary
}

#[track_caller]
fn unfit<New: Plain>(old: impl Plain + Clone) -> String {
    match patched::<New>(old) {
        Err(Error::Unfit(field @ FieldError { .. })) => field.to_string(),
        other => panic!("{other:?}"),
    }
}

macro_rules! saved {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}

saved! {
    struct Hero { gold: u16, level: u16, speed: f32, class: Class }
    enum Class { Mage, Rogue { daggers: u8 } }
    struct Party<T> { heroes: Vec<T> }
}

fn party() -> Party<Hero> {
    let hero = |class| Hero {
        gold: 50,
        level: 2,
        speed: 0.1,
        class,
    };
    Party {
        heroes: vec![hero(Class::Mage), hero(Class::Rogue { daggers: 3 })],
    }
}

#[test]
fn fields_and_variants_can_be_reordered_added_aliased_and_widened() {
    saved! {
        struct New {
            class: NewClass,
            #[serde(default)] mana: u8,
            level: Option<i64>,
            #[serde(alias = "gold")] coins: u128,
            speed: f64,
        }
        enum NewClass { Bard, #[serde(alias = "Rogue")] Thief { daggers: f32 }, Mage }
    }
    let new = |class| New {
        class,
        mana: 0,
        level: Some(2),
        coins: 50,
        speed: 0.1,
    };
    let heroes = vec![new(NewClass::Mage), new(NewClass::Thief { daggers: 3.0 })];
    assert_eq!(patched(party()), Ok((Party { heroes }, vec![])));
}

#[test]
fn two_fields_of_one_type_keep_their_values_when_swapped() {
    saved! { struct Swapped { level: u16, gold: u16, speed: f32, class: Class } }
    let (party, _) = patched::<Party<Swapped>>(party()).unwrap();
    assert_eq!((party.heroes[1].gold, party.heroes[1].level), (50, 2));
}

#[test]
fn nothing_fills_a_named_field_by_position() {
    saved! {
        struct Stats { gold: u16, level: u16 }
        // Its field list is ["gold", "level"] too.
        struct Merged { #[serde(alias = "level")] gold: u16 }
    }
    assert!(unfit::<Stats>((50, 2)).contains("invalid type: sequence"));
    assert!(unfit::<Stats>(BTreeMap::from([(0, 50), (1, 2)])).contains("not a field name"));
    assert!(unfit::<Class>(0).contains("names no variant"));
    assert!(unfit::<Merged>(Stats { gold: 50, level: 2 }).contains("duplicate field"));
    assert!(unfit::<(u8, u8)>((1, 2, 3)).contains("invalid length 3"));
}

#[test]
fn a_swallowed_error_does_not_shift_the_values_after_it() {
    fn or_default<'de, D: serde::Deserializer<'de>>(d: D) -> Result<Vec<String>, D::Error> {
        Ok(Vec::deserialize(d).unwrap_or_default())
    }
    saved! {
        struct Old { tags: Vec<u8>, gold: u8 }
        struct New { #[serde(deserialize_with = "or_default")] tags: Vec<String>, gold: u8 }
    }
    let tags = vec![1, 2];
    for codec in CODECS {
        let file = file_of(
            Old {
                tags: tags.clone(),
                gold: 50,
            },
            codec,
        );
        assert_matches!(decode::<New>(&file), Err(Error::Unfit(_)));
    }
}

#[test]
fn a_save_that_no_longer_fits_names_the_path() {
    saved! {
        struct Field<T> { class: T }
        enum OnlyMage { Mage }
        enum Armed { Mage, Rogue { daggers: u8, swords: u8 } }
        enum Named { Mage, Rogue { daggers: String } }
    }
    assert_eq!(
        unfit::<Party<Field<OnlyMage>>>(party()),
        "at `heroes[1].class`: unknown variant `Rogue`, expected `Mage`"
    );
    assert_eq!(
        unfit::<Party<Field<Armed>>>(party()),
        "at `heroes[1].class.Rogue`: missing field `swords`"
    );
    assert_eq!(
        unfit::<Party<Field<Named>>>(party()),
        "at `heroes[1].class.Rogue.daggers`: invalid type: integer `3`, expected a string"
    );
    assert_eq!(
        unfit::<BTreeMap<String, u8>>(json!({"a b": 256})),
        "at `[\"a b\"]`: invalid value: integer `256`, expected u8"
    );
    assert!(!unfit::<OnlyMage>("\u{1b}[2J".to_owned()).contains('\u{1b}'));
}

#[test]
fn fields_that_the_type_does_not_read_are_reported() {
    saved! {
        struct Less { gold: u16, level: u16, class: LessClass }
        enum LessClass { Mage, Rogue {} }
    }
    let (_, unread) = patched::<Party<Less>>(party()).unwrap();
    assert_eq!(unread, ["heroes[].class.Rogue.daggers", "heroes[].speed"]);
}

#[test]
fn so_are_those_that_serde_drops_from_its_buffers() {
    saved! {
        #[serde(tag = "type")]
        enum Thing { Door { locked: bool }, Chest { #[serde(alias = "gold")] coins: u8 } }
        struct Flat { #[serde(flatten)] party: Party<Thing> }
    }
    let old = json!({"pets": 1, "heroes": [
        {"type": "Door", "locked": true},
        {"type": "Chest", "locked": true, "gold": 5},
    ]});
    let (_, unread) = patched::<Flat>(old).unwrap();
    assert_eq!(unread, ["heroes[].locked", "pets"]);
}

#[test]
fn a_structs_own_tag_is_not_an_unread_field() {
    saved! { #[serde(tag = "type")] struct Tagged { gold: u8 } }
    let tagged = Tagged { gold: 1 };
    assert_eq!(patched(tagged.clone()), Ok((tagged, vec![])));
}

saved! {
    struct V1 { stage: u32 }
    struct V2 { stage: u32, copper: u32 }
    struct V3 { stage: u32, silver: u32, copper: u32 }
}

impl Save for V1 {}

impl Save for V3 {
    const VERSION: u32 = 3;

    fn migrations() -> Migrations {
        Migrations::new()
            .try_step(2, |mut save: Value| {
                let copper = save["copper"].as_u64().filter(|copper| *copper > 0);
                let copper = copper.ok_or("the purse is empty")?;
                save.insert("silver", copper / 100);
                save.insert("copper", copper % 100);
                Ok::<_, &str>(save)
            })
            .step(1, |V1 { stage }| V2 {
                stage,
                copper: stage * 75,
            })
    }
}

#[test]
fn migrations_chain_through_types_and_values() {
    for codec in CODECS {
        let migrate = |stage| from_bytes::<V3>(to_bytes(&V1 { stage }, codec).unwrap());
        let (stage, silver, copper) = (3, 2, 25);
        assert_eq!(
            migrate(3),
            Ok(V3 {
                stage,
                silver,
                copper
            })
        );
        assert_eq!(
            migrate(0).unwrap_err().to_string(),
            "cannot migrate: the step from version 2 failed: the purse is empty"
        );
        let newer = to_bytes(&migrate(3).unwrap(), codec).unwrap();
        let (found, supported) = (3, 1);
        assert_eq!(
            from_bytes::<V1>(newer),
            Err(Error::TooNew(TooNew::Save { found, supported }))
        );
    }
}

#[test]
fn a_broken_chain_is_an_error_before_anything_is_read() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Steps<const VERSION: u32, const A: u32, const B: u32>;
    impl<const VERSION: u32, const A: u32, const B: u32> Save for Steps<VERSION, A, B> {
        const VERSION: u32 = VERSION;

        fn migrations() -> Migrations {
            Migrations::new().step(A, |()| ()).step(B, |()| ())
        }
    }
    fn problem<T: Save + Plain>() -> String {
        Schema::<T>::new().unwrap_err().to_string()
    }
    assert!(Schema::<Steps<3, 1, 2>>::new().is_ok());
    assert!(problem::<Steps<4, 1, 3>>().ends_with("no step from version 2 to 3"));
    assert!(problem::<Steps<2, 1, 1>>().ends_with("two steps from version 1"));
    assert!(problem::<Steps<2, 1, 2>>().ends_with("from version 2, but VERSION is 2"));
    assert!(problem::<Steps<0, 1, 2>>().ends_with("versions start at 1"));
}

#[test]
fn a_step_reports_what_serde_drops_from_its_buffers() {
    saved! {
        #[serde(tag = "type")]
        enum Weapon { Sword { #[serde(alias = "dmg")] damage: u8, mods: Value } }
        struct Sharpened(u8);
    }
    impl Save for Sharpened {
        const VERSION: u32 = 2;

        fn migrations() -> Migrations {
            Migrations::new().step(1, |Weapon::Sword { damage, .. }| damage * 2)
        }
    }
    for codec in CODECS {
        let old = json!({"type": "Sword", "dmg": 4, "mods": 1, "rune": 2});
        let new = Schema::new().unwrap().decode(&file_of(old, codec)).unwrap();
        assert_eq!((new.state, new.unread), (Sharpened(8), vec!["rune".into()]));
    }
}

#[test]
fn a_long_key_above_many_records_is_not_worked_over_for_each() {
    saved! { struct Gold { gold: u8 } }
    let key = "k".repeat(2_000_000);
    let old = json!({"gold": 1, &key: vec![json!({"a": 0}); 10_000]});
    let start = std::time::Instant::now();
    let decoded = decode::<Gold>(&file_of(old, Codec::Binary)).unwrap();
    assert!(decoded.unread == [key]);
    assert!(start.elapsed().as_secs() < 5);
}

/// Serde's own limit, which `docs/migrations.md` states.
#[test]
fn inside_a_tagged_enum_serde_goes_by_position() {
    saved! {
        #[serde(tag = "type")]
        enum Unit { Pet, Hero { stats: Stats } }
        struct Stats { level: u8, gold: u8 }
    }
    let stats = Stats { level: 50, gold: 2 };
    let old = json!({"type": 1, "stats": [50, 2]});
    assert_eq!(patched(old), Ok((Unit::Hero { stats }, vec![])));
}
