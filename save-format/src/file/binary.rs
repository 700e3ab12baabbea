//! The binary envelope, which `docs/format.md` specifies.

use std::ops::Range;
use std::sync::Arc;

use super::{
    Encoded, EventChain, FORMAT, Header, Snapshot, Tail, check_format, checksum, compress,
};
use crate::data::Data;
use crate::error::check_size;
use crate::{Codec, Error, Options};

/// The high bit and the line ends show up a transfer that treated the file as text.
pub(super) const MAGIC: &[u8; 8] = b"\x89SKP\r\n\x1a\n";

/// The magic, the checksum, the format version and the length of the rest of the front. Every
/// format version keeps these, so that "too new" can be told from "damaged".
const PREAMBLE: usize = 24;

/// Where the checksummed part of the front starts.
const CHECKED: usize = 16;

/// The parts that follow the front: the thumbnail, the body, and if the body is compressed, its
/// size once expanded.
type Layout = (Option<Part>, Part, Option<u64>);

/// A size and a checksum.
type Part = (u64, u64);

/// The start of a file, up to the thumbnail.
struct Front {
    size: usize,
    checksum: u64,
    thumbnail: Option<Part>,
    body: Part,
    expanded: Option<u64>,
    header: Header,
}

fn describe(bytes: &[u8]) -> Part {
    (bytes.len() as u64, checksum(bytes))
}

fn find(what: &str, (size, check): Part, file: &[u8], start: usize) -> Result<Range<usize>, Error> {
    let size = usize::try_from(size).map_err(|_| cut_short())?;
    let bytes = file[start..].get(..size).ok_or_else(cut_short)?;
    if checksum(bytes) != check {
        return Err(mismatch(what));
    }
    Ok(start..start + size)
}

pub(super) fn write(snapshot: Snapshot, options: &Options) -> Result<Encoded, Error> {
    let mut body = snapshot.data.pack()?;
    check_size("the data", body.len(), options.size_limit)?;
    let size = body.len() as u64;
    let compressed = options.compress && compress::compress(&mut body);
    let layout: Layout = (
        snapshot.thumbnail.as_deref().map(describe),
        describe(&body),
        compressed.then_some(size),
    );
    let layout =
        bincode::encode_to_vec(layout, bincode::config::standard()).expect("numbers always encode");
    let header = snapshot.header.encode()?.pack()?;
    let length = (layout.len() + header.len()) as u32;
    let checked = [
        &FORMAT.to_le_bytes()[..],
        &length.to_le_bytes(),
        &layout,
        &header,
    ]
    .concat();
    let check = checksum(&checked);
    let thumbnail = snapshot.thumbnail.unwrap_or_default();
    let front = [&MAGIC[..], &check.to_le_bytes(), &checked, &thumbnail].concat();

    // Shifting the body is quicker than copying it to fresh memory, and needs none.
    body.reserve_exact(front.len());
    body.splice(..0, front);
    Ok(Encoded {
        bytes: body,
        chain: EventChain::new(Codec::Binary, check),
    })
}

pub(super) fn read(file: &Arc<Vec<u8>>, limit: usize) -> Result<(Snapshot, Tail), Error> {
    let front = Front::read(file)?;
    let expanded = front.expanded;
    let expanded = expanded.map(|size| usize::try_from(size).unwrap_or(usize::MAX));
    check_size("the data", expanded.unwrap_or(0), limit)?;
    let thumbnail = front.thumbnail(file)?;
    let start = front.size + thumbnail.as_ref().map_or(0, Vec::len);
    let body = find("data", front.body, file, start)?;
    let tail = EventChain::new(Codec::Binary, front.checksum).read_binary(file, body.end);
    let data = match expanded {
        Some(size) => Data::unpack_all(compress::expand(&file[body], size)?),
        None => Data::unpack(file.clone(), body),
    }?;
    let snapshot = Snapshot {
        header: front.header,
        thumbnail,
        data,
    };
    Ok((snapshot, tail))
}

pub(super) fn read_header(start: &[u8], file_size: u64) -> Result<Header, Error> {
    let front = Front::read(start)?;
    let parts = front.thumbnail.iter().chain([&front.body]);
    let end = parts.fold(front.size as u64, |end, part| end.saturating_add(part.0));
    if end > file_size {
        return Err(cut_short());
    }
    Ok(front.header)
}

pub(super) fn read_thumbnail(start: &[u8]) -> Result<Option<Vec<u8>>, Error> {
    Front::read(start)?.thumbnail(start)
}

impl Front {
    fn read(file: &[u8]) -> Result<Self, Error> {
        let preamble: &[u8; PREAMBLE] = file.first_chunk().ok_or_else(cut_short)?;
        let word = |index: usize| u32::from_le_bytes(preamble.as_chunks().0[index]);
        let check = u64::from_le_bytes(preamble.as_chunks().0[1]);
        let (format, length) = (word(4), word(5) as usize);
        let size = PREAMBLE.saturating_add(length);
        if checksum(file.get(CHECKED..size).ok_or_else(cut_short)?) != check {
            return Err(mismatch("header"));
        }
        check_format(format)?;
        let ((thumbnail, body, expanded), used): (Layout, _) =
            bincode::decode_from_slice(&file[PREAMBLE..size], bincode::config::standard())
                .map_err(|_| Error::damaged("the header is malformed"))?;
        let header = Data::unpack_all(file[PREAMBLE + used..size].to_vec())?;
        Ok(Self {
            size,
            checksum: check,
            thumbnail,
            body,
            expanded,
            header: Header::decode(&header, Codec::Binary)?,
        })
    }

    fn thumbnail(&self, file: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let read = |part| Ok(file[find("thumbnail", part, file, self.size)?].to_vec());
        self.thumbnail.map(read).transpose()
    }
}

fn cut_short() -> Error {
    Error::damaged("the file is cut short")
}

fn mismatch(what: &str) -> Error {
    Error::Damaged(format!("the {what} does not match its checksum"))
}
