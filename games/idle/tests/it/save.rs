use std::time::Duration;

use savekeep::storage::MemoryStorage;
use savekeep::{Codec, Error, Notice, SaveFile, Saves};
use savekeep_idle::{Game, IdleSave};

use crate::rules::OPENING;

const PLAIN: &str = r#"{"save_version":1,"stage":4,"player":{"gold":11,"xp":4,"level":2,"click_upgrade_level":1},"enemy_health":50}"#;

fn load_edited(from: &str, to: &str) -> Result<(Game, Vec<String>), Error> {
    let saves = savekeep::open_with(MemoryStorage::default());
    let file = SaveFile::import(PLAIN.replace(from, to).into(), None, &saves.options());
    saves.import("idle", &file.unwrap())?;
    let (save, report) = saves.slot::<IdleSave>("idle")?.load_with_report()?;
    let repairs = report
        .notices
        .into_iter()
        .filter_map(|notice| match notice {
            Notice::Repaired(what) => Some(what),
            _ => None,
        });
    Ok((save.unwrap().game(), repairs.collect()))
}

fn plain(saves: &Saves) -> String {
    let (file, _) = saves.read("idle").unwrap().unwrap();
    file.to_plain_json(&saves.options()).unwrap()
}

#[test]
fn the_plain_json_is_what_other_programs_write() {
    for codec in [Codec::Binary, Codec::Json] {
        let saves = savekeep::open_with(MemoryStorage::default()).with_codec(codec);
        let save = IdleSave::new(&OPENING, Duration::from_secs(90));
        saves.slot("idle").unwrap().save(&save).unwrap();
        assert_eq!(plain(&saves), PLAIN);
    }
    assert_eq!(load_edited("", "").unwrap(), (OPENING, vec![]));
}

#[test]
fn every_released_version_still_loads() {
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");
    savekeep::testing::check_samples(samples, &IdleSave::new(&OPENING, Duration::ZERO));
}

#[test]
fn health_and_xp_are_clamped_and_reported() {
    for (from, to, enemy_health, xp, report) in [
        (
            ":50",
            ":0",
            1,
            4,
            "enemy health 0 was out of range and is now 1",
        ),
        (
            ":50",
            ":51",
            50,
            4,
            "enemy health 51 was out of range and is now 50",
        ),
        (
            "\"xp\":4",
            "\"xp\":35",
            50,
            34,
            "XP 35 was out of range and is now 34",
        ),
    ] {
        let clamped = Game {
            enemy_health,
            xp,
            ..OPENING
        };
        assert_eq!(
            load_edited(from, to).unwrap(),
            (clamped, vec![report.to_owned()])
        );
    }
}

#[test]
fn edited_gold_loads() {
    let (game, repairs) = load_edited(":11", ":18446744073709551615").unwrap();
    assert_eq!((game.gold, repairs.len()), (u64::MAX, 0));
}

#[test]
fn stage_or_level_zero_and_newer_versions_are_refused() {
    for (from, to, why) in [
        ("\"stage\":4", "\"stage\":0", "stage is 0"),
        ("\"level\":2", "\"level\":0", "level is 0"),
        ("version\":1", "version\":99", "too new: 99"),
    ] {
        let error = load_edited(from, to).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}
