//! TLS and passwords. The server's certificate is for `localhost`, from an authority of its own.

use savekeep_postgres::PostgresPool;

use crate::relay::{Relay, Trouble};
use crate::{Gold, Schema, load, setting, slot};

fn failure(url: &str) -> String {
    let pool = PostgresPool::new(url).unwrap();
    let error = slot(&pool, "ann").load().unwrap_err();
    format!("{error} {error:?} {pool:?}")
}

#[test]
#[ignore = "needs a server"]
fn tls_is_used_and_the_certificate_is_verified() {
    let schema = Schema::new();
    let named = schema.url.replace("127.0.0.1", "localhost");
    let root = format!("sslrootcert={}", setting("SAVEKEEP_TEST_POSTGRES_ROOT"));
    let pool = PostgresPool::new(&format!("{named}&{root}&application_name=tls")).unwrap();
    slot(&pool, "ann").save(&Gold(3)).unwrap();
    assert_eq!(load(&pool, "ann"), Some(3));
    let ours = "pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'tls'";
    assert_eq!(schema.count(&format!("{ours} AND ssl")), 1);

    for mode in ["prefer", "require", "verify-ca", "verify-full"] {
        let unknown_signer = failure(&format!("{named}&sslmode={mode}"));
        assert!(
            unknown_signer.contains("sslrootcert=FILE"),
            "{unknown_signer}"
        );
        let other_name = failure(&format!("{}&sslmode={mode}&{root}", schema.url));
        assert!(other_name.contains("not valid for name"), "{other_name}");
    }
}

#[test]
#[ignore = "needs a server"]
fn a_server_without_tls_is_refused_when_tls_is_asked_for() {
    let relay = Relay::to(&Schema::new().url);
    relay.cause(Trouble::NoTls, "");
    let message = failure(&format!("{}&sslmode=require", relay.url));
    assert!(message.contains("sslmode=disable"), "{message}");
}

#[test]
#[ignore = "needs a server"]
fn a_wrong_password_is_explained_and_not_shown() {
    let url = setting("SAVEKEEP_TEST_POSTGRES").replace('@', "-hunter2@");
    let message = failure(&url);
    assert!(
        message.contains("password authentication failed"),
        "{message}"
    );
    assert!(message.contains("PostgreSQL at 127.0.0.1:"), "{message}");
    assert!(!message.contains("hunter2"), "{message}");
}
