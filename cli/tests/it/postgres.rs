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

/// None of these parses, so nothing connects.
#[test]
fn a_mistyped_url_is_hidden_and_refused() {
    let mut sandbox = Sandbox::new("fs");
    sandbox.play();
    sandbox.env.remove("SAVEKEEP_BACKEND");
    for address in [
        "postgres:/me:hunter2@localhost/db",
        "postgres//me:hunter2@localhost/db",
        "postgres/me:hunter2@localhost/db",
        r"postgres:\\me:hunter2@localhost\db",
        "PostgreSQL//localhost/hunter2",
        "postgres:localhost/hunter2",
        "//me:hunter2@localhost/db",
        "me:hunter2@localhost/db",
        "me:hunter2/x@localhost/db",
        "me%3Ahunter2@localhost/db",
        "Host=localhost;Password=hunter2",
        "Uid=me; Pwd = hunter2",
        "host=localhost dbname=hunter2",
        "postgres://me@localhost/db&password=hunter2",
    ] {
        for (flags, cause) in [
            ("list --store ", "URL cannot be used"),
            ("copy --to-store=", "URL cannot be used"),
            ("copy --to-backend fs --to-store ", "a server's address"),
            ("show ", "<URL>"),
        ] {
            let arguments = format!("{flags}'{address}'");
            sandbox.refuses(&arguments, cause);
            let message = sandbox.run(&arguments).stderr;
            assert!(!message.contains("hunter2"), "{message}");
        }
    }
}

/// On Unix, a Windows path is a folder with an odd name.
#[cfg(unix)]
#[test]
fn a_path_is_not_taken_for_a_url() {
    let mut sandbox = Sandbox::new("fs");
    sandbox.play();
    sandbox.env.remove("SAVEKEEP_BACKEND");
    for path in [
        "postgres",
        "postgres/saves",
        "ann@home",
        "backups/10:02/ann@home",
        "./me:odd@name",
        "C:/Users/ann@corp/saves",
        "D://saves",
        r"C:\Users\ann@corp\saves",
        r"\\?\C:\Users\ann@corp",
        r"\\server@SSL\saves",
    ] {
        sandbox.run(&format!("copy --to-store='{path}'")).ok();
        assert!(sandbox.path(path).join("main.sav").is_file(), "{path}");
        sandbox.refuses(&format!("list --player ann --store='{path}'"), path);
    }
}

#[test]
#[ignore = "needs a server"]
fn a_copy_stays_on_the_server_unless_another_store_is_named() {
    let server = on_server();
    server.write("idle.json", IDLE);
    server.run("import idle idle.json").ok();
    let (files, player) = (server.files(), &server.env["SAVEKEEP_PLAYER"]);
    for target in [
        "--to-game other".into(),
        "--to-game third --to-backend postgres".into(),
        format!("--to-player '{player}-twin'"),
    ] {
        server.run(&format!("copy {target}")).ok();
        let there = target.replace("--to-", "--");
        let exported = server.run(&format!("export idle --plain {there}"));
        assert_eq!(exported.ok(), IDLE);
    }
    assert!(server.files() == files);
    server.run("copy --to-game other --to-backend fs").ok();
    assert!(server.files().keys().any(|it| it.ends_with("idle.sav")));
}
