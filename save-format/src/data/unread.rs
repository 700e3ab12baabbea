//! Finds the saved fields that a type did not read, which its next save would drop.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{Hash, Hasher};

use serde::Serialize;

use super::{Data, Leftovers, Reads, Writer};
use crate::path::{Path, Step};

/// A report lists this many fields at most.
const MAX_FIELDS: usize = 100;

/// Each trial decodes the whole state again. Suspects beyond this many are reported untried.
const MAX_TRIALS: usize = 16;

impl Data {
    /// The fields that a type asked to skip.
    pub fn skipped_fields(&self, leftovers: &Leftovers) -> BTreeSet<String> {
        if leftovers.skipped.is_empty() {
            return BTreeSet::new();
        }
        let skipped = self.fields_where(|_, address| leftovers.has(address));
        skipped.into_keys().collect()
    }

    /// The fields that `seed` did not read into `state`.
    ///
    /// Serde gives no sign of what it drops from its buffers, so the suspects are the fields that
    /// `state` does not write back. A suspect may have been read under an alias: if so, the type
    /// fails once that value is spoiled.
    pub fn unread_fields<T: Serialize>(
        &self,
        leftovers: &Leftovers,
        state: &T,
        seed: impl Reads<T>,
    ) -> BTreeSet<String> {
        if leftovers.skipped.is_empty() && !leftovers.buffered {
            return BTreeSet::new();
        }
        let Ok(rewritten) = Data::encode(state) else {
            return self.skipped_fields(leftovers);
        };
        let same = self.bytes() == rewritten.bytes() && self.shapes == rewritten.shapes;
        if same || self.digest_of_fields() == rewritten.digest_of_fields() {
            return BTreeSet::new();
        }
        let mut written = HashSet::new();
        rewritten.each_field(|path| {
            written.insert(hash(path.iter()));
        });
        let lost = |path: &[Step<'_>]| !written.contains(&hash(path.iter()));

        let skipped = self.fields_where(|path, address| leftovers.has(address) && lost(path));
        let mut unread: BTreeSet<_> = skipped.into_keys().collect();
        if leftovers.buffered {
            let mut trials = 0..MAX_TRIALS;
            for (field, address) in self.fields_where(|path, _| lost(path)) {
                let ignored = || self.spoiled(address).decode_seed(seed.clone()).is_ok();
                if !unread.contains(&field) && (trials.next().is_none() || ignored()) {
                    unread.insert(field);
                }
            }
        }
        unread
    }

    /// The outermost fields that pass `test`, by their general path, with the first one's address.
    fn fields_where(&self, test: impl Fn(&[Step<'_>], usize) -> bool) -> BTreeMap<String, usize> {
        let mut found = BTreeMap::new();
        let mut seen = HashSet::new();
        self.walk(|path, cursor| {
            let passes = is_field(path) && test(path, cursor.remaining());
            if passes && found.len() < MAX_FIELDS && seen.insert(hash(general(path))) {
                let general: Vec<_> = general(path).cloned().collect();
                found.insert(Path(&general).to_string(), cursor.remaining());
            }
            !passes
        });
        found
    }

    fn each_field(&self, mut visit: impl FnMut(&[Step<'_>])) {
        self.walk(|path, _| {
            if is_field(path) {
                visit(path);
            }
            true
        });
    }

    /// Equal for values that have the same fields equally often, in whatever order.
    fn digest_of_fields(&self) -> u64 {
        let mut digest = 0_u64;
        self.each_field(|path| digest = digest.wrapping_add(hash(general(path))));
        digest
    }

    /// A copy with the value at `address` replaced by bytes that no ordinary type accepts.
    fn spoiled(&self, address: usize) -> Data {
        let (before, from_value) = self.bytes().split_at(self.bytes().len() - address);
        let mut cursor = super::Cursor::new(from_value, &self.shapes);
        let _ = cursor.skip();
        let mut junk = Writer::default();
        junk.byte_string(&[0xff]);
        let after = &from_value[address - cursor.remaining()..];
        Data::new([before, &junk.bytes, after].concat(), self.shapes.clone())
    }
}

impl Leftovers {
    fn has(&self, address: usize) -> bool {
        // Addresses count down through the data.
        self.skipped
            .binary_search_by(|skipped| address.cmp(skipped))
            .is_ok()
    }
}

fn is_field(path: &[Step<'_>]) -> bool {
    matches!(path.last(), Some(Step::Name(name)) if name.parse::<i128>().is_err())
}

/// The path with every position and number key as one: `enemies[].loot`.
fn general<'a>(path: &'a [Step<'a>]) -> impl Iterator<Item = &'a Step<'a>> {
    path.iter().map(|step| {
        if is_field(std::slice::from_ref(step)) {
            step
        } else {
            &Step::Each
        }
    })
}

fn hash<'a>(steps: impl Iterator<Item = &'a Step<'a>>) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    for step in steps {
        match step {
            // Plain JSON spells a number key as text, and it is still the same key.
            Step::Name(name) => name.hash(&mut hasher),
            Step::Key(key) => key.hash(&mut hasher),
            other => other.hash(&mut hasher),
        }
    }
    hasher.finish()
}
