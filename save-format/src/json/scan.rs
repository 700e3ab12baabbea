//! Steps over indentation and plain text eight bytes at a time, since they are most of a file.

pub(super) const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// How many bytes come before the first that `stops` marks, by leaving it non-zero. This may fall
/// short in the last seven bytes.
#[inline(always)]
pub(super) fn run(bytes: &[u8], stops: impl Fn(u64) -> u64) -> usize {
    let mut length = 0;
    for word in bytes.as_chunks().0 {
        match stops(u64::from_le_bytes(*word)) {
            0 => length += 8,
            marked => return length + marked.trailing_zeros() as usize / 8,
        }
    }
    length
}

/// Marks the first quote, backslash or control character.
#[inline(always)]
pub(super) fn ends_plain_text(word: u64) -> u64 {
    let below = |word: u64, bound: u8| word.wrapping_sub(repeated(bound)) & !word & repeated(0x80);
    below(word ^ repeated(b'"'), 1) | below(word ^ repeated(b'\\'), 1) | below(word, b' ')
}
