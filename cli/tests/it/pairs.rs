//! Importing and exporting, on every backend and codec.

use crate::sandbox::on_each_pair;

pub const IDLE: &str = r#"{"save_version":1,"stage":4,"player":{"gold":11,"xp":4,"level":2,"click_upgrade_level":1},"enemy_health":50}"#;

#[test]
fn plain_json_comes_back_byte_for_byte() {
    on_each_pair(|sandbox| {
        sandbox.pipe(IDLE, "import idle -").ok();
        assert_eq!(sandbox.run("export idle --plain").ok(), IDLE);
        let listed = &sandbox.run("list --json").json()["slots"][0];
        assert_eq!(listed["header"]["format"], sandbox.env["SAVEKEEP_FORMAT"]);
    });
}

#[test]
fn bad_input_gets_one_message_and_changes_nothing() {
    on_each_pair(|sandbox| {
        sandbox.write("good.json", IDLE);
        sandbox.write("picture.png", b"\x89PNG\r\n\x1a\n");
        sandbox.write("comma.json", "{\n  \"gold\": 1,\n}");
        sandbox.write("zero.json", r#"{"save_version":0}"#);
        for _store_exists in [false, true] {
            sandbox.refuses("import idle picture.png", "cannot import picture.png");
            sandbox.refuses("import idle comma.json", "line 3, column 1");
            sandbox.refuses("import idle zero.json", "`save_version` must be");
            sandbox.refuses("import idle absent.json", "cannot read absent.json");
            sandbox.refuses("import ../up good.json", "not a valid name");
            sandbox.refuses("import con good.json", "not a valid name");
            sandbox.refuses("import idle good.json --store picture.png", "picture.png");
            sandbox.refuses("import idle good.json --store good.json/x", "good.json");
            sandbox.refuses("export other", "holds no save");
            sandbox.refuses("show picture.png", "not a Savekeep save");
            sandbox.run("import idle good.json").ok();
        }
    });
}
