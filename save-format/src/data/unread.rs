//! Finds the saved fields that a type did not read, which its next save would drop.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;
use twox_hash::XxHash3_64;

use super::digest::is_field_name;
use super::{Data, Leftovers, Reads, Writer};
use crate::path::{Path, Step};

/// A report lists this many fields at most.
const MAX_FIELDS: usize = 100;

/// Each trial decodes the whole state again. Suspects beyond this many are reported untried.
const MAX_TRIALS: usize = 16;

/// Where a value is, with the hashes of its path and of its general path.
#[derive(Clone, Copy, Default)]
struct Field {
    address: usize,
    exact: u64,
    general: u64,
}

impl Data {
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
            let skipped = self.fields_where(|field| leftovers.has(field.address));
            return skipped.into_keys().collect();
        };
        let same = self.bytes() == rewritten.bytes() && self.shapes == rewritten.shapes;
        if same || self.digest_of_fields() == rewritten.digest_of_fields() {
            return BTreeSet::new();
        }
        let mut written = HashSet::new();
        rewritten.each_field(|field, _| {
            written.insert(field.exact);
            true
        });
        let lost = |field: Field| !written.contains(&field.exact);

        let skipped = self.fields_where(|field| leftovers.has(field.address) && lost(field));
        let mut unread: BTreeSet<_> = skipped.into_keys().collect();
        if leftovers.buffered {
            let mut trials = 0..MAX_TRIALS;
            for (field, address) in self.fields_where(lost) {
                let ignored = || self.spoiled(address).decode_seed(seed.clone()).is_ok();
                if !unread.contains(&field) && (trials.next().is_none() || ignored()) {
                    unread.insert(field);
                }
            }
        }
        unread
    }

    /// The outermost fields that pass `test`, by their general path, with the first one's address.
    fn fields_where(&self, test: impl Fn(Field) -> bool) -> BTreeMap<String, usize> {
        let mut found = BTreeMap::new();
        let mut seen = HashSet::new();
        self.each_field(|field, path| {
            let passes = test(field);
            if passes && found.len() < MAX_FIELDS && seen.insert(field.general) {
                let general: Vec<_> = path.iter().map(general).cloned().collect();
                found.insert(Path(&general).to_string(), field.address);
            }
            !passes
        });
        found
    }

    /// `visit` says whether to look inside the field.
    fn each_field(&self, mut visit: impl FnMut(Field, &[Step<'_>]) -> bool) {
        // Each hash builds on its parent's, so a long key is hashed once for all that is under it.
        let mut parents = vec![Field::default()];
        self.walk(|path, cursor| {
            // A number in a list, such as a tile, is no field and holds none.
            let matters = |step: &&Step<'_>| !cursor.at_number() || is_field(step);
            let Some(step) = path.last().filter(matters) else {
                return true;
            };
            parents.truncate(path.len());
            let parent = parents[path.len() - 1];
            let field = Field {
                address: cursor.remaining(),
                exact: hash(parent.exact, step),
                general: hash(parent.general, general(step)),
            };
            parents.push(field);
            !is_field(step) || visit(field, path)
        });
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

fn is_field(step: &Step<'_>) -> bool {
    matches!(step, Step::Name(name) if is_field_name(name))
}

/// A general path has every position and number key as one: `enemies[].loot`.
fn general<'s, 'a>(step: &'s Step<'a>) -> &'s Step<'a> {
    if is_field(step) { step } else { &Step::Each }
}

fn hash(parent: u64, step: &Step<'_>) -> u64 {
    let hash = |bytes: &[u8]| XxHash3_64::oneshot_with_seed(parent, bytes);
    match step {
        // Plain JSON spells a number key as text, and it is still the same key.
        Step::Name(name) => hash(name.as_bytes()),
        Step::Key(key) => hash(key.as_bytes()),
        Step::Index(index) => hash(&index.to_le_bytes()),
        Step::Each => hash(&[0xff]),
    }
}
