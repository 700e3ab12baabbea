//! Slots as a menu sees and manages them.

use std::assert_matches;
use std::time::{Duration, UNIX_EPOCH};

use savekeep::{EntryId, Error, Health, Migrations, Save, Saves, SlotInfo};
use savekeep_tests::{Counter, TestStore, each_pair};
use serde::{Deserialize, Serialize};

use crate::assert_fails;

#[derive(Serialize, Deserialize)]
struct Quest<const VERSION: u32 = 1> {
    room: String,
    #[serde(skip)]
    picture: Vec<u8>,
}

impl<const VERSION: u32> Save for Quest<VERSION> {
    const VERSION: u32 = VERSION;
    const KIND: Option<&'static str> = Some("quest");
    const BUILD: Option<&'static str> = Some("1.2.3");

    fn migrations() -> Migrations {
        (1..VERSION).fold(Migrations::new(), |steps, from| {
            steps.step(from, |it: Self| it)
        })
    }

    fn title(&self) -> Option<String> {
        Some("Zoë's \"run\"".repeat(200))
    }

    fn played(&self) -> Duration {
        Duration::from_millis(760_500)
    }

    fn summary(&self) -> impl Serialize {
        &self.room
    }

    fn thumbnail(&self) -> Option<Vec<u8>> {
        Some(self.picture.clone())
    }
}

#[derive(Serialize, Deserialize)]
struct Settings;

impl Save for Settings {
    const KIND: Option<&'static str> = Some("settings");
}

fn quest<const VERSION: u32>(room: &str) -> Quest<VERSION> {
    Quest {
        room: room.into(),
        picture: (0..=255).cycle().take(40_000).collect(),
    }
}

fn save_at<T: Save + serde::de::DeserializeOwned>(
    store: &TestStore,
    second: u64,
    name: &str,
    state: T,
) {
    let clock = move || UNIX_EPOCH + Duration::from_secs(second);
    let saves = Saves::new(store.storage.clone(), clock).with_codec(store.pair.codec);
    saves.slot(name).unwrap().save(&state).unwrap();
}

fn names(slots: &[SlotInfo]) -> Vec<&str> {
    slots.iter().map(|slot| slot.name.as_str()).collect()
}

#[test]
fn a_menu_gets_all_that_the_game_supplied() {
    each_pair(|store| {
        save_at(store, 9, "Main", quest::<1>("Hill"));
        let [slot] = &store.saves().list().unwrap()[..] else {
            panic!("not one slot");
        };
        let (header, expected) = (slot.header.as_ref().unwrap(), quest::<1>("Hill"));
        assert_eq!(
            (slot.name.as_str(), slot.size),
            ("main", store.head().len() as u64)
        );
        assert_eq!(
            (&header.title, header.played),
            (&expected.title(), expected.played())
        );
        assert_eq!(header.summary.as_str(), Some("Hill"));
        assert_eq!(header.build.as_deref(), Some("1.2.3"));
        assert_eq!(header.saved_at, UNIX_EPOCH + Duration::from_secs(9));
        assert_eq!(
            store.saves().thumbnail("main").unwrap(),
            Some(expected.picture)
        );
    });
}

#[test]
fn listing_looks_at_the_header_alone() {
    each_pair(|store| {
        save_at(store, 1, "main", quest::<1>("Hill"));
        let mut bytes = store.head();
        let end = bytes.len();
        bytes[end - 10..].fill(0);
        store.swap_head(Some(&bytes));
        assert_matches!(store.saves().list().unwrap()[0].health, Health::Good);
    });
}

#[test]
fn bad_slots_are_listed_as_such_and_other_kinds_stay_out() {
    each_pair(|store| {
        let saves = store.saves();
        assert!(saves.most_recent::<Quest>().unwrap().is_none());
        save_at(store, 3, "good", quest::<1>("Hill"));
        save_at(store, 2, "main", quest::<1>("Cave"));
        save_at(store, 1, "newer", quest::<2>("Moon"));
        save_at(store, 4, "settings", Settings);
        store.swap_head(Some(b"junk"));

        assert_eq!(
            names(&saves.list().unwrap()),
            ["good", "main", "newer", "settings"]
        );
        let menu = saves.list_of::<Quest>().unwrap();
        assert_eq!(names(&menu), ["good", "main", "newer"]);
        let health = menu.iter().map(|slot| &slot.health).collect::<Vec<_>>();
        assert_matches!(health[..], [Health::Good, Health::Damaged, Health::TooNew]);
        assert_eq!(
            menu[1].header.as_ref().unwrap().summary.as_str(),
            Some("Cave")
        );
        let recent = saves.most_recent::<Quest>().unwrap().unwrap();
        assert_eq!(recent.name.as_str(), "good");
    });
}

#[test]
fn slots_copy_and_rename_with_their_history_and_replace_nothing() {
    each_pair(|store| {
        let saves = store.saves();
        store
            .count(1..=3)
            .checkpoint("boss", &Counter::at(2))
            .unwrap();
        let before = store.contents();
        saves.slot("other").unwrap().save(&Counter::at(9)).unwrap();
        assert_fails!(saves.copy("main", "other"), Error::Occupied { .. });
        assert_fails!(saves.rename("other", "main"), Error::Occupied { .. });
        assert_fails!(saves.rename("main", "MAIN"), Error::Occupied { .. });
        assert_fails!(saves.copy("none", "new"), Error::NotFound { .. });
        assert_fails!(saves.copy("main", "my save"), Error::BadName(_));

        saves.copy("main", "copy").unwrap();
        saves.delete("main").unwrap();
        assert!(saves.history("main").unwrap().is_empty());
        saves.rename("copy", "main").unwrap();
        assert_eq!(store.contents(), before);
        assert_eq!(names(&saves.list().unwrap()), ["main", "other"]);
    });
}

#[test]
fn a_checkpoint_outlasts_retention_until_it_is_replaced_or_discarded() {
    each_pair(|store| {
        let saves = store.saves().with_retention(|_, _| false);
        let mut slot = saves.slot("main").unwrap();
        for count in [1, 2] {
            slot.checkpoint("SAV", &Counter::at(count)).unwrap();
        }
        for count in 3..10 {
            slot.save(&Counter::at(count)).unwrap();
        }
        let id = EntryId::checkpoint("sav");
        let ids = saves.history("main").unwrap().into_iter().map(|it| it.id);
        assert_eq!(ids.collect::<Vec<_>>(), [EntryId::Revision(7), id.clone()]);
        assert_eq!(slot.load_entry(&id).unwrap().checked(), 2);

        saves.rollback("main", &id).unwrap();
        assert_eq!(store.load().0, Some(2));
        saves.discard("main", &id).unwrap();
        assert_fails!(slot.load_entry(&id), Error::NotFound { .. });
    });
}

#[test]
fn save_refuses_a_slot_that_it_never_loaded_and_overwrite_can_be_undone() {
    each_pair(|store| {
        store.count([1]);
        let mut slot = store.slot();
        let error = slot.save(&Counter::at(0)).unwrap_err();
        assert!(error.to_string().contains("`overwrite`"), "{error}");
        let old = store.head();
        slot.overwrite(&Counter::at(0)).unwrap();
        store.count(1..20);
        assert!(store.keeps(&old));
    });
}
