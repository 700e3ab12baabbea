//! A compressed body is a run of blocks, each a length and one zstd frame. Blocks do not depend on
//! each other, so every core can take some.

#[cfg(feature = "compression")]
pub(super) use enabled::{compress, expand};

#[cfg(not(feature = "compression"))]
pub(super) fn compress(_: &mut Vec<u8>) -> bool {
    false
}

#[cfg(not(feature = "compression"))]
pub(super) fn expand(_: &[u8], _: usize) -> Result<Vec<u8>, crate::Error> {
    Err(crate::Error::TooNew(crate::TooNew::Compressed))
}

#[cfg(feature = "compression")]
mod enabled {
    use std::sync::{LazyLock, Mutex};
    use std::thread;

    use super::zstd;
    use crate::{Error, TooLarge};

    /// Every block but the last expands to exactly this size.
    const BLOCK: usize = 256 << 10;

    /// Data up to a disk block gains nothing.
    const WORTHWHILE: usize = 4 << 10;

    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

    /// Replaces `data` with its blocks if they are smaller, and says whether it did.
    pub fn compress(data: &mut Vec<u8>) -> bool {
        if data.len() <= WORTHWHILE {
            return false;
        }
        let mut frames = vec![Vec::new(); data.len().div_ceil(BLOCK)];
        let done = in_parallel(data.chunks(BLOCK).zip(&mut frames), || {
            let mut compress = zstd::compressor();
            move |(block, frame): (&[u8], &mut Vec<u8>)| {
                *frame = compress(block)?;
                Some(())
            }
        });
        if !done || frames.iter().map(|frame| 4 + frame.len()).sum::<usize>() >= data.len() {
            return false;
        }
        data.clear();
        for frame in frames {
            data.extend_from_slice(&(frame.len() as u32).to_le_bytes());
            data.extend_from_slice(&frame);
        }
        true
    }

    pub fn expand(mut body: &[u8], size: usize) -> Result<Vec<u8>, Error> {
        let malformed = || Error::damaged("the compressed data is malformed");
        let frames = (0..size.div_ceil(BLOCK)).map(|_| {
            let (length, rest) = body.split_first_chunk()?;
            body = rest;
            body.split_off(..u32::from_le_bytes(*length) as usize)
        });
        let frames: Option<Vec<_>> = frames.collect();
        let frames = frames.filter(|_| body.is_empty()).ok_or_else(malformed)?;

        // `vec!` leaves the pages for the threads to touch, but aborts where this only fails.
        Vec::<u8>::new().try_reserve_exact(size).map_err(|_| {
            Error::TooLarge(TooLarge {
                what: "the data, for the memory that is free,",
                limit: size - 1,
            })
        })?;
        let mut data = vec![0; size];
        let done = in_parallel(data.chunks_mut(BLOCK).zip(frames), || {
            let mut expand = zstd::expander();
            move |(block, frame): (&mut [u8], &[u8])| {
                (expand(frame, block)? == block.len()).then_some(())
            }
        });
        done.then_some(data).ok_or_else(malformed)
    }

    /// Does all the jobs, with one worker a thread, and says whether all succeeded.
    fn in_parallel<J, W: FnMut(J) -> Option<()>>(
        jobs: impl ExactSizeIterator<Item = J> + Send,
        new_worker: impl Fn() -> W + Sync,
    ) -> bool {
        let threads = match jobs.len() {
            ..=1 => 1,
            jobs => jobs.min(*CORES),
        };
        let jobs = Mutex::new(jobs);
        let next = || jobs.lock().ok()?.next();
        let work = || {
            std::iter::from_fn(next)
                .try_for_each(new_worker())
                .is_some()
        };
        if threads == 1 {
            return work();
        }
        thread::scope(|scope| {
            // A helper that cannot start leaves its share to the others.
            let helpers: Vec<_> = (1..threads)
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            let done = work();
            let mut joined = helpers.into_iter().map(|helper| helper.join());
            done && joined.all(|result| result.unwrap_or(false))
        })
    }
}

#[cfg(all(feature = "compression", not(target_family = "wasm")))]
mod zstd {
    use ::zstd::bulk::{Compressor, Decompressor};

    pub fn compressor() -> impl FnMut(&[u8]) -> Option<Vec<u8>> {
        let mut compressor = Compressor::new(1).ok();
        move |block| {
            let mut frame = compressor.as_mut()?.compress(block).ok()?;
            frame.shrink_to_fit();
            Some(frame)
        }
    }

    pub fn expander() -> impl FnMut(&[u8], &mut [u8]) -> Option<usize> {
        let mut expander = Decompressor::default();
        move |frame, block| expander.decompress_to_buffer(frame, block).ok()
    }
}

/// The same frames in pure Rust, so that a browser build needs no C compiler.
#[cfg(all(feature = "compression", target_family = "wasm"))]
mod zstd {
    use ruzstd::decoding::FrameDecoder;
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    pub fn compressor() -> impl FnMut(&[u8]) -> Option<Vec<u8>> {
        |block| Some(compress_to_vec(block, CompressionLevel::Fastest))
    }

    pub fn expander() -> impl FnMut(&[u8], &mut [u8]) -> Option<usize> {
        let mut expander = FrameDecoder::new();
        move |frame, block| expander.decode_all(frame, block).ok()
    }
}
