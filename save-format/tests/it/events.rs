//! The checks on a JSON save's events.

use savekeep_format::Value;
use twox_hash::XxHash3_64;

use crate::*;

/// A save with one event, spelled exactly so.
fn with_event(event: &str) -> String {
    let save = json_of(0);
    let document: serde_json::Value = serde_json::from_str(&save).unwrap();
    let seed = u64::from_str_radix(document["checksum"].as_str().unwrap(), 16).unwrap();
    let check = XxHash3_64::oneshot_with_seed(seed, event.as_bytes());
    format!("{save}{{\"checksum\":\"{check:016x}\",\"event\":{event}}}\n")
}

fn events(text: String) -> Vec<Value> {
    parse(text).unwrap().events().map(Result::unwrap).collect()
}

#[test]
fn an_intact_event_counts_however_its_writer_spelled_it() {
    for spelling in ["1e21", "1e+21", "10.0E20"] {
        assert_eq!(events(with_event(spelling)), [Value::Float(1e21)]);
    }
}

#[test]
fn spacing_keeps_an_event_and_a_new_value_or_key_order_drops_it() {
    let text = with_event(r#"{"z":1,"a":2}"#);
    assert_eq!(events(text.replace(r#""a":"#, "\n \"a\": ")).len(), 1);
    assert_eq!(events(text.replace(r#""a":2"#, r#""a":3"#)), []);
    assert_eq!(events(text.replace(r#""z":1,"a":2"#, r#""a":2,"z":1"#)), []);
}

/// A file that was indented again is checked as it reprints, so this spelling is part of the format.
#[test]
fn floats_have_the_documented_spelling() {
    let floats = [0.0, -0.0, 1e-5, 9.9e-6, 0.1, 1e15, 1e16, -1.5e21, 5e-324];
    assert_eq!(
        Value::of(&floats).unwrap().to_string(),
        "[0.0,-0.0,0.00001,9.9e-6,0.1,1000000000000000.0,1e+16,-1.5e+21,5e-324]"
    );
}
