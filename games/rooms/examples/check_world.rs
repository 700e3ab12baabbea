//! Checks a world file and prints its rooms: `cargo run --example check_world -- FILE`.

use std::process::ExitCode;

use savekeep_rooms::World;

fn main() -> ExitCode {
    let Some(path) = std::env::args_os().nth(1) else {
        eprintln!("usage: check_world FILE");
        return ExitCode::from(2);
    };
    match World::read(path.as_ref()) {
        Ok(world) => {
            println!("Players start in room {}.", world.start().id);
            for room in world.rooms() {
                println!("\n{} {}: {}", room.id, room.name, room.description);
                for (direction, to) in &room.exits {
                    println!("  {direction} to {to}");
                }
            }
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{}: {error}", path.display());
            ExitCode::FAILURE
        }
    }
}
