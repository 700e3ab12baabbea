#![no_main]

use savekeep_format::{Codec, SaveFile};
use savekeep_fuzz::{exercise, options};
use twox_hash::XxHash3_64;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let seal = XxHash3_64::oneshot(b"1 1 1");
    let start = format!(
        r#"{{"savekeep":1,"checksum":"0","seal":"{seal:016x}","id":"1","version":1,"saved_at_ms":0,"played_ms":0,"#
    );
    let start = start.as_bytes();
    let as_data = [start, b"\"data\":", input, b"}"].concat();
    for bytes in [input.to_vec(), [start, input].concat(), as_data] {
        let _ = SaveFile::peek_header(&bytes, bytes.len() as u64);
        let _ = SaveFile::peek_thumbnail(&bytes, bytes.len() as u64);
        if let Ok(file) = SaveFile::import(bytes, None, &options(Codec::Json)) {
            exercise(&file);
        }
    }
});
