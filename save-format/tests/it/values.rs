//! Building and changing a `Value`, as a migration does.

use savekeep_format::Value;

#[test]
fn insert_fills_a_map_or_null_and_leaves_anything_else() {
    let mut map = Value::Null;
    assert!(map.insert("gold", 1) && map.insert("gold", 2));
    map.as_map_mut().unwrap().push(("pets".into(), 3.into()));
    assert_eq!(map.to_string(), r#"{"gold":2,"pets":3}"#);
    for before in [Value::List(vec![1.into()]), 1.into(), "text".into()] {
        let mut value = before.clone();
        assert!(!value.insert("gold", 0));
        assert_eq!(value, before);
    }
}

#[test]
fn from_gives_what_a_save_would_hold() {
    fn check(value: impl Into<Value> + serde::Serialize) {
        assert_eq!(Value::of(&value), Ok(value.into()));
    }
    check(0.1_f32);
    check(usize::MAX);
    [None, Some(None), Some(Some(1))]
        .into_iter()
        .for_each(check);
}
