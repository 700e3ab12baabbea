#![no_main]

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use savekeep_format::{Codec, SaveFile};
use savekeep_fuzz::{exercise, options, sealed};
use twox_hash::XxHash3_64;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut file = sealed(input);
    file.extend(XxHash3_64::oneshot(&file).to_le_bytes());
    let checked = format!("savekeep({})", BASE64_STANDARD_NO_PAD.encode(file));
    let text = String::from_utf8_lossy(input);
    for code in [checked, format!("savekeep({text}"), text.into_owned()] {
        if let Ok(file) = SaveFile::from_share_code(&code, &options(Codec::Binary)) {
            exercise(&file);
        }
    }
});
