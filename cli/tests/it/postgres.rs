//! Every command on PostgreSQL. `scripts/postgres.sh` starts a server and runs the ignored tests.

use crate::pairs::IDLE;
use crate::sandbox::Sandbox;

/// A sandbox whose commands go to a player of its own on the server.
fn on_server() -> Sandbox {
    let url = std::env::var("SAVEKEEP_TEST_POSTGRES").expect("run scripts/postgres.sh");
    let mut sandbox = Sandbox::new("postgres");
    sandbox.env.insert("SAVEKEEP_STORE", url);
    let player = sandbox.env["HOME"].clone();
    sandbox.env.insert("SAVEKEEP_PLAYER", player);
    sandbox
}

#[test]
#[ignore = "needs a server"]
fn a_copied_store_answers_every_command_as_the_folder_does() {
    let (mut local, mut server) = (Sandbox::new("fs"), on_server());
    local.play();
    local.record_events();
    let (url, player) = (
        &server.env["SAVEKEEP_STORE"],
        &server.env["SAVEKEEP_PLAYER"],
    );
    let copy = format!("copy --to-store '{url}' --player '{player}'");
    assert!(local.run(&copy).ok().contains("copied"));
    assert!(local.run(&copy).ok().contains("already there"));

    for sandbox in [&mut local, &mut server] {
        sandbox.write("idle.json", IDLE);
        sandbox.write("change", r#"sed s/Hill/Tower/ "$1" > new && mv new "$1""#);
        sandbox.env.insert("EDITOR", "sh change".into());
    }
    for arguments in [
        "list --json",
        "history main --json",
        "show log --json",
        "export log",
        "verify",
        "diff main",
        "rollback main checkpoint-boss",
        "edit main",
        "diff main",
        "import idle idle.json",
        "export idle --plain",
        "copy --to-store back.db",
        "delete log --yes",
        "verify",
    ] {
        let [expected, actual] = [&local, &server].map(|sandbox| sandbox.run(arguments).ok());
        assert_eq!(actual, expected, "{arguments}");
    }
    assert_eq!(server.run("export idle --plain").ok(), IDLE);
    server.refuses("export idle --player other", "holds no save");
    server.refuses("export idle --game other", "holds no save");
}

#[test]
#[ignore = "needs a server"]
fn a_game_resumes_from_the_server() {
    let server = on_server();
    server.pipe("click 10\nbuy\nclick 6\nquit\n", "idle").ok();
    let player = &server.run("show idle --data").json()["player"];
    assert_eq!(player["level"], 2);
}

#[test]
#[ignore = "needs a server"]
fn a_refused_password_is_not_shown() {
    let mut server = on_server();
    let (_, host) = server.env["SAVEKEEP_STORE"].split_once('@').unwrap();
    let url = format!("postgres://savekeep:hunter2@{host}");
    server.env.insert("SAVEKEEP_STORE", url);
    for arguments in ["list", "show main", "verify", "idle"] {
        server.refuses(arguments, "password authentication failed");
        assert!(!server.run(arguments).stderr.contains("hunter2"));
    }
}

#[test]
fn a_player_never_falls_back_to_a_local_store() {
    let sandbox = Sandbox::new("fs");
    sandbox.play();
    sandbox.refuses("delete main --yes --player ann", "has no players");
    sandbox.refuses("copy --to-store other --player ann", "has no players");
    sandbox.refuses("copy --to-store other --to-player ann", "has no players");
    sandbox.refuses("list --backend postgres", "URL cannot be used");
}
