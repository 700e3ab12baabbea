//! Many servers, games and players in one table.

mod schemas;

use std::sync::Barrier;
use std::thread;

use savekeep_core::storage::{
    BlobName, Commit, Expect, HeadChange, Storage, StorageError, conformance,
};
use savekeep_core::{Error, Notice};
use savekeep_postgres::{PoolLimits, PostgresPool, PostgresStorage};

use crate::{Gold, Schema, load, saves, slot};

#[test]
#[ignore = "needs a server"]
fn it_conforms() {
    let schema = Schema::new();
    conformance::check_all(|| schema.pool().player("game", "ann").unwrap());
}

/// As on the distributed engines, where the loser of a race must try again.
#[test]
#[ignore = "needs a server"]
fn it_conforms_where_every_transaction_is_serializable() {
    let pool = Schema::with_options("%20-cdefault_transaction_isolation%3Dserializable").pool();
    conformance::check_all(|| pool.game("game").unwrap());
}

#[test]
#[ignore = "needs a server"]
fn no_game_or_player_sees_another() {
    let schema = Schema::new();
    let pool = schema.pool();
    let longest = "é".repeat(127);
    let players = [
        "a",
        "A",
        "a ",
        "%",
        "_",
        "b-a",
        "o'brien; --",
        "\\",
        &longest,
    ];
    let mut scopes = Vec::new();
    for game in ["g", "g-b"] {
        scopes.push(pool.game(game).unwrap());
        scopes.extend(players.map(|player| pool.player(game, player).unwrap()));
    }
    let (main, blob) = ("main".parse().unwrap(), ["1".parse::<BlobName>().unwrap()]);
    for (own, scope) in (0..).zip(&scopes) {
        assert_eq!(scope.slots().unwrap(), []);
        assert_eq!(scope.blobs(&main).unwrap(), []);
        let (bytes, more) = (vec![own; usize::from(own) + 1], [own]);
        for head in [HeadChange::Set(&bytes), HeadChange::Append(&more)] {
            let put = &[(blob[0].clone(), &bytes[..])];
            scope
                .commit(
                    &main,
                    Commit {
                        head,
                        put,
                        ..Commit::default()
                    },
                )
                .unwrap();
        }
    }
    for (own, scope) in (0..).zip(&scopes) {
        let size = usize::from(own) + 1;
        assert_eq!(
            scope.read_head(&main, 99).unwrap().unwrap().bytes,
            vec![own; size + 1]
        );
        assert_eq!(
            scope.read_head(&main, 0).unwrap().unwrap().size,
            size as u64 + 1
        );
        assert_eq!(
            scope.read_blob(&main, &blob[0], 99).unwrap().unwrap(),
            vec![own; size]
        );
        let (head, remove) = (HeadChange::Remove, &blob);
        scope
            .commit(
                &main,
                Commit {
                    head,
                    remove,
                    ..Commit::default()
                },
            )
            .unwrap();
    }
    assert_eq!(
        schema.count("savekeep_pieces"),
        0,
        "deleting leaves no trace"
    );
}

/// An ordinary save has a statement of its own, which the conformance suite does not reach.
#[test]
#[ignore = "needs a server"]
fn an_ordinary_save_is_whole_or_nothing_and_stays_in_its_scope() {
    let pool = Schema::new().pool();
    let scopes = [("g", "ann"), ("g", "bob"), ("h", "ann")];
    let [ann, others @ ..] = scopes.map(|(game, player)| pool.player(game, player).unwrap());
    let main = &"main".parse().unwrap();
    let name = |number: u8| number.to_string().parse::<BlobName>().unwrap();
    let save = |scope: &PostgresStorage, seen, number: u8| {
        let commit = Commit {
            expect: Expect::Head(seen),
            put: &[(name(number), &[number])],
            head: HeadChange::Set(&[number]),
            remove: &[name(number - 1)],
        };
        scope.commit(main, commit)
    };
    let holds = |scope: &PostgresStorage, head: &[u8]| {
        assert_eq!(scope.read_head(main, 9).unwrap().unwrap().bytes, head);
        assert_eq!(scope.blobs(main).unwrap(), [(name(head[0]), 1)]);
    };
    let [(stale, seen), ..] = [&ann, &others[0], &others[1]].map(|scope| {
        let first = save(scope, None, 1).unwrap();
        let head = HeadChange::Append(&[7]);
        (
            first,
            scope
                .commit(
                    main,
                    Commit {
                        head,
                        ..Commit::default()
                    },
                )
                .unwrap(),
        )
    });
    assert!(matches!(save(&ann, stale, 2), Err(StorageError::Conflict)));
    holds(&ann, &[1, 7]);
    save(&ann, seen, 2).unwrap();
    holds(&ann, &[2]);
    others.iter().for_each(|other| holds(other, &[1, 7]));
}

#[test]
fn an_id_that_could_be_taken_for_another_is_refused() {
    let pool = PostgresPool::new("postgres://localhost/never-reached").unwrap();
    for player in ["", "a\0b", "a\n", &"a".repeat(256)] {
        let error = pool.player("game", player).unwrap_err();
        assert!(error.to_string().contains("player's id"), "{error}");
        assert!(!Error::from(error).is_passing());
    }
    assert!(!Error::from(pool.game("my game").unwrap_err()).is_passing());
}

#[test]
fn a_bad_url_is_not_worth_trying_again() {
    for url in [
        "localhost/db",
        "postgres://localhost:port/db",
        "postgres://localhost/db?sslrootcert=absent",
        "postgres://localhost/db?port=1",
        "postgres://localhost/db?hostaddr=127.0.0.1,127.0.0.1",
        "postgres://localhost/d%00b",
    ] {
        let error = Error::from(PostgresPool::new(url).unwrap_err());
        assert!(!error.is_passing(), "{error}");
    }
}

#[test]
#[ignore = "needs a server"]
fn reading_creates_nothing_and_servers_that_start_together_create_one_table() {
    const TABLES: &str = "pg_tables WHERE schemaname = current_schema";
    let schema = Schema::new();
    let servers = [(); 8].map(|()| schema.pool());
    for _ in 0..10 {
        assert_eq!(load(&servers[0], "0"), None);
        assert!(saves(&servers[0], "0").list().unwrap().is_empty());
        assert_eq!(schema.count(TABLES), 0);
        let start = &Barrier::new(servers.len());
        thread::scope(|scope| {
            for (number, pool) in (0..).zip(&servers) {
                scope.spawn(move || {
                    start.wait();
                    slot(pool, &number.to_string()).save(&Gold(number)).unwrap();
                });
            }
        });
        (0..8).for_each(|n| assert_eq!(load(&servers[0], &n.to_string()), Some(n)));
        schema.execute("DROP TABLE savekeep_pieces");
    }
}

#[test]
#[ignore = "needs a server"]
fn thirty_threads_share_two_connections() {
    let schema = Schema::new();
    let mut limits = PoolLimits::default();
    limits.connections = 2;
    let url = format!("{}&application_name=two", schema.url);
    let pool = &PostgresPool::with_limits(&url, limits).unwrap();
    thread::scope(|scope| {
        for player in (0..30).map(|number| number.to_string()) {
            scope.spawn(move || {
                let mut slot = slot(pool, &player);
                (1..=10).for_each(|gold| slot.save(&Gold(gold)).unwrap());
                assert_eq!(load(pool, &player), Some(10));
            });
        }
    });
    assert_eq!(
        schema.count("pg_stat_activity WHERE application_name = 'two'"),
        2
    );
}

#[test]
#[ignore = "needs a server"]
fn a_large_head_comes_back_whole() {
    let storage = Schema::new().pool().game("game").unwrap();
    let main = "main".parse().unwrap();
    let mut bytes = vec![0; 9_000_000];
    rand::fill(&mut bytes[..]);
    let (first, rest) = bytes.split_at(5_000_000);
    for head in [HeadChange::Set(first), HeadChange::Append(rest)] {
        storage
            .commit(
                &main,
                Commit {
                    head,
                    ..Commit::default()
                },
            )
            .unwrap();
    }
    for limit in [10, 2_000_000, 5_000_001, usize::MAX] {
        let head = storage.read_head(&main, limit).unwrap().unwrap();
        assert!(head.bytes == bytes[..limit.min(bytes.len())], "{limit}");
        assert_eq!(head.size, 9_000_000);
    }
}

#[test]
#[ignore = "needs a server"]
fn a_row_spoiled_by_hand_is_recovered_from() {
    let schema = Schema::new();
    let pool = schema.pool();
    slot(&pool, "ann").save(&Gold(7)).unwrap();
    schema.execute("UPDATE savekeep_pieces SET bytes = substring(bytes FOR 20) WHERE name = ''");
    let (gold, report) = slot(&pool, "ann").load_with_report().unwrap();
    assert_eq!(gold, Some(Gold(7)));
    assert!(matches!(report.notices[..], [Notice::Recovered { .. }]));
}

#[test]
#[ignore = "needs a server"]
fn a_table_that_is_not_ours_is_an_error_and_stays_as_it_is() {
    let schema = Schema::new();
    schema.execute("CREATE TABLE savekeep_pieces AS SELECT 1 AS other");
    let mut slot = slot(&schema.pool(), "ann");
    assert!(matches!(slot.load(), Err(Error::Io { .. })));
    assert!(matches!(slot.overwrite(&Gold(1)), Err(Error::Io { .. })));
    assert_eq!(schema.count("savekeep_pieces"), 1);
}
