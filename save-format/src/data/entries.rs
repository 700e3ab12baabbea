//! Takes a top-level map apart and puts one together, without decoding its values.

use super::{Container, Data, Token, Writer};
use crate::Error;

impl Data {
    pub fn text(text: &str) -> Data {
        let mut writer = Writer::default();
        writer.text(text.as_bytes());
        Data::new(writer.bytes, Default::default())
    }

    pub fn as_text(&self) -> Option<&str> {
        match self.cursor().token() {
            Ok(Token::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// The keys and values of a record or a map.
    pub fn entries(&self) -> Result<Option<Vec<(Data, Data)>>, Error> {
        let mut cursor = self.cursor();
        let start @ (Token::Map(_) | Token::Record(_)) = cursor.token()? else {
            return Ok(None);
        };
        let mut entries = Vec::new();
        for index in 0..cursor.length(start) {
            let key = match start {
                Token::Record(shape) => Data::text(&self.shapes[shape][index]),
                _ => self.take_value(&mut cursor)?,
            };
            entries.push((key, self.take_value(&mut cursor)?));
        }
        cursor.end()?;
        Ok(Some(entries))
    }

    /// A map of these keys and values. Those that refer to shapes must all have come from one value.
    pub fn from_entries(entries: impl IntoIterator<Item = (Data, Data)>) -> Result<Data, Error> {
        let mut writer = Writer::default();
        let open = writer.open(Container::Map, 0)?;
        let (mut length, mut shapes) = (0, Default::default());
        for (key, value) in entries {
            writer.bytes.extend_from_slice(key.bytes());
            writer.bytes.extend_from_slice(value.bytes());
            length += 1;
            if !value.shapes.is_empty() {
                shapes = value.shapes;
            }
        }
        writer.close(Container::Map, open, length);
        Ok(Data::new(writer.bytes, shapes))
    }
}
