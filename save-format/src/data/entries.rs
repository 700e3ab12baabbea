//! Takes a top-level object apart and puts one together, without decoding its values.

use super::{Container, Data, Token, Writer};
use crate::Error;

impl Data {
    /// The fields of a record, or of a map whose keys are all text.
    pub fn entries(&self) -> Result<Option<Vec<(String, Data)>>, Error> {
        let mut cursor = self.cursor();
        let (length, names) = match cursor.token()? {
            Token::Map(length) => (length, None),
            Token::Record(shape) => (self.shapes[shape].len(), Some(&self.shapes[shape])),
            _ => return Ok(None),
        };
        let mut entries = Vec::new();
        for index in 0..length {
            let name = match names {
                Some(names) => &*names[index],
                None => match cursor.token()? {
                    Token::Text(name) => name,
                    _ => return Ok(None),
                },
            };
            entries.push((name.to_owned(), self.take_value(&mut cursor)?));
        }
        Ok(Some(entries))
    }

    /// A map of these fields. Those that refer to shapes must all have come from one value.
    pub fn from_entries<'a>(
        entries: impl IntoIterator<Item = &'a (String, Data)>,
    ) -> Result<Data, Error> {
        let mut writer = Writer::default();
        let open = writer.open(Container::Map, 0)?;
        let (mut length, mut shapes) = (0, Default::default());
        for (name, value) in entries {
            writer.text(name.as_bytes());
            writer.bytes.extend_from_slice(value.bytes());
            length += 1;
            if !value.shapes.is_empty() {
                shapes = value.shapes.clone();
            }
        }
        writer.close(Container::Map, open, length);
        Ok(Data::new(writer.bytes, shapes))
    }
}
