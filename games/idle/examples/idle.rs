//! The game without the command line tool: `cargo run -p savekeep-idle --example idle -- FOLDER`.

use std::process::ExitCode;

fn main() -> ExitCode {
    let saves = match std::env::args_os().nth(1) {
        Some(folder) => savekeep::open_in(folder),
        None => savekeep::open("savekeep"),
    };
    let saves = saves.map_err(savekeep_idle::Error::from);
    match saves.and_then(|saves| savekeep_idle::play(&saves, "idle")) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
