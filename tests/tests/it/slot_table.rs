//! What a game does with each thing that it can find in its slot.

use savekeep::{Codec, Error, Migrations, Notice, Report, Save};
use savekeep_tests::{TestStore, each_pair};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{assert_fails, assert_told};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Hero {
    level: u32,
}

impl Save for Hero {
    const VERSION: u32 = 2;
    const KIND: Option<&'static str> = Some("hero");

    fn migrations() -> Migrations {
        Migrations::new().step(1, |old: Older| Hero { level: old.rank })
    }

    fn validate(&self) -> Result<(), String> {
        if self.level == 0 {
            Err("level is 0".into())
        } else {
            Ok(())
        }
    }
}

/// What other builds and other games write.
macro_rules! other_saves {
    ($($name:ident { $field:ident }: version $version:literal of $kind:literal;)*) => {$(
        #[derive(Serialize, Deserialize)]
        struct $name {
            $field: u32,
        }

        impl Save for $name {
            const VERSION: u32 = $version;
            const KIND: Option<&'static str> = Some($kind);

            fn migrations() -> Migrations {
                (1..$version).fold(Migrations::new(), |chain, from| chain.step(from, |same: savekeep::Value| same))
            }
        }
    )*};
}

other_saves! {
    Older { rank }: version 1 of "hero";
    Newer { level }: version 99 of "hero";
    Foreign { level }: version 2 of "racer";
    Unfit { renamed }: version 2 of "hero";
    Invalid { level }: version 2 of "hero";
}

const NEW_GAME: Hero = Hero { level: 1 };

fn start(store: &TestStore) -> Result<(Hero, Report), Error> {
    store.reopen().slot("main")?.load_or_start(|| NEW_GAME)
}

fn play_to_level_7(store: &TestStore) {
    let mut slot = store.saves().slot("main").unwrap();
    (5..=7).for_each(|level| slot.overwrite(&Hero { level }).unwrap());
}

fn saved_now(store: &TestStore) -> Option<Hero> {
    let (hero, report) = store
        .reopen()
        .slot("main")
        .unwrap()
        .load_with_report()
        .unwrap();
    assert!(report.notices.is_empty(), "{:?}", report.notices);
    hero
}

fn file_of(state: &(impl Save + DeserializeOwned), store: &TestStore, codec: Codec) -> Vec<u8> {
    let elsewhere = TestStore::new(store.pair);
    elsewhere
        .saves()
        .with_codec(codec)
        .slot("main")
        .unwrap()
        .save(state)
        .unwrap();
    elsewhere.head()
}

/// A JSON save after a player has had it in an editor.
fn edited(store: &TestStore, replacement: &str) -> Vec<u8> {
    let text = String::from_utf8(file_of(&Hero { level: 7 }, store, Codec::Json)).unwrap();
    assert_eq!(text.matches("\"level\": 7").count(), 1);
    text.replace("\"level\": 7", replacement).into_bytes()
}

fn unreadable(store: &TestStore) -> [Vec<u8>; 5] {
    let good = file_of(&Hero { level: 7 }, store, store.pair.codec);
    let cut_short = good[..good.len() - 5].to_vec();
    [
        vec![],
        cut_short,
        vec![0; good.len()],
        b"no save".into(),
        edited(store, "\"level\": 7,,"),
    ]
}

fn badly_edited(store: &TestStore) -> [Vec<u8>; 3] {
    ["\"level\": \"high\"", "\"levle\": 7", "\"level\": 0"].map(|text| edited(store, text))
}

#[test]
fn an_empty_slot_starts_new_and_saves_at_once() {
    each_pair(|store| {
        let (hero, report) = start(store).unwrap();
        assert_eq!((hero, report.notices.len()), (NEW_GAME, 0));
        assert_eq!(saved_now(store), Some(NEW_GAME));
    });
}

#[test]
fn a_deleted_file_starts_new_and_mentions_history() {
    each_pair(|store| {
        play_to_level_7(store);
        store.swap_head(None);
        let (hero, report) = start(store).unwrap();
        assert_eq!(hero, NEW_GAME);
        assert_told!(report, Notice::HistoryRemains { revision: 3 });
        assert_eq!(saved_now(store), Some(NEW_GAME));
        store
            .saves()
            .rollback("main", &"3".parse().unwrap())
            .unwrap();
        assert_eq!(saved_now(store), Some(Hero { level: 7 }));
    });
}

#[test]
fn damage_and_bad_edits_resume_from_the_newest_good_copy() {
    each_pair(|store| {
        play_to_level_7(store);
        for bytes in unreadable(store).into_iter().chain(badly_edited(store)) {
            store.swap_head(Some(&bytes));
            let mut slot = store.saves().slot("main").unwrap();
            let (hero, report) = slot.load_or_start(|| NEW_GAME).unwrap();
            assert_eq!(hero, Hero { level: 7 });
            assert_told!(report, Notice::Recovered { .. });
            slot.save(&hero).unwrap();
            assert!(
                bytes.is_empty() || store.keeps(&bytes),
                "{}",
                bytes.escape_ascii()
            );
        }
    });
}

#[test]
fn damage_with_no_good_copy_is_kept_and_the_game_starts_new() {
    each_pair(|store| {
        for bytes in unreadable(store) {
            let store = &TestStore::new(store.pair);
            store.swap_head(Some(&bytes));
            assert_fails!(
                store.saves().slot::<Hero>("main").unwrap().load(),
                Error::Damaged { .. }
            );
            let (hero, report) = start(store).unwrap();
            assert_eq!(hero, NEW_GAME);
            let [Notice::StartedOver { kept_as, .. }] = &report.notices[..] else {
                panic!("{:?}", report.notices);
            };
            let history = store.saves().history("main").unwrap();
            let kept = history.iter().find(|entry| entry.id == *kept_as).unwrap();
            assert!(kept.size == bytes.len() as u64 && store.keeps(&bytes));
            assert_eq!(saved_now(store), Some(NEW_GAME));
        }
    });
}

#[test]
fn an_older_version_migrates_and_resumes() {
    each_pair(|store| {
        store
            .saves()
            .slot("main")
            .unwrap()
            .save(&Older { rank: 9 })
            .unwrap();
        let (hero, report) = start(store).unwrap();
        assert_eq!(hero, Hero { level: 9 });
        assert_told!(report, Notice::Migrated { from: 1, to: 2 });
    });
}

#[test]
fn a_good_edit_loads_and_says_so() {
    each_pair(|store| {
        play_to_level_7(store);
        store.swap_head(Some(&edited(store, "\"level\": 70")));
        let (hero, report) = start(store).unwrap();
        assert_eq!(hero, Hero { level: 70 });
        assert_told!(report, Notice::Edited);
    });
}

#[test]
fn an_intact_save_that_cannot_be_used_stops_the_game_despite_good_copies() {
    each_pair(|store| {
        play_to_level_7(store);
        let codec = store.pair.codec;
        let refusal = |bytes: Vec<u8>| {
            store.swap_head(Some(&bytes));
            let before = store.contents();
            let mut slot = store.saves().slot("main").unwrap();
            let error = slot.load_or_start(|| NEW_GAME).unwrap_err();
            assert_fails!(
                slot.save(&NEW_GAME),
                Error::NotLoaded { .. } | Error::TooNew { .. }
            );
            assert_eq!(store.contents(), before);
            Err::<(), _>(error)
        };
        assert_fails!(
            refusal(file_of(&Newer { level: 7 }, store, codec)),
            Error::TooNew { .. }
        );
        assert_fails!(
            store.saves().slot("main").unwrap().overwrite(&NEW_GAME),
            Error::TooNew { .. }
        );
        assert_fails!(
            refusal(file_of(&Foreign { level: 7 }, store, codec)),
            Error::WrongKind { .. }
        );
        assert_fails!(
            refusal(file_of(&Unfit { renamed: 7 }, store, codec)),
            Error::Unfit { .. }
        );
        assert_fails!(
            refusal(file_of(&Invalid { level: 0 }, store, codec)),
            Error::Invalid { .. }
        );
    });
}

#[test]
fn a_bad_edit_with_no_good_copy_stops_the_game() {
    each_pair(|store| {
        for bytes in badly_edited(store) {
            store.swap_head(Some(&bytes));
            let before = store.contents();
            assert_fails!(start(store), Error::Unfit { .. } | Error::Invalid { .. });
            assert_eq!(store.contents(), before);
        }
    });
}

#[test]
fn a_damaged_save_of_a_newer_build_does_not_fall_back_to_an_older_builds() {
    each_pair(|store| {
        play_to_level_7(store);
        store
            .saves()
            .slot("main")
            .unwrap()
            .overwrite(&Newer { level: 50 })
            .unwrap();
        store.storage.damage("main");
        let before = store.contents();
        assert_fails!(start(store), Error::TooNew { .. });
        assert_eq!(store.contents(), before);
    });
}
