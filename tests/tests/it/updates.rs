//! What a game update does to a slot.

use std::assert_matches;
use std::collections::BTreeMap;

use savekeep::testing::check_samples;
use savekeep::{Codec, Error, Migrations, Notice, Reason, Save, Value};
use savekeep_tests::{TestStore, each_pair};
use serde::de::{DeserializeOwned, DeserializeSeed};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{assert_fails, assert_told};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct V1 {
    stage: u32,
    pets: u32,
}

impl Save for V1 {}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct WithoutPets {
    stage: u32,
}

impl Save for WithoutPets {}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct V2 {
    stage: u32,
    gold: u32,
}

impl Save for V2 {
    const VERSION: u32 = 2;

    fn migrations() -> Migrations {
        Migrations::new().try_step(1, |V1 { stage, pets }| {
            let gold = pets.checked_mul(100).ok_or("too many pets")?;
            Ok::<_, &str>(V2 { stage, gold })
        })
    }

    fn repair(&mut self) -> Vec<String> {
        let stage = self.stage;
        self.stage = stage.min(99);
        Vec::from_iter((stage > 99).then(|| format!("stage {stage} became 99")))
    }

    fn validate(&self) -> Result<(), String> {
        match self.stage {
            0 => Err("stage 0".into()),
            _ => Ok(()),
        }
    }
}

fn saved_v1(store: &TestStore, stage: u32, pets: u32) -> Vec<u8> {
    let mut slot = store.saves().slot("main").unwrap();
    slot.overwrite(&V1 { stage, pets }).unwrap();
    store.head()
}

/// Plays many sessions, so that only lasting copies of the old save remain.
fn play_on<T: Save + DeserializeOwned>(store: &TestStore) -> Vec<Reason> {
    let saves = store.saves().with_retention(|_, _| false);
    for _ in 0..10 {
        let mut slot = saves.slot::<T>("main").unwrap();
        let state = slot.load().unwrap().unwrap();
        slot.save(&state).unwrap();
    }
    let history = saves.history("main").unwrap();
    history.iter().filter_map(|entry| entry.reason).collect()
}

#[test]
fn the_save_from_before_a_migration_is_kept() {
    each_pair(|store| {
        let old = saved_v1(store, 120, 2);
        let mut slot = store.saves().slot("main").unwrap();
        let (state, report) = slot.load_with_report().unwrap();
        let (stage, gold) = (99, 200);
        assert_eq!(state, Some(V2 { stage, gold }));
        assert_told!(report, Notice::Migrated { from: 1, to: 2 });
        assert_told!(report, Notice::Repaired(_));
        assert_eq!(
            play_on::<V2>(store),
            [Reason::BeforeMigration, Reason::Loaded]
        );
        assert!(store.keeps(&old));
    });
}

#[test]
fn the_last_save_with_a_dropped_field_is_reported_and_kept() {
    each_pair(|store| {
        let old = saved_v1(store, 1, 2);
        let mut slot = store.saves().slot::<WithoutPets>("main").unwrap();
        let (_, report) = slot.load_with_report().unwrap();
        assert_eq!(report.notices, [Notice::Unread(vec!["pets".into()])]);
        assert_eq!(
            play_on::<WithoutPets>(store),
            [Reason::UnreadFields, Reason::Loaded]
        );
        assert!(store.keeps(&old));
    });
}

#[test]
fn a_failed_step_changes_nothing_and_does_not_fall_back() {
    each_pair(|store| {
        saved_v1(store, 1, 1);
        saved_v1(store, 2, u32::MAX);
        let before = store.contents();
        let mut slot = store.saves().slot("main").unwrap();
        assert_fails!(slot.load(), Error::Migration { .. });
        assert_fails!(
            slot.save(&V2 { stage: 1, gold: 0 }),
            Error::NotLoaded { .. }
        );
        assert_eq!(store.contents(), before);

        slot.overwrite(&V2 { stage: 1, gold: 0 }).unwrap();
        assert!(play_on::<V2>(store).contains(&Reason::Unfit));
        assert!(store.keeps(&before.head.unwrap()));
    });
}

#[test]
fn an_old_build_neither_loads_nor_overwrites_a_newer_save() {
    each_pair(|store| {
        saved_v1(store, 1, 1);
        play_on::<V2>(store);
        let before = store.contents();
        let mut slot = store.saves().slot("main").unwrap();
        assert_fails!(slot.load(), Error::TooNew { .. });
        assert_fails!(
            slot.overwrite(&V1 { stage: 1, pets: 0 }),
            Error::TooNew { .. }
        );
        assert_eq!(store.contents(), before);
    });
}

#[test]
fn a_state_that_would_not_load_leaves_the_old_save() {
    #[derive(Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        numbers: BTreeMap<String, u128>,
    }
    impl Save for Flat {}

    each_pair(|store| {
        saved_v1(store, 1, 1);
        let before = store.contents();
        let numbers = BTreeMap::from([("seed".into(), u128::MAX)]);
        let mut slot = store.saves().slot("main").unwrap();
        let error = slot.overwrite(&Flat { numbers }).unwrap_err();
        assert_matches!(&error, Error::Unsavable { field, .. } if field.path == "seed");

        let mut slot = store.saves().slot("main").unwrap();
        slot.load().unwrap();
        assert_fails!(slot.save(&V2 { stage: 0, gold: 0 }), Error::Invalid { .. });
        let mut slot = store.saves().with_size_limit(50).slot("main").unwrap();
        assert_fails!(slot.load(), Error::TooLarge { .. });
        assert_fails!(
            slot.overwrite(&V2 { stage: 1, gold: 0 }),
            Error::TooLarge { .. }
        );
        assert_eq!(store.contents(), before);
    });
}

#[test]
fn a_slot_loads_through_a_seed() {
    #[derive(Serialize)]
    struct Index(usize);
    impl Save for Index {}

    #[derive(Clone)]
    struct Offset<'a>(&'a usize);
    impl<'de> DeserializeSeed<'de> for Offset<'_> {
        type Value = Index;

        fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Index, D::Error> {
            Ok(Index(usize::deserialize(deserializer)? + self.0))
        }
    }
    each_pair(|store| {
        let mut slot = store.saves().seeded_slot("main").unwrap();
        slot.save(&Index(1)).unwrap();
        let (loaded, _) = slot.load_seed(Offset(&10)).unwrap();
        assert_eq!(loaded.unwrap().0, 11);
        slot.save(&Index(2)).unwrap();
    });
}

#[test]
fn a_serde_json_save_is_adopted_once_through_the_migrations() {
    each_pair(|store| {
        let old = br#"{"stage":7,"pets":3}"#;
        let mut slot = store.saves().slot::<V2>("main").unwrap();
        assert_fails!(slot.adopt_json(b"{\"stage\":7}", None), Error::Unfit { .. });
        assert!(slot.adopt_json(old, None).unwrap());
        let (state, report) = slot.load_with_report().unwrap();
        assert_eq!((state.unwrap().gold, report.notices), (300, vec![]));
        slot.save(&V2 { stage: 8, gold: 0 }).unwrap();
        assert!(!slot.adopt_json(old, None).unwrap());
        assert_eq!(slot.load().unwrap().unwrap().stage, 8);

        slot.delete().unwrap();
        assert!(!slot.adopt_json(old, None).unwrap());
        assert!(slot.load().unwrap().is_none());
        assert_eq!(store.saves().names().unwrap(), []);
    });
}

#[test]
fn the_sample_check_fails_for_a_lost_field_a_bad_fit_and_a_missing_version() {
    fn complaint<T: Save + DeserializeOwned>(folder: &std::path::Path, sample: T) -> String {
        let check = std::panic::AssertUnwindSafe(|| check_samples(folder, &sample));
        let panic = std::panic::catch_unwind(check).unwrap_err();
        *panic.downcast().unwrap()
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let (v1, v2) = (V1 { stage: 1, pets: 1 }, V2 { stage: 1, gold: 1 });
    let write = |name: &str, bytes| std::fs::write(folder.join(name), bytes).unwrap();
    write(
        "v2.sav",
        savekeep::format::to_bytes(&v2, Codec::Json).unwrap(),
    );
    assert!(complaint(folder, V2 { ..v2 }).contains("version 1 has no sample"));

    write(
        "v1.sav",
        savekeep::format::to_bytes(&v1, Codec::Json).unwrap(),
    );
    check_samples(folder, &v2);
    assert!(complaint(folder, V1 { ..v1 }).contains("v2.sav: the save's version is too new"));
    std::fs::remove_file(folder.join("v2.sav")).unwrap();
    assert!(complaint(folder, WithoutPets { stage: 1 }).ends_with("would be lost: pets"));

    #[derive(Serialize, Deserialize)]
    struct Demanding {
        mods: Value,
        horses: u8,
    }
    impl Save for Demanding {}
    let (mods, horses) = (Value::Null, 0);
    assert!(complaint(folder, Demanding { mods, horses }).contains("missing field"));
}
