//! Finding the table: one that is out of reach, or of another version, is never an empty store.

use savekeep_core::Error;
use savekeep_postgres::PostgresPool;

use crate::{Gold, Schema, load, saves, setting, slot};

/// Checks that reading, listing and writing each fail, and name `cause`.
#[track_caller]
fn refuses(pool: &PostgresPool, cause: &str) {
    let loaded = slot(pool, "ann").load().map(|gold| format!("{gold:?}"));
    let listed = saves(pool, "ann").names().map(|names| format!("{names:?}"));
    let saved = slot(pool, "bob").save(&Gold(1)).map(|()| "saved".into());
    for outcome in [loaded, listed, saved] {
        let error = outcome.unwrap_err();
        assert!(!matches!(error, Error::Uncertain { .. }), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

/// A schema in which Ann has 7 gold, and a role that may use it.
fn granted() -> (Schema, String) {
    let schema = Schema::new();
    slot(&schema.pool(), "ann").save(&Gold(7)).unwrap();
    let (name, role) = (&schema.name, format!("role_{}", schema.name));
    schema.execute(&format!(
        "CREATE ROLE {role} LOGIN PASSWORD 'secret';
         GRANT USAGE ON SCHEMA {name} TO {role};
         GRANT ALL ON savekeep_pieces TO {role}"
    ));
    (schema, role)
}

fn pool_for(role: &str, search_path: &str) -> PostgresPool {
    let url = setting("SAVEKEEP_TEST_POSTGRES");
    let options = format!("options=-csearch_path%3D{search_path}");
    PostgresPool::new(&format!("{url}?user={role}&password=secret&{options}")).unwrap()
}

#[test]
#[ignore = "needs a server"]
fn a_schema_that_the_role_may_not_use_is_an_error_and_gets_no_second_table() {
    let (schema, role) = granted();
    let name = &schema.name;
    schema.execute(&format!("CREATE SCHEMA AUTHORIZATION {role}"));
    let paths = [
        name.clone(),
        format!("\"$user\",{}", name.to_uppercase()),
        format!("\"a,b\",\"{name}\",$user"),
    ];
    let running = paths.each_ref().map(|path| pool_for(&role, path));
    for pool in &running {
        assert_eq!(load(pool, "ann"), Some(7));
    }

    schema.execute(&format!("REVOKE ALL ON SCHEMA {name} FROM {role}"));
    for (running, path) in running.iter().zip(&paths) {
        refuses(running, &format!("USAGE on schema \"{name}\""));
        refuses(&pool_for(&role, path), "USAGE on schema");
    }
    let second = format!("pg_tables WHERE schemaname = '{role}'");
    assert_eq!(schema.count(&second), 0);

    // Off the path, it is somebody else's. Behind the role's own table, it is not in the way.
    let own = pool_for(&role, "$user");
    assert_eq!(load(&own, "ann"), None);
    slot(&own, "ann").save(&Gold(2)).unwrap();
    assert_eq!(load(&pool_for(&role, &paths[1]), "ann"), Some(2));
    refuses(&pool_for(&role, &paths[2]), "USAGE on schema");

    schema.execute(&format!("GRANT USAGE ON SCHEMA {name} TO {role}"));
    assert_eq!(load(&running[0], "ann"), Some(7));
}

#[test]
#[ignore = "needs a server"]
fn no_other_missing_permission_reads_as_an_empty_store() {
    let (schema, role) = granted();
    refuses(&pool_for(&role, "mistyped"), "search_path");
    let pool = pool_for(&role, &schema.name);
    schema.execute("ALTER TABLE savekeep_pieces ENABLE ROW LEVEL SECURITY");
    refuses(&pool, "row-level security");
    schema.execute(&format!(
        "ALTER TABLE savekeep_pieces DISABLE ROW LEVEL SECURITY;
         REVOKE ALL ON savekeep_pieces FROM {role}"
    ));
    refuses(&pool, "permission denied");
}

#[test]
#[ignore = "needs a server"]
fn a_table_of_another_version_is_refused_and_stays_as_it_is() {
    let schema = Schema::new();
    slot(&schema.pool(), "ann").save(&Gold(7)).unwrap();
    let rows = schema.count("savekeep_pieces");
    let alter = |change| schema.execute(&format!("ALTER TABLE savekeep_pieces {change}"));
    alter("ADD CONSTRAINT savekeep_schema_10 CHECK (true)");
    refuses(&schema.pool(), "newer version of Savekeep");
    alter("DROP CONSTRAINT savekeep_schema_1");
    refuses(&schema.pool(), "newer version of Savekeep");
    alter("DROP CONSTRAINT savekeep_schema_10");
    refuses(&schema.pool(), "not made by Savekeep");
    assert_eq!(schema.count("savekeep_pieces"), rows);
}

#[test]
#[ignore = "needs a server"]
fn the_order_of_the_columns_does_not_matter() {
    let schema = Schema::new();
    slot(&schema.pool(), "ann").save(&Gold(7)).unwrap();
    schema.execute(
        "ALTER TABLE savekeep_pieces RENAME TO original;
         CREATE TABLE savekeep_pieces (note int, LIKE original INCLUDING ALL)",
    );
    let pool = schema.pool();
    savekeep_core::storage::conformance::check_all(|| pool.game("other").unwrap());
    let mut slot = slot(&pool, "ann");
    (1..=3).for_each(|gold| slot.save(&Gold(gold)).unwrap());
    assert_eq!(load(&pool, "ann"), Some(3));
}
