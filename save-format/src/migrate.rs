use std::collections::BTreeSet;
use std::convert::Infallible;
use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::data::Data;

/// The steps that bring an old save up to date, each from one version to the next.
///
/// A step is a function between any two serde types. [`Value`](crate::Value) is one, for a change
/// that is not worth keeping an old type for. The old type must also be `Serialize`: writing it
/// out again is the only way to see which saved fields it dropped inside `tag` or `flatten`.
///
/// ```
/// # use savekeep_format::{Migrations, Value};
/// # #[derive(serde::Serialize, serde::Deserialize)] struct V1 { stage: u32 }
/// # #[derive(serde::Serialize)] struct V2 { stage: u32, coins: u64 }
/// Migrations::new()
///     .step(1, |old: V1| V2 { stage: old.stage, coins: 0 })
///     .try_step(2, |mut save: Value| {
///         let coins = save.remove("coins").ok_or("no coins")?;
///         save.insert("gold", coins);
///         Ok::<_, &str>(save)
///     });
/// ```
#[derive(Default)]
pub struct Migrations {
    steps: Vec<(u32, Step)>,
}

/// Also collects the fields that the step's input type did not read.
type Step = Box<dyn Fn(&Data, &mut BTreeSet<String>) -> Result<Data, Error> + Send + Sync>;

impl Migrations {
    /// No steps yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the step from version `from` to `from + 1`.
    #[must_use]
    pub fn step<Old: Serialize + DeserializeOwned, New: Serialize>(
        self,
        from: u32,
        change: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        self.try_step(from, move |old| Ok::<_, Infallible>(change(old)))
    }

    /// Adds a step that can fail. The load then fails with its message, and nothing changes.
    #[must_use]
    pub fn try_step<Old: Serialize + DeserializeOwned, New: Serialize, E: fmt::Display>(
        mut self,
        from: u32,
        change: impl Fn(Old) -> Result<New, E> + Send + Sync + 'static,
    ) -> Self {
        let failed = move |reason: &dyn fmt::Display| {
            Error::Migration(format!("the step from version {from} failed: {reason}"))
        };
        let step = move |data: &Data, unread: &mut BTreeSet<String>| {
            let (old, leftovers) = data
                .decode_seed(PhantomData::<Old>)
                .map_err(|error| error.in_context(format_args!("as version {from}")))?;
            unread.extend(data.unread_fields(&leftovers, &old, PhantomData));
            let new = change(old).map_err(|reason| failed(&reason))?;
            Data::encode(&new).map_err(|reason| failed(&reason))
        };
        self.steps.push((from, Box::new(step)));
        self
    }

    /// Checks that no step is doubled or out of range for a type at `version`.
    pub(crate) fn check(&self, version: u32) -> Result<(), Error> {
        let mut seen = BTreeSet::new();
        let problem = self.steps.iter().find_map(|(from, _)| {
            if !(1..version).contains(from) {
                Some(format!(
                    "there is a step from version {from}, but VERSION is {version}"
                ))
            } else if !seen.insert(from) {
                Some(format!("there are two steps from version {from}"))
            } else {
                None
            }
        });
        let zero = || (version == 0).then(|| "versions start at 1".to_owned());
        zero().or(problem).map(Error::Migration).map_or(Ok(()), Err)
    }

    /// Checks that a save of any version can reach `version`.
    pub(crate) fn check_complete(&self, version: u32) -> Result<(), Error> {
        self.check(version)?;
        match (1..version).find(|from| self.find(*from).is_none()) {
            None => Ok(()),
            Some(from) => Err(Error::Migration(format!(
                "there is no step from version {from} to {}",
                from + 1
            ))),
        }
    }

    fn find(&self, version: u32) -> Option<&Step> {
        let step = self.steps.iter().find(|(from, _)| *from == version);
        step.map(|(_, step)| step)
    }

    pub(crate) fn run(
        &self,
        data: &Data,
        mut versions: std::ops::Range<u32>,
        unread: &mut BTreeSet<String>,
    ) -> Result<Data, Error> {
        versions.try_fold(data.clone(), |data, from| match self.find(from) {
            Some(step) => step(&data, unread),
            None => Ok(data),
        })
    }
}

impl fmt::Debug for Migrations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = self.steps.iter().map(|(from, _)| from);
        f.debug_list().entries(from).finish()
    }
}
