//! Making the table, and telling one that is not made yet from one that cannot be used.

use std::io::{self, ErrorKind};

use tokio_postgres::Client;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use crate::error::Failure;

/// The version is a constraint's name, so that it comes in one statement with the table, goes
/// wherever the table is dumped, and takes no permission to read.
const CREATE: &str = "
    CREATE TABLE IF NOT EXISTS savekeep_pieces (
        player   text NOT NULL,   -- empty for the game's own slots
        game     text NOT NULL,
        slot     text NOT NULL,
        name     text NOT NULL,   -- of the blob; '' for the head, '+' for what was appended to it
        start    bigint NOT NULL, -- where in the whole these bytes belong
        stamp    bigint,          -- the head's: random, and new with each change
        previous bigint,          -- the head's stamp before the last commit
        bytes    bytea NOT NULL,
        PRIMARY KEY (player, game, slot, name, start),
        CONSTRAINT savekeep_schema_1 CHECK (true)
    )";

const PATH: &str = "
    SELECT current_setting('search_path'), current_user::text, current_schema() IS NOT NULL";

/// The first table on the path. The server's own search skips a schema that the role may not use.
const FIND: &str = "
    SELECT nspname::text, has_schema_privilege(n.oid, 'USAGE'), ARRAY(
        SELECT conname::text FROM pg_constraint
        WHERE conrelid = c.oid AND conname LIKE 'savekeep_schema_%'
    )
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE relname = 'savekeep_pieces' AND nspname::text = ANY ($1)
    ORDER BY array_position($1, nspname::text) LIMIT 1";

pub async fn create(client: &Client) -> Result<(), Failure> {
    // `IF NOT EXISTS` does not cover a table that another server is creating at this moment.
    const RACED: [SqlState; 3] = [
        SqlState::UNIQUE_VIOLATION,
        SqlState::DUPLICATE_TABLE,
        SqlState::DUPLICATE_OBJECT,
    ];
    match client.batch_execute(CREATE).await {
        Err(error) if error.code().is_some_and(|code| RACED.contains(code)) => Ok(()),
        outcome => Ok(outcome?),
    }
}

/// Whether the table can be used. This is the only source of [`Failure::NoTable`].
pub async fn check(client: &Client) -> Result<(), Failure> {
    let refuse = |kind, cause: &str| Err(Failure::Io(io::Error::new(kind, cause)));
    let path = client.query_typed_one(PATH, &[]).await?;
    let schemas = schemas_in(path.try_get(0)?, path.try_get(1)?);
    let found = client
        .query_typed_opt(FIND, &[(&schemas, Type::TEXT_ARRAY)])
        .await?;
    let Some(table) = found else {
        let cause = "the search_path names no schema that exists and that this role may use";
        return match path.try_get(2)? {
            true => Err(Failure::NoTable),
            false => refuse(ErrorKind::PermissionDenied, cause),
        };
    };
    let (schema, usable): (&str, bool) = (table.try_get(0)?, table.try_get(1)?);
    if !usable {
        let cause = format!("this role lacks USAGE on schema {schema:?}, which holds the saves");
        return refuse(ErrorKind::PermissionDenied, &cause);
    }
    let problem = match table.try_get::<_, Vec<&str>>(2)?[..] {
        ["savekeep_schema_1"] => return Ok(()),
        [] => "was not made by Savekeep, or lost the constraint that gives its version",
        _ => "was made by a newer version of Savekeep",
    };
    let cause = format!("the table savekeep_pieces {problem}; it was left as it is");
    refuse(ErrorKind::InvalidData, &cause)
}

/// The names in a `search_path`, as the server reads them.
fn schemas_in(path: &str, role: &str) -> Vec<String> {
    let mut quoted = false;
    let names = path.split(|letter| {
        quoted ^= letter == '"';
        letter == ',' && !quoted
    });
    let names = names.map(|name| match name.trim().strip_circumfix('"', '"') {
        Some(exact) => exact.replace("\"\"", "\""),
        None => name.trim().to_ascii_lowercase(),
    });
    names
        .map(|name| if name == "$user" { role.into() } else { name })
        .collect()
}
