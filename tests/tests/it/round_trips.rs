//! Whatever saves, loads.

use proptest::collection::vec;
use proptest::prelude::*;
use savekeep::{Save, Value};
use savekeep_tests::{CODECS, each_pair};
use serde::{Deserialize, Serialize};

use crate::runner;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Anything(Value);

impl Save for Anything {}

/// Any text, and often text that could pass for a number or for one of JSON's markers.
fn text() -> impl Strategy<Value = String> {
    prop_oneof![
        any::<String>(),
        "[$@#!\\\\\"]{0,2}(some|bytes|map|float|NaN|data|1|-0|null|)"
    ]
}

fn leaf() -> impl Strategy<Value = Value> {
    use proptest::num::f64;
    let wrapped = |depth| (0..depth).fold(Value::Null, |inner, _| Value::Some(inner.into()));
    prop_oneof![
        (0..3).prop_map(wrapped),
        any::<bool>().prop_map(Value::from),
        (any::<i128>(), 0..128).prop_map(|(number, shift)| Value::from(number >> shift)),
        any::<u128>().prop_map(Value::from),
        (f64::ANY | f64::SIGNALING_NAN).prop_map(Value::from),
        any::<i16>().prop_map(|whole| Value::Float(whole.into())),
        text().prop_map(Value::from),
        vec(any::<u8>(), 0..40).prop_map(Value::Bytes),
    ]
}

fn value() -> impl Strategy<Value = Value> {
    let map = |entries: Vec<(Value, Value)>| {
        let mut unique: Vec<(Value, Value)> = Vec::new();
        for entry in entries {
            if unique.iter().all(|(key, _)| *key != entry.0) {
                unique.push(entry);
            }
        }
        Value::Map(unique)
    };
    leaf().prop_recursive(6, 80, 6, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..6).prop_map(Value::List),
            vec((text().prop_map(Value::from), inner.clone()), 0..6).prop_map(map),
            vec((inner.clone(), inner), 0..4).prop_map(map),
        ]
    })
}

#[test]
fn any_nested_value_comes_back_equal_whichever_codec_the_reader_writes() {
    each_pair(|store| {
        let round_trip = |value| {
            let state = Anything(value);
            store.saves().slot("main")?.overwrite(&state)?;
            for &(_, codec) in CODECS {
                let mut slot = store.saves().with_codec(codec).slot::<Anything>("main")?;
                let (loaded, report) = slot.load_with_report()?;
                prop_assert_eq!(loaded.as_ref(), Some(&state));
                prop_assert!(report.notices.is_empty(), "{:?}", report.notices);
            }
            Ok(())
        };
        runner(200).run(&value(), round_trip).unwrap();
    });
}
