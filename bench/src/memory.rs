//! Peak memory, from Linux's count of resident pages, each case in a process of its own.

use std::process::Command;

use savekeep::Codec;

use crate::inputs::{Saved, World, world};
use crate::timing::scratch;

pub fn run() {
    println!("\n## peak memory beyond the state, against the uncompressed save\n");
    // A million entities as JSON are past the default size limit.
    for (name, codec, most) in [
        ("binary", Codec::Binary, 1_000_000),
        ("json", Codec::Json, 500_000),
    ] {
        for entities in [most / 10, most] {
            let mut options = savekeep::format::Options::from(codec);
            options.compress = false;
            let size = savekeep::format::to_bytes(&Saved(world(entities)), options)
                .unwrap()
                .len();
            let folder = scratch();
            let [save, load] = ["save", "load"].map(|task| {
                let output = Command::new(std::env::current_exe().unwrap())
                    .args(["--measure-memory", task, name, &entities.to_string()])
                    .arg(folder.path())
                    .output();
                let bytes = String::from_utf8(output.unwrap().stdout).unwrap();
                bytes.trim().parse::<f64>().unwrap() / size as f64
            });
            println!("{entities} entities, {name}: save {save:.2}x, load {load:.2}x");
        }
    }
}

/// Prints the bytes that one save or load needed. Both build the world, so that its size is known.
pub fn measure(arguments: &[String]) {
    let [task, codec, entities, folder] = arguments else {
        unreachable!("clap takes four");
    };
    let codec = if codec == "json" {
        Codec::Json
    } else {
        Codec::Binary
    };
    let saves = savekeep::open_in(folder).unwrap().with_codec(codec);
    let mut slot = saves.slot::<Saved<World>>("main").unwrap();
    let empty = status("VmRSS:");
    let state = Saved(world(entities.parse().unwrap()));
    let mut without = status("VmRSS:");
    if task == "save" {
        slot.save(&state).unwrap();
    } else {
        without += without - empty;
        slot.load().unwrap().unwrap();
    }
    println!("{}", status("VmHWM:") - without);
}

fn status(field: &str) -> i64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_whitespace().skip_while(|word| *word != field);
    words.nth(1).unwrap().parse::<i64>().unwrap() * 1024
}
