//! A compressed body is a run of blocks and then their lengths. A block is one zstd frame, or the
//! bytes themselves if that is no longer. Blocks are independent, so every core can take some.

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

    /// Compresses `data` where it lies, and says whether any block shrank. One that fails to
    /// compress stays as it is.
    pub fn compress(data: &mut Vec<u8>) -> bool {
        if data.len() <= WORTHWHILE {
            return false;
        }
        let mut lengths: Vec<_> = data.chunks(BLOCK).map(<[u8]>::len).collect();
        in_parallel(data.chunks_mut(BLOCK).zip(&mut lengths), || {
            let (mut compress, mut frame) = (zstd::compressor(), Vec::new());
            move |(block, length): (&mut [u8], &mut usize)| {
                compress(block, &mut frame)?;
                if frame.len() < block.len() {
                    *length = frame.len();
                    block[..*length].copy_from_slice(&frame);
                }
                Some(())
            }
        });
        if lengths.iter().sum::<usize>() == data.len() {
            return false;
        }
        let mut end = 0;
        for (index, length) in lengths.iter().enumerate() {
            data.copy_within(index * BLOCK..index * BLOCK + length, end);
            end += length;
        }
        data.truncate(end);
        data.extend(
            lengths
                .iter()
                .flat_map(|length| (*length as u32).to_le_bytes()),
        );
        true
    }

    fn split(body: &[u8], count: usize) -> Option<Vec<&[u8]>> {
        let (mut blocks, lengths) = body.split_at(body.len().checked_sub(4 * count)?);
        let block = |length: &[u8; 4]| blocks.split_off(..u32::from_le_bytes(*length) as usize);
        let split: Option<_> = lengths.as_chunks().0.iter().map(block).collect();
        split.filter(|_| blocks.is_empty())
    }

    pub fn expand(body: &[u8], size: usize) -> Result<Vec<u8>, Error> {
        let malformed = || Error::damaged("the compressed data is malformed");
        let frames = split(body, size.div_ceil(BLOCK)).ok_or_else(malformed)?;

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
                if frame.len() == block.len() {
                    block.copy_from_slice(frame);
                    return Some(());
                }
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
        // The caller only waits: beside a busy parent, some schedulers leave a new thread queued.
        let helped = thread::scope(|scope| {
            let helpers: Vec<_> = (0..threads)
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            let mut joined = helpers.into_iter().map(|helper| helper.join());
            joined.all(|result| result.unwrap_or(false))
        });
        // Jobs are left if no thread could start.
        helped && work()
    }
}

#[cfg(all(feature = "compression", not(target_family = "wasm")))]
mod zstd {
    use ::zstd::bulk::{Compressor, Decompressor};

    pub fn compressor() -> impl FnMut(&[u8], &mut Vec<u8>) -> Option<()> {
        let mut compressor = Compressor::new(1).ok();
        move |block, frame| {
            frame.clear();
            frame.reserve(::zstd::zstd_safe::compress_bound(block.len()));
            compressor.as_mut()?.compress_to_buffer(block, frame).ok()?;
            Some(())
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

    pub fn compressor() -> impl FnMut(&[u8], &mut Vec<u8>) -> Option<()> {
        |block, frame| {
            *frame = compress_to_vec(block, CompressionLevel::Fastest);
            Some(())
        }
    }

    pub fn expander() -> impl FnMut(&[u8], &mut [u8]) -> Option<usize> {
        let mut expander = FrameDecoder::new();
        move |frame, block| expander.decode_all(frame, block).ok()
    }
}
