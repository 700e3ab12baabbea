//! Keeps two saved resources out of each other's slots.

use std::any::{TypeId, type_name};
use std::collections::HashMap;

use bevy_ecs::prelude::*;
use savekeep::Error;
use savekeep::storage::SlotName;

/// The resource that each slot belongs to. It goes by name alone, because nothing tells whether two
/// `Saves` reach the same place.
#[derive(Resource, Default)]
struct Owners(HashMap<SlotName, (TypeId, &'static str)>);

/// Gives `slot` to `T` for as long as the app runs, unless it is taken.
pub(crate) fn claim<T: Resource>(world: &mut World, slot: SlotName) {
    let mut owners = world.get_resource_or_init::<Owners>();
    let owner = (TypeId::of::<T>(), type_name::<T>());
    owners.0.entry(slot).or_insert(owner);
}

/// Fails if `slot` belongs to another resource than `T`.
pub(crate) fn check<T: Resource>(world: &World, slot: &SlotName) -> Result<(), Error> {
    let owners = world.get_resource::<Owners>();
    match owners.and_then(|owners| owners.0.get(slot)) {
        Some(&(id, owner)) if id != TypeId::of::<T>() => {
            log::error!(
                "slot `{slot}` belongs to `{owner}`: give `{}` another, as with `SavePlugin::slot`",
                type_name::<T>()
            );
            Err(Error::Occupied { slot: slot.clone() })
        }
        _ => Ok(()),
    }
}
