//! Compares two values in their stored form, so that a large save costs no more memory than its
//! changes.

use std::collections::{HashMap, VecDeque};

use super::{Cursor, Data, Fault, Token, widen};
use crate::json::{Printer, Style};
use crate::path::{Path, Step};
use crate::{Change, Error};

impl Data {
    /// What changed between this and `newer`. The order of fields and keys does not count.
    pub fn diff(&self, newer: &Data) -> Result<Vec<Change>, Error> {
        let mut differ = Differ {
            old: self,
            new: newer,
            path: Vec::new(),
            changes: Vec::new(),
        };
        differ.value(&mut self.cursor(), &mut newer.cursor())?;
        Ok(differ.changes)
    }
}

struct Differ<'a> {
    old: &'a Data,
    new: &'a Data,
    path: Vec<Step<'a>>,
    changes: Vec<Change>,
}

/// A field's value, and how it is reached.
struct Field<'a> {
    step: Step<'a>,
    value: Cursor<'a>,
}

impl<'a> Differ<'a> {
    /// Compares the values at the cursors, and moves past them.
    fn value(&mut self, old: &mut Cursor<'a>, new: &mut Cursor<'a>) -> Result<(), Error> {
        if take_if_same(old, new)? {
            return Ok(());
        }
        let (mut a, mut b) = (old.clone(), new.clone());
        // Skipping first also refuses data that nests too deep for the recursion below.
        old.clone().skip()?;
        new.clone().skip()?;
        match (a.token()?, b.token()?) {
            (Token::List(m), Token::List(n)) => self.lists((m, &mut a), (n, &mut b))?,
            (x @ (Token::Map(_) | Token::Record(_)), y @ (Token::Map(_) | Token::Record(_))) => {
                self.maps(
                    all_fields(self.old, x, &mut a)?,
                    all_fields(self.new, y, &mut b)?,
                )?;
            }
            _ => return self.change(Some(old), Some(new)),
        }
        (*old, *new) = (a, b);
        Ok(())
    }

    /// Compares the values at one step further in. One of them may be absent.
    fn child(
        &mut self,
        step: Step<'a>,
        old: Option<&mut Cursor<'a>>,
        new: Option<&mut Cursor<'a>>,
    ) -> Result<(), Error> {
        self.path.push(step);
        match (old, new) {
            (Some(old), Some(new)) => self.value(old, new)?,
            (old, new) => self.change(old, new)?,
        }
        self.path.pop();
        Ok(())
    }

    fn change(
        &mut self,
        old: Option<&mut Cursor<'a>>,
        new: Option<&mut Cursor<'a>>,
    ) -> Result<(), Error> {
        self.changes.push(Change {
            path: Path(&self.path).to_string(),
            before: old.map(|old| take_json(self.old, old)).transpose()?,
            after: new.map(|new| take_json(self.new, new)).transpose()?,
        });
        Ok(())
    }

    /// Pairs items from the front, but leaves out the tail that both lists share, so that adding or
    /// removing a run of items does not show every later one as changed.
    fn lists(
        &mut self,
        (old_length, old): (usize, &mut Cursor<'a>),
        (new_length, new): (usize, &mut Cursor<'a>),
    ) -> Result<(), Error> {
        let shorter = old_length.min(new_length);
        let mut start = 0;
        while start < shorter && take_if_same(old, new)? {
            start += 1;
        }
        let mut tail = 0;
        if old_length != new_length {
            let (mut a, mut b) = (old.clone(), new.clone());
            skip(&mut a, old_length - shorter)?;
            skip(&mut b, new_length - shorter)?;
            for _ in start..shorter {
                tail += 1;
                if !take_if_same(&mut a, &mut b)? {
                    tail = 0;
                    a.skip()?;
                    b.skip()?;
                }
            }
        }
        let (old_end, new_end) = (old_length - tail, new_length - tail);
        for index in start..old_end.max(new_end) {
            let old = (index < old_end).then_some(&mut *old);
            let new = (index < new_end).then_some(&mut *new);
            self.child(Step::Index(index), old, new)?;
        }
        skip(old, tail)?;
        Ok(skip(new, tail)?)
    }

    fn maps(&mut self, old: Vec<Field<'a>>, new: Vec<Field<'a>>) -> Result<(), Error> {
        // A queue for each key, because nothing stops a file from repeating one.
        let mut places = HashMap::<_, VecDeque<_>>::new();
        for (place, field) in new.iter().enumerate() {
            let step = field.step.clone();
            places.entry(step).or_default().push_back(place);
        }
        let mut new: Vec<_> = new.into_iter().map(Some).collect();
        for Field { step, mut value } in old {
            let place = places.get_mut(&step).and_then(VecDeque::pop_front);
            let mut other = place.and_then(|place| new[place].take());
            let other = other.as_mut().map(|field| &mut field.value);
            self.child(step, Some(&mut value), other)?;
        }
        for Field { step, mut value } in new.into_iter().flatten() {
            self.child(step, None, Some(&mut value))?;
        }
        Ok(())
    }
}

fn all_fields<'a>(
    data: &Data,
    token: Token<'a>,
    cursor: &mut Cursor<'a>,
) -> Result<Vec<Field<'a>>, Error> {
    let all = (0..cursor.length(token)).map(|index| {
        let step = match token {
            // In full, since a message's spelling cuts a long key short.
            Token::Map(_) if !cursor.at_text() => Step::Key(take_json(data, cursor)?),
            _ => cursor.step(token, index)?,
        };
        let value = cursor.clone();
        cursor.skip()?;
        Ok(Field { step, value })
    });
    all.collect()
}

fn take_json(data: &Data, cursor: &mut Cursor<'_>) -> Result<String, Error> {
    let mut printer = Printer::new(Style::LINE, usize::MAX);
    printer.data(&data.take_value(cursor)?)?;
    Ok(printer.into_text())
}

fn skip(cursor: &mut Cursor<'_>, values: usize) -> Result<(), Fault> {
    (0..values).try_for_each(|_| cursor.skip())
}

fn take_if_same<'a>(old: &mut Cursor<'a>, new: &mut Cursor<'a>) -> Result<bool, Fault> {
    let (mut a, mut b) = (old.clone(), new.clone());
    let same = same(&mut a, &mut b)?;
    if same {
        (*old, *new) = (a, b);
    }
    Ok(same)
}

/// Whether two values are equal, with their fields in the same order. It stops at a difference.
fn same<'a>(a: &mut Cursor<'a>, b: &mut Cursor<'a>) -> Result<bool, Fault> {
    use Token::*;
    let floats = |x: f64, y: f64| x.to_bits() == y.to_bits() || (x.is_nan() && y.is_nan());
    let (x, y) = (a.token()?, b.token()?);
    let length = match (x, y) {
        (Some, Some) => 1,
        (List(m), List(n)) if m == n => m,
        (Map(_) | Record(_), Map(_) | Record(_)) if a.length(x) == b.length(y) => a.length(x),
        scalars => {
            return Ok(match scalars {
                (Null, Null) => true,
                (Bool(x), Bool(y)) => x == y,
                (Uint(x), Uint(y)) => x == y,
                (Uint(x), Int(y)) | (Int(y), Uint(x)) => u64::try_from(y) == Ok(x),
                (Int(x), Int(y)) => x == y,
                (WideUint(x), WideUint(y)) | (WideInt(x), WideInt(y)) => x == y,
                (F32(x), F32(y)) => floats(x.into(), y.into()),
                (F32(x), F64(y)) | (F64(y), F32(x)) => floats(widen(x), y),
                (F64(x), F64(y)) => floats(x, y),
                (Text(x), Text(y)) => x == y,
                (Bytes(x), Bytes(y)) => x == y,
                _ => false,
            });
        }
    };
    a.enter()?;
    b.enter()?;
    for index in 0..length {
        let same_key = match (x, y) {
            (Map(_), Map(_)) => same(a, b)?,
            (Record(_), _) | (_, Record(_)) => a.step(x, index)? == b.step(y, index)?,
            _ => true,
        };
        if !same_key || !same(a, b)? {
            return Ok(false);
        }
    }
    a.leave();
    b.leave();
    Ok(true)
}
