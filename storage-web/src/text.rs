//! Bytes as text that wastes little of a quota counted in UTF-16 units: 15 bits in each, where
//! base64 holds 6. A text is the number of bytes in decimal, a colon, then the bits.

/// The digit for 0. The 32,768 code points from here hold no surrogate and no control.
const ZERO: u32 = 0x4000;
const BITS: u32 = 15;
const MASK: u32 = (1 << BITS) - 1;

pub(crate) fn encode(bytes: &[u8]) -> String {
    let digit = |bits: u32| char::from_u32(ZERO + (bits & MASK)).expect("below the surrogates");
    let mut text = format!("{}:", bytes.len());
    let (mut bits, mut count) = (0, 0);
    for &byte in bytes {
        bits = bits << 8 | u32::from(byte);
        count += 8;
        if count >= BITS {
            count -= BITS;
            text.push(digit(bits >> count));
        }
    }
    if count > 0 {
        text.push(digit(bits << (BITS - count)));
    }
    text
}

/// Text that `encode` did not write comes back as it is, so that it is treated like any other
/// damaged save: kept aside, with the newest good copy loaded in its place.
pub(crate) fn decode(text: String) -> Vec<u8> {
    try_decode(&text).unwrap_or_else(|| text.into_bytes())
}

/// How many bytes a text holds, without the work of decoding it.
pub(crate) fn size(text: &str) -> usize {
    split(text).map_or(text.len(), |(size, _)| size)
}

/// The size and the digits, if they agree. Every digit takes three bytes of UTF-8.
fn split(text: &str) -> Option<(usize, &str)> {
    let (size, digits) = text.split_once(':')?;
    let size: usize = size.parse().ok()?;
    let count = size.checked_mul(8)?.div_ceil(BITS as usize);
    (digits.len() == 3 * count).then_some((size, digits))
}

fn try_decode(text: &str) -> Option<Vec<u8>> {
    let (size, digits) = split(text)?;
    let mut bytes = Vec::with_capacity(size + 1);
    let (mut bits, mut count) = (0, 0);
    for digit in digits.chars() {
        let digit = u32::from(digit).checked_sub(ZERO).filter(|&d| d <= MASK)?;
        bits = bits << BITS | digit;
        count += BITS;
        while count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    // The last digit's padding can amount to one byte.
    bytes.truncate(size);
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_comes_back_at_fifteen_bits_a_unit() {
        for size in 0..100_usize {
            let mixed = (0..size).map(|i| (i * 151 + size) as u8).collect();
            for bytes in [vec![0; size], vec![255; size], mixed] {
                let text = encode(&bytes);
                let (_, digits) = text.split_once(':').unwrap();
                assert_eq!(digits.encode_utf16().count(), (size * 8).div_ceil(15));
                assert_eq!(super::size(&text), size);
                assert_eq!(decode(text), bytes);
            }
        }
    }

    #[test]
    fn the_spelling_is_pinned() {
        assert_eq!(encode(&[0xff, 0xff, 0x01]), "3:\u{bfff}\u{8040}");
    }

    #[test]
    fn other_text_is_passed_on_whole() {
        for text in ["", "undefined", "1:abc", "9:\u{4000}", "0:\u{4000}\u{4000}"] {
            assert_eq!(decode(text.to_owned()), text.as_bytes());
        }
    }
}
