//! Decides which blobs a slot no longer needs.

use std::collections::{HashMap, HashSet};

use crate::Reason;
use crate::shelf::{Blob, Shelf};

/// Says whether to keep a revision, given its number and the newest one's.
pub(crate) type Retention = dyn Fn(u64, u64) -> bool + Send + Sync;

/// The newest five, and one for each power of two: a revision stays for twice the largest power of
/// two that divides its number. So a run of bad saves cannot push out every good one.
pub(crate) fn thinning(revision: u64, newest: u64) -> bool {
    let age = newest - revision;
    age < 5 || age / 2 < 1 << revision.trailing_zeros().min(63)
}

/// The blobs that retention, the limits on copies and the storage's budget leave no room for.
pub(crate) fn surplus<'a>(
    shelf: &'a Shelf,
    retention: &Retention,
    budget: Option<u64>,
) -> Vec<&'a Blob> {
    let newest = shelf.newest_revision().map_or(0, |blob| blob.number);
    let (mut counts, mut seen) = (HashMap::new(), HashSet::new());
    let automatic = (shelf.0.iter().rev())
        .filter(|blob| !blob.reason().is_some_and(|reason| reason.is_the_games()));
    let (mut wanted, mut surplus): (Vec<_>, Vec<_>) = automatic.partition(|blob| {
        let Some(reason) = blob.reason() else {
            return blob.number == newest || retention(blob.number, newest);
        };
        if !seen.insert((reason, blob.hash)) {
            return false;
        }
        let count = counts.entry(reason).or_insert(0);
        *count += 1;
        reason.most().is_none_or(|most| *count <= most)
    });

    if let Some(mut room) = budget {
        // What could not be read is never destroyed, and the latest other lasting copy stays too.
        // They take no room, or one of them could crowd out every revision for good.
        let unreadable = [Reason::Damaged, Reason::Unfit, Reason::Newer].map(Some);
        wanted.retain(|blob| !unreadable.contains(&blob.reason()));
        if let Some(latest) = wanted.iter().position(|blob| blob.is_lasting()) {
            wanted.remove(latest);
        }
        wanted.sort_by_key(|blob| match blob.reason() {
            None if blob.number == newest => 0,
            Some(_) if blob.is_lasting() => 1,
            Some(_) => 2,
            None => 3,
        });
        for blob in wanted {
            match room.checked_sub(blob.size) {
                Some(left) => room = left,
                None => surplus.push(blob),
            }
        }
    }
    surplus
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_spares_what_could_not_be_read_and_leaves_room_for_a_revision() {
        let mut shelf = Shelf::default();
        let oldest = shelf.add_revision(1, 140);
        shelf.add_revision(2, 140);
        shelf.add_copy(Reason::Unfit, &[0; 300]);
        let older_migration = shelf.add_copy(Reason::BeforeMigration, &[1; 140]);
        shelf.add_copy(Reason::BeforeMigration, &[2; 140]);
        shelf.add_copy(Reason::Damaged, b"junk");
        let surplus = surplus(&shelf, &thinning, Some(256));
        assert_eq!(surplus, [&older_migration, &oldest]);
    }

    #[test]
    fn a_hundred_thousand_saves_leave_about_twenty_spread_over_every_age() {
        let mut kept = Vec::new();
        for newest in 1..=100_000 {
            kept.push(newest);
            kept.retain(|revision| thinning(*revision, newest));
            assert!(kept.len() <= 22, "{kept:?}");
        }
        assert!(kept.ends_with(&[99_996, 99_997, 99_998, 99_999, 100_000]));
        for bad_saves in [10, 100, 3_600, 30_000] {
            let good = kept.iter().rfind(|kept| **kept <= 100_000 - bad_saves);
            assert!(100_000 - good.unwrap() <= 4 * bad_saves, "{kept:?}");
        }
    }
}
