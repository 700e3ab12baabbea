//! One connection, driven by whichever thread is using it, so that no query changes threads.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Row, Statement};

use crate::address::Address;
use crate::error::Failure;
use crate::schema;

/// Sets only what the server has, since other engines lack some of these.
const SETTINGS: &str = "
    SELECT set_config(name, wanted, false)
    FROM pg_settings JOIN (VALUES
        -- A save that was acknowledged must survive a crash.
        ('synchronous_commit', 'on'),
        ('lock_timeout', $1),
        -- Rows that a policy hides are an error, and not an empty slot.
        ('row_security', 'off'),
        -- Frees the slot of a game server that vanished in the middle of a commit.
        ('idle_in_transaction_session_timeout', '60s'),
        -- Every statement goes by the primary key, so planning it anew is wasted.
        ('plan_cache_mode', 'force_generic_plan'),
        -- CockroachDB's, and safe where the parts of a statement change different rows.
        ('enable_multiple_modifications_of_table', 'on')
    ) AS ours (name, wanted) USING (name)
    WHERE name <> 'synchronous_commit' OR setting = 'off'";

pub struct Connection {
    runtime: Detached,
    session: Session,
}

/// Dropping a plain runtime waits for it, which panics inside another.
struct Detached(Option<Runtime>);

impl Drop for Detached {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl Detached {
    fn wait<T>(
        &self,
        deadline: Instant,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let runtime = self.0.as_ref().expect("only dropping takes it");
        let outcome =
            runtime.block_on(async { tokio::time::timeout_at(deadline.into(), work).await });
        outcome.unwrap_or(Err(Failure::TimedOut))
    }
}

impl Connection {
    pub fn open(
        address: &Address,
        lock_wait: Duration,
        deadline: Instant,
    ) -> Result<Self, Failure> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = Detached(Some(runtime.map_err(Failure::Io)?));
        let client = runtime.wait(deadline, async {
            let (client, socket) = address.config.connect(address.tls.clone()).await?;
            tokio::spawn(socket);
            let lock_wait = format!("{}ms", lock_wait.as_millis().max(1));
            client.execute(SETTINGS, &[&lock_wait]).await?;
            Ok(client)
        })?;
        let session = Session {
            client,
            prepared: HashMap::new(),
            committing: false,
        };
        Ok(Self { runtime, session })
    }

    pub fn run<T>(
        &mut self,
        deadline: Instant,
        work: &impl AsyncFn(&mut Session) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let outcome = self.runtime.wait(deadline, work(&mut self.session));
        let committing = std::mem::take(&mut self.session.committing);
        outcome.map_err(|failure| match committing && !failure.is_a_refusal() {
            true => Failure::Unconfirmed(Box::new(failure)),
            false => failure,
        })
    }
}

/// A statement and its parameters.
pub type Step<'a> = (&'static str, Vec<&'a (dyn ToSql + Sync)>);

pub struct Session {
    pub client: Client,
    prepared: HashMap<&'static str, Statement>,
    /// Whether the order to commit was sent, after which a failure may hide a success.
    committing: bool,
}

impl Session {
    async fn prepare(&mut self, sql: &'static str) -> Result<Statement, Failure> {
        // Once for each connection, so that no save pays for it.
        if self.prepared.is_empty() {
            schema::check(&self.client).await?;
        }
        if !self.prepared.contains_key(sql) {
            self.prepared.insert(sql, self.client.prepare(sql).await?);
        }
        Ok(self.prepared[sql].clone())
    }

    pub async fn query(&mut self, (sql, parameters): Step<'_>) -> Result<Vec<Row>, Failure> {
        let statement = self.prepare(sql).await?;
        Ok(self.client.query(&statement, &parameters).await?)
    }

    /// Runs a statement that is a transaction by itself.
    pub async fn commit_alone(&mut self, step: Step<'_>) -> Result<Vec<Row>, Failure> {
        self.prepare(step.0).await?;
        self.committing = true;
        self.query(step).await
    }

    /// Sends `steps` all at once in a transaction, and commits it if `check` accepts the row that
    /// the first one gave.
    pub async fn transact<T>(
        &mut self,
        steps: &[Step<'_>],
        check: impl FnOnce(Option<&Row>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut statements = vec![(self.prepare("BEGIN").await?, &[][..])];
        for (sql, parameters) in steps {
            statements.push((self.prepare(sql).await?, parameters));
        }
        // The driver sends queries in the order in which they are first polled.
        let sent = (statements.iter()).map(|(sql, parameters)| self.client.query(sql, parameters));
        let answers = futures_util::future::try_join_all(sent).await;
        let outcome = answers
            .map_err(Failure::from)
            .and_then(|rows| check(rows[1].first()));
        match &outcome {
            Ok(_) => {
                self.committing = true;
                self.client.batch_execute("COMMIT").await?;
            }
            Err(failure) if failure.spares_connection() => {
                self.client.batch_execute("ROLLBACK").await?;
            }
            // Closing the connection rolls back.
            Err(_) => {}
        }
        outcome
    }
}
