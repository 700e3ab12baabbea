//! Visits every value with its path. Paths are worked out only when there is something to report.

use std::borrow::Cow;

use super::{Cursor, Data, Fault, Token, tag};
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
                found.truncate(path.len().saturating_sub(1));
                found.extend(path.last().cloned());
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
    if cursor.peek() == Some(tag::SOME) {
        return cursor.skip();
    }
    let token = cursor.token()?;
    let length = cursor.length(token);
    if length > 0 {
        cursor.enter()?;
        for index in 0..length {
            path.push(cursor.step(token, index)?);
            walk(cursor, path, visit)?;
            path.pop();
        }
        cursor.leave();
    }
    Ok(())
}

impl<'a> Cursor<'a> {
    /// How many children the list, map or record has that `start` began.
    pub(super) fn length(&self, start: Token<'_>) -> usize {
        match start {
            Token::List(length) | Token::Map(length) => length,
            Token::Record(shape) => self.shapes[shape].len(),
            _ => 0,
        }
    }

    /// Gives the step to the next of those children, and moves past its key if it has one.
    pub(super) fn step(&mut self, start: Token<'_>, index: usize) -> Result<Step<'a>, Fault> {
        match start {
            Token::Map(_) => key_step(self),
            Token::Record(shape) => Ok(Step::Name(Cow::Borrowed(&self.shapes[shape][index]))),
            _ => Ok(Step::Index(index)),
        }
    }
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
