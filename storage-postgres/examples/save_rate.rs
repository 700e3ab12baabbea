//! Measures saves a second with 1,000 and with 100,000 players stored, beside a bare upsert of the
//! same bytes into a table of 100,000 rows. The three take turns, so that they meet the same noise.
//!
//! `cargo run --release -p savekeep-postgres --example save_rate -- URL [PLAYERS [ROUNDS]]`
//!
//! It works in two schemas of its own, which take about 2 GB, and drops them at the end.

use std::error::Error;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use postgres::{Client, NoTls};
use savekeep_core::storage::Storage;
use savekeep_core::{Save, Saves, Slot};
use savekeep_postgres::PostgresPool;
use serde::{Deserialize, Serialize};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Writer<'a> = Box<dyn FnMut() + Send + 'a>;

/// How many of the stored players are saving.
const ONLINE: usize = 1_000;
const TURN: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
struct Character {
    gold: u64,
    items: Vec<u64>,
}

impl Save for Character {}

/// About 1 KB that does not compress.
fn character() -> Character {
    let items = (0..100).map(|_| rand::random()).collect();
    Character { gold: 0, items }
}

struct Store {
    admin: Client,
    pool: PostgresPool,
    schema: String,
    players: usize,
}

impl Store {
    /// Gives every player a head and a history of ten saves.
    fn fill(url: &str, label: &str, players: usize) -> Result<Self> {
        let schema = format!("savekeep_rate_{}_{label}", std::process::id());
        let joint = if url.contains('?') { '&' } else { '?' };
        let url = format!("{url}{joint}options=-csearch_path%3D{schema}");
        let mut admin = Client::connect(&url, NoTls)?;
        admin.batch_execute(&format!("CREATE SCHEMA {schema}"))?;
        let pool = PostgresPool::new(&url)?;
        let mut store = Self {
            admin,
            pool,
            schema,
            players,
        };

        let mut first = store.slot(0);
        (0..10).try_for_each(|_| first.save(&character()))?;
        store.admin.batch_execute(&format!(
            "INSERT INTO savekeep_pieces (player, game, slot, name, start, stamp, previous, bytes)
             SELECT n::text, game, slot, name, start, stamp, previous, bytes
             FROM generate_series(1, {players} - 1) AS n, savekeep_pieces ORDER BY n"
        ))?;
        store
            .admin
            .batch_execute("VACUUM ANALYZE savekeep_pieces")?;
        Ok(store)
    }

    fn slot(&self, player: usize) -> Slot<Character> {
        let storage = self.pool.player("rate", &player.to_string()).unwrap();
        Saves::new(storage, SystemTime::now).slot("main").unwrap()
    }

    /// One writer's share of the online players, who are spread evenly among the stored ones.
    fn online(&self, writer: usize, writers: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        let gap = self.players / ONLINE;
        (writer..ONLINE).step_by(writers).map(move |n| n * gap)
    }

    fn saver(&self, writer: usize, writers: usize) -> Writer<'static> {
        let log_in = |player| {
            let mut slot = self.slot(player);
            let state = slot.load().unwrap().unwrap();
            slot.save(&state).unwrap();
            (slot, state)
        };
        let mut players: Vec<_> = self.online(writer, writers).map(log_in).collect();
        let mut turns = (0..players.len()).cycle();
        Box::new(move || {
            let (slot, state) = &mut players[turns.next().unwrap()];
            state.gold += 1;
            slot.save(state).unwrap();
        })
    }

    fn upserter<'a>(
        &self,
        url: &str,
        bytes: &'a [u8],
        writer: usize,
        writers: usize,
    ) -> Writer<'a> {
        let mut client = Client::connect(url, NoTls).unwrap();
        let sql = format!(
            "INSERT INTO {}.bare VALUES ($1, $2)
             ON CONFLICT (player) DO UPDATE SET bytes = excluded.bytes",
            self.schema
        );
        let upsert = client.prepare(&sql).unwrap();
        let mut players = self.online(writer, writers).cycle();
        let mut bytes = bytes.to_vec();
        Box::new(move || {
            // PostgreSQL logs only the part of a row that changed, and saves differ near both ends.
            rand::fill(&mut bytes[..16]);
            bytes
                .last_mut()
                .into_iter()
                .for_each(|last| *last = rand::random());
            let player = players.next().unwrap().to_string();
            client.execute(&upsert, &[&player, &bytes]).unwrap();
        })
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let _ = (self.admin).batch_execute(&format!("DROP SCHEMA {} CASCADE", self.schema));
    }
}

/// Writes a second, over one turn.
fn rate(writers: &mut [Writer<'_>]) -> f64 {
    let start = Instant::now();
    let work = |write: &mut Writer<'_>| {
        (0..)
            .take_while(|_| start.elapsed() < TURN)
            .map(|_| write())
            .count()
    };
    let writes: usize = thread::scope(|scope| {
        let threads: Vec<_> =
            (writers.iter_mut().map(|write| scope.spawn(|| work(write)))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    });
    writes as f64 / start.elapsed().as_secs_f64()
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let url = arguments.next().ok_or("give the database's URL")?;
    let mut number = |default| arguments.next().map_or(Ok(default), |text| text.parse());
    let (players, rounds): (usize, usize) = (number(100_000)?.max(ONLINE), number(21)?.max(1));

    let few = Store::fill(&url, "few", ONLINE)?;
    let mut many = Store::fill(&url, "many", players)?;
    let head = many
        .pool
        .player("rate", "0")?
        .read_head(&"main".parse()?, usize::MAX)?;
    let bytes = head.ok_or("no save")?.bytes;
    many.admin.batch_execute(
        "CREATE TABLE bare (player text PRIMARY KEY, bytes bytea NOT NULL);
         INSERT INTO bare SELECT player, bytes FROM savekeep_pieces WHERE name = '';
         ANALYZE bare;
         CHECKPOINT",
    )?;

    println!(
        "Saves of {} bytes; medians of {rounds} rounds.",
        bytes.len()
    );
    for count in [1, 8] {
        let mut contenders: [Vec<Writer<'_>>; 3] = [
            (0..count)
                .map(|n| many.upserter(&url, &bytes, n, count))
                .collect(),
            (0..count).map(|n| few.saver(n, count)).collect(),
            (0..count).map(|n| many.saver(n, count)).collect(),
        ];
        let round = |_| contenders.each_mut().map(|writers| rate(writers));
        let rounds: Vec<_> = (0..rounds).map(round).collect();
        let median = |of: fn(&[f64; 3]) -> f64| {
            let mut values: Vec<_> = rounds.iter().map(of).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        println!(
            "{count} writing: {:.0} saves/s with {players} stored, {:.2} of a bare upsert's {:.0}/s \
             and {:.2} of the rate with {ONLINE} stored",
            median(|[_, _, many]| *many),
            median(|[bare, _, many]| many / bare),
            median(|[bare, _, _]| *bare),
            median(|[_, few, many]| many / few),
        );
    }
    Ok(())
}
