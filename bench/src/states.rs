//! One whole state: encoded, decoded, saved and loaded.

use std::time::Duration;

use savekeep::format::{self, Options, Schema};
use savekeep::storage::SqliteStorage;
use savekeep::{Autosave, Codec, SaveFile, Saves};

use crate::inputs::{self, Saved, State};
use crate::peers::{self, Peer, Role, write_durably};
use crate::timing::{self, Rival, race, rival, scratch};

/// Times are in milliseconds.
pub struct Row {
    pub name: &'static str,
    /// `None` for Savekeep.
    pub role: Option<Role>,
    pub encode: f64,
    pub decode: f64,
    pub save: f64,
    pub load: f64,
    size: usize,
}

pub fn time<T: State>(title: &str, state: T) {
    compare(title, &state, &peers::all());
}

pub fn compare<T: State>(title: &str, state: &T, peers: &[Peer<T>]) -> Vec<Row> {
    let folder = scratch();
    let files = savekeep::open_in(folder.path()).unwrap();
    let sqlite = savekeep::open_with(SqliteStorage::new(folder.path().join("saves.db")));
    // The large world as JSON is past the default size limit.
    let ours = [
        ("Savekeep", files.clone()),
        (
            "Savekeep, JSON",
            files.with_codec(Codec::Json).with_size_limit(1 << 30),
        ),
        ("Savekeep, SQLite", sqlite),
    ];
    let saved = Saved(state.clone());
    let mut entrants = Vec::new();
    for (index, (name, saves)) in ours.iter().enumerate() {
        entrants.push((*name, None, savekeep_entrant(saves, index, &saved)));
    }
    for peer in peers {
        let entrant = peer_entrant(peer, folder.path().join(peer.name), state);
        entrants.extend(entrant.map(|entrant| (peer.name, Some(peer.role), entrant)));
    }

    let [encode, decode, save, load] = [0, 1, 2, 3].map(|task| {
        let rivals = entrants
            .iter_mut()
            .map(|(_, _, (tasks, _))| tasks[task].take());
        race(rivals.flatten().collect())
    });
    let row = |(index, (name, role, (_, size))): (usize, &(_, _, Entrant<'_>))| Row {
        name: *name,
        role: *role,
        encode: encode[index],
        decode: decode[index],
        save: save[index],
        load: load[index],
        size: *size,
    };
    let rows: Vec<_> = entrants.iter().enumerate().map(row).collect();
    let squeezed = zstd::bulk::compress(&(peers[0].encode)(state), 1).unwrap();
    print(title, &rows, (peers[0].name, squeezed.len()));
    rows
}

/// Encoding, decoding, saving and loading; and the size on disk.
type Entrant<'a> = ([Option<Rival<'a>>; 4], usize);

/// Encoding and decoding are timed without compression, as the peers' are.
fn savekeep_entrant<'a, T: State>(saves: &Saves, index: usize, state: &'a Saved<T>) -> Entrant<'a> {
    let mut options: Options = saves.options();
    options.compress = false;
    let bytes = format::to_bytes(state, options).unwrap();
    let schema = Schema::<Saved<T>>::new().unwrap();
    let name = format!("slot{index}");
    let (mut writer, mut reader) = (saves.slot(&name).unwrap(), saves.slot(&name).unwrap());
    writer.save(state).unwrap();
    let loaded: Saved<T> = reader.load().unwrap().unwrap();
    assert!(loaded.0 == state.0);
    let size = saves.read(&name).unwrap().unwrap().0.bytes().len();
    let decode = move || {
        let bytes = bytes.clone();
        timing::time(|| {
            schema
                .decode(&SaveFile::parse(bytes, &options).unwrap())
                .unwrap()
        })
    };
    let tasks = [
        rival(move || format::to_bytes(state, options).unwrap()),
        Box::new(decode),
        rival(move || writer.save(state).unwrap()),
        rival(move || reader.load().unwrap()),
    ];
    (tasks.map(Some), size)
}

fn peer_entrant<'a, T: State>(
    peer: &'a Peer<T>,
    path: std::path::PathBuf,
    state: &'a T,
) -> Option<Entrant<'a>> {
    let bytes = (peer.encode)(state);
    (peer.decode)(&bytes)?;
    let (size, source) = (bytes.len(), path.clone());
    let tasks = [
        rival(move || (peer.encode)(state)),
        rival(move || (peer.decode)(&bytes).unwrap()),
        rival(move || write_durably(&path, &(peer.encode)(state))),
        rival(move || (peer.decode)(&std::fs::read(&source).unwrap()).unwrap()),
    ];
    Some((tasks.map(Some), size))
}

fn print(title: &str, rows: &[Row], (peer, squeezed): (&str, usize)) {
    println!("\n## {title}\n");
    println!(
        "{:22} {:>9} {:>9} {:>9} {:>9} {:>10}",
        "ms", "encode", "decode", "save", "load", "bytes"
    );
    for row in rows {
        let Row {
            name,
            encode,
            decode,
            save,
            load,
            size,
            ..
        } = row;
        println!("{name:22} {encode:9.2} {decode:9.2} {save:9.2} {load:9.2} {size:10}");
    }
    println!(
        "{:62} {squeezed:10}\n",
        format!("{peer} after zstd level 1")
    );

    let (ours, json) = (&rows[0], &rows[1]);
    let both = |row: &Row| row.encode + row.decode;
    let speed = |time: &dyn Fn(&Row) -> f64| {
        let named = rows.iter().filter(|row| row.role == Some(Role::Named));
        named.map(time).fold(f64::MAX, f64::min) / time(ours)
    };
    println!(
        "speed against the fastest peer with names: encode and decode {:.2}x, save {:.2}x, load {:.2}x",
        speed(&both),
        speed(&|row| row.save),
        speed(&|row| row.load),
    );
    let find = |name| rows.iter().find(|row| row.name == name);
    if let Some(bincode) = find(peers::BINCODE) {
        println!(
            "time to encode and decode, against bincode's: {:.2}x",
            both(ours) / both(bincode)
        );
    }
    if let Some(peer) = find(peers::INDENTED_JSON) {
        let (write, read) = (json.encode / peer.encode, json.decode / peer.decode);
        println!("JSON time, against indented serde_json's: write {write:.2}x, read {read:.2}x");
    }
}

pub fn autosave() {
    let folder = scratch();
    let world = inputs::world(100_000);
    let peer = &peers::all()[0];
    let saves = savekeep::open_in(folder.path()).unwrap();
    let autosave = Autosave::new(saves.slot("main").unwrap(), Duration::ZERO);
    let hand_over = || {
        let state = Saved(world.clone());
        let time = timing::time(|| autosave.save(state));
        autosave.flush().unwrap();
        time
    };
    let times = race(vec![
        Box::new(hand_over),
        rival(|| world.clone()),
        rival(|| write_durably(&folder.path().join("peer"), &(peer.encode)(&world))),
    ]);
    println!("\n## autosave of the world\n");
    println!(
        "on the game's thread: {:.1} µs, 1/{:.0} of {}'s save; the game's own clone: {:.1} ms",
        times[0] * 1e3,
        times[2] / times[0],
        peer.name,
        times[1],
    );
}
