//! Tells quickly whether two values have the same fields, which they do after nearly every load.

use twox_hash::XxHash3_64;

use super::{Cursor, Data, Fault, Token};

/// Stands for every position in a list and every key that is not a field's name.
const EACH: u64 = 0;

impl Data {
    /// Equal for values that have the same fields equally often, in whatever order.
    pub(super) fn digest_of_fields(&self) -> Option<u64> {
        let steps = |names: &[_]| names.iter().map(AsRef::as_ref).map(step).collect();
        let mut digest = Digest {
            cursor: self.cursor(),
            shapes: &self
                .shapes
                .iter()
                .map(|names| steps(names))
                .collect::<Vec<_>>(),
            sum: 0,
        };
        digest.value(1).ok().map(|()| digest.sum)
    }
}

/// Plain JSON spells a number key as text, and it is no field either way.
pub(super) fn is_field_name(key: &str) -> bool {
    key.parse::<i128>().is_err()
}

fn step(key: &str) -> u64 {
    match is_field_name(key) {
        true => XxHash3_64::oneshot(key.as_bytes()),
        false => EACH,
    }
}

struct Digest<'a> {
    cursor: Cursor<'a>,
    /// The step for each name of each shape.
    shapes: &'a [Vec<u64>],
    /// Of the hashes of the fields' paths.
    sum: u64,
}

impl Digest<'_> {
    fn value(&mut self, path: u64) -> Result<(), Fault> {
        let start = self.cursor.token()?;
        if let Token::Some = start {
            return self.cursor.skip();
        }
        let length = self.cursor.length(start);
        if length == 0 {
            return Ok(());
        }
        self.cursor.enter()?;
        for index in 0..length {
            let step = match start {
                Token::Record(shape) => self.shapes[shape][index],
                Token::Map(_) => self.key()?,
                _ => EACH,
            };
            let path = (path.rotate_left(29) ^ step).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            if step != EACH {
                self.sum = self.sum.wrapping_add(path ^ (path >> 32));
            }
            if self.cursor.try_uint().is_none() {
                self.value(path)?;
            }
        }
        self.cursor.leave();
        Ok(())
    }

    fn key(&mut self) -> Result<u64, Fault> {
        if self.cursor.at_text()
            && let Token::Text(key) = self.cursor.token()?
        {
            return Ok(step(key));
        }
        self.cursor.skip().map(|()| EACH)
    }
}
