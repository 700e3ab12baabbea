//! Visits every value with its path. Paths are worked out only when there is something to report.

use std::borrow::Cow;

use super::{Cursor, Data, Fault, Token};
use crate::json;
use crate::path::{Path, Step};

/// Is given a value's path and a cursor at it, and says whether to look inside it.
type Visit<'a, 'f> = dyn FnMut(&[Step<'a>], &Cursor<'a>) -> bool + 'f;

impl Data {
    /// Stops early in malformed data, which decoding reports.
    pub(super) fn walk<'a>(&'a self, mut visit: impl FnMut(&[Step<'a>], &Cursor<'a>) -> bool) {
        let _ = walk(&mut self.cursor(), &mut Vec::new(), &mut visit);
    }

    /// The path of the value at `address`, or of the map that has it in a key.
    pub(super) fn path_to(&self, address: usize) -> String {
        let mut found = Vec::new();
        self.walk(|path, cursor| {
            let reached = cursor.remaining() >= address;
            if reached {
                found.clear();
                found.extend_from_slice(path);
            }
            reached
        });
        Path(&found).to_string()
    }
}

fn walk<'a>(
    cursor: &mut Cursor<'a>,
    path: &mut Vec<Step<'a>>,
    visit: &mut Visit<'a, '_>,
) -> Result<(), Fault> {
    if !visit(path, cursor) {
        return cursor.skip();
    }
    let start = cursor.clone();
    let token = cursor.token()?;
    let length = match token {
        Token::List(length) | Token::Map(length) => length,
        Token::Record(shape) => cursor.shape(shape)?.len(),
        Token::Some => {
            *cursor = start;
            return cursor.skip();
        }
        _ => return Ok(()),
    };
    cursor.enter()?;
    for index in 0..length {
        path.push(match token {
            Token::Map(_) => key_step(cursor)?,
            Token::Record(shape) => Step::Name(Cow::Borrowed(&cursor.shape(shape)?[index])),
            _ => Step::Index(index),
        });
        walk(cursor, path, visit)?;
        path.pop();
    }
    cursor.leave();
    Ok(())
}

/// Takes a map key, and gives the step to its value.
pub(super) fn key_step<'a>(cursor: &mut Cursor<'a>) -> Result<Step<'a>, Fault> {
    if cursor.at_text()
        && let Token::Text(name) = cursor.token()?
    {
        return Ok(Step::Name(name.into()));
    }
    let key = json::preview(cursor.clone());
    cursor.skip()?;
    Ok(Step::Key(key))
}
