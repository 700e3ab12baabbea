//! Finds a value by its path, without decoding what lies on the way.

use super::{Cursor, Data, Fault, Token};
use crate::path::{Path, Step};
use crate::{Error, FieldError};

/// How many names a message offers in place of one that is not there.
const OFFERED: usize = 12;

impl Data {
    /// The value at `path`, which is spelled as in messages. The empty path is the whole.
    pub fn find(&self, path: &str) -> Result<Data, Error> {
        let path = path.trim();
        let (mut cursor, mut rest) = (self.cursor(), path.trim_start_matches('.'));
        while !rest.is_empty() {
            let container = cursor.clone();
            let Some(after) = step_in(&mut cursor, rest)? else {
                return Err(Error::NoSuchPath(FieldError {
                    path: path[..path.len() - rest.len()].trim_matches('.').into(),
                    reason: format!("there is no `{rest}`; {}", contents(container)?),
                }));
            };
            rest = after.strip_prefix('.').unwrap_or(after);
        }
        self.take_value(&mut cursor)
    }

    /// Takes the value that one of this data's cursors is at.
    pub fn take_value(&self, cursor: &mut Cursor<'_>) -> Result<Data, Error> {
        let start = self.range.end - cursor.remaining();
        cursor.skip()?;
        Ok(Data {
            range: start..self.range.end - cursor.remaining(),
            ..self.clone()
        })
    }
}

/// Moves to the child that `path` starts with, and gives the rest of the path. Each child's own
/// spelling is tried against the path, so whatever a message prints can be typed back.
fn step_in<'p>(cursor: &mut Cursor<'_>, path: &'p str) -> Result<Option<&'p str>, Fault> {
    let after = |spelling: &str| {
        let rest = path.strip_prefix(spelling)?;
        (rest.is_empty() || rest.starts_with(['.', '['])).then_some(rest)
    };
    let token = cursor.token()?;
    if let Token::List(length) = token {
        let digits = path.trim_start_matches('[').split([']', '.', '[']).next();
        let digits = digits.unwrap_or_default();
        let index = digits.parse().ok().filter(|index| *index < length);
        (0..index.unwrap_or(0)).try_for_each(|_| cursor.skip())?;
        return Ok(index.and(after(&format!("[{digits}]")).or(after(digits))));
    }
    for index in 0..cursor.length(token) {
        let step = cursor.step(token, index)?;
        let other_spelling = match &step {
            Step::Name(name) => format!("[{name:?}]"),
            Step::Key(key) => key.clone(),
            _ => unreachable!("fields have names or keys"),
        };
        if let Some(rest) = after(&Path(&[step]).to_string()).or(after(&other_spelling)) {
            return Ok(Some(rest));
        }
        cursor.skip()?;
    }
    Ok(None)
}

fn contents(mut cursor: Cursor<'_>) -> Result<String, Fault> {
    let token = cursor.token()?;
    let length = cursor.length(token);
    if let Token::List(_) = token {
        return Ok(format!("it is a list of {length}"));
    }
    let mut names = Vec::new();
    for index in 0..length.min(OFFERED) {
        names.push(Path(&[cursor.step(token, index)?]).to_string());
        cursor.skip()?;
    }
    if length > OFFERED {
        names.push(format!("and {} more", length - OFFERED));
    }
    Ok(match length {
        0 => "it has no fields".into(),
        _ => format!("it has {}", names.join(", ")),
    })
}
