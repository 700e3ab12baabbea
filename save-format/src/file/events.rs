//! Events follow the snapshot. Each one's checksum is seeded with the one before, back to the
//! snapshot's, so an event counts only in its own place in its own file.

use std::sync::Arc;

use twox_hash::XxHash3_64;

use super::Tail;
use crate::data::{Data, ReadBack};
use crate::error::check_size;
use crate::json::{Parser, Printer, Style};
use crate::{Codec, Error, Replay};

/// An event is a small thing, and its frame's length must fit 32 bits.
const MAX_EVENT: usize = 16 << 20;

/// The length of what precedes the event in a JSON line as written.
const BEFORE_EVENT: usize = r#"{"checksum":"0123456789abcdef","event":"#.len();

/// One event, encoded and checked, which either codec can frame.
#[derive(Debug, Clone)]
pub struct EncodedEvent(Data);

/// The end of a file's chain of checksums.
#[derive(Debug, Clone, Copy)]
pub struct EventChain {
    codec: Codec,
    check: u64,
}

impl EncodedEvent {
    /// Encodes one of `T`'s events, with the checks that a save gets.
    pub fn new<T: Replay>(event: &T::Event) -> Result<Self, Error> {
        let data = Data::encode_checked(event, Some(&ReadBack::new::<T::Event>()))?;
        check_size("the event", data.bytes().len(), MAX_EVENT)?;
        Ok(Self(data))
    }

    /// The event, as a load would read it.
    pub fn decode<T: Replay>(&self) -> Result<T::Event, Error> {
        self.0.decode()
    }
}

impl EventChain {
    pub(super) fn new(codec: Codec, check: u64) -> Self {
        Self { codec, check }
    }

    /// Adds to `out` the bytes that append `event` to the file.
    pub fn frame(&mut self, event: &EncodedEvent, out: &mut Vec<u8>) -> Result<(), Error> {
        self.frame_data(&event.0, out)
    }

    fn advance(&mut self, payload: &[u8]) -> u64 {
        self.check = XxHash3_64::oneshot_with_seed(self.check, payload);
        self.check
    }

    pub(super) fn frame_data(&mut self, event: &Data, out: &mut Vec<u8>) -> Result<(), Error> {
        match self.codec {
            Codec::Binary => {
                let payload = event.clone().pack()?;
                out.extend_from_slice(&(payload.len() as u32).to_le_bytes());
                out.extend_from_slice(&self.advance(&payload).to_le_bytes());
                out.extend_from_slice(&payload);
            }
            Codec::Json => {
                let payload = one_line(event)?;
                let check = self.advance(payload.as_bytes());
                let line = format!("{{\"checksum\":\"{check:016x}\",\"event\":{payload}}}\n");
                out.extend_from_slice(line.as_bytes());
            }
        }
        Ok(())
    }

    pub(super) fn read_binary(self, file: &Arc<Vec<u8>>, start: usize) -> Tail {
        self.read(start, file.len(), |chain, start| {
            let (length, rest) = file[start..].split_first_chunk()?;
            let (check, rest) = rest.split_first_chunk()?;
            let payload = rest.get(..u32::from_le_bytes(*length) as usize)?;
            let range = start + 12..start + 12 + payload.len();
            (chain.advance(payload) == u64::from_le_bytes(*check)).then_some(())?;
            Some((Data::unpack(file.clone(), range.clone()).ok()?, range.end))
        })
    }

    /// Goes by values, not lines, so that a file that was indented again still reads.
    pub(super) fn read_json(self, text: &str, start: usize) -> Tail {
        let skip_space = |from: usize| text.len() - text[from..].trim_ascii_start().len();
        self.read(skip_space(start), text.len(), |chain, start| {
            let mut parser = Parser::new(&text[start..]);
            let mut fields = Vec::new();
            parser.fields(&mut fields, |_| false).ok()?;
            let end = start + parser.offset();
            let field = |name| Some(&fields.iter().find(|(key, _)| key == name)?.1);
            let (event, stated) = (field("event")?, field("checksum")?.decode::<String>().ok()?);
            let vouches = |payload: &str| {
                let mut next = *chain;
                (format!("{:016x}", next.advance(payload.as_bytes())) == stated).then_some(next)
            };
            // As written first, so that an intact event does not depend on how this build prints.
            let as_written = text.get(start + BEFORE_EVENT..end - 1).and_then(vouches);
            *chain = as_written.or_else(|| vouches(&one_line(event).ok()?))?;
            Some((event.clone(), skip_space(end)))
        })
    }

    /// Takes events from `next`, which gives each with where it ends, until one is bad.
    fn read(
        mut self,
        mut position: usize,
        end: usize,
        next: impl Fn(&mut Self, usize) -> Option<(Data, usize)>,
    ) -> Tail {
        let mut events = Vec::new();
        while position < end
            && let Some((event, after)) = next(&mut self, position)
        {
            events.push(event);
            position = after;
        }
        Tail {
            events,
            dropped: end - position,
        }
    }
}

fn one_line(event: &Data) -> Result<String, Error> {
    let mut printer = Printer::new(Style::LINE, 16 * MAX_EVENT);
    printer.data(event)?;
    Ok(printer.into_text())
}
