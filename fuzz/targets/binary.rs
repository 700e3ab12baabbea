#![no_main]

use savekeep_format::{Codec, SaveFile};
use savekeep_fuzz::{exercise, options, sealed};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for bytes in [sealed(input), [b"\x89SKP\r\n\x1a\n", input].concat()] {
        let _ = SaveFile::peek_header(&bytes, bytes.len() as u64);
        if let Ok(file) = SaveFile::parse(bytes, &options(Codec::Binary)) {
            exercise(&file);
        }
    }
});
