//! Runs Savekeep, with default settings, beside its peers, and prints the ratios.

mod chart;
mod cli;
mod events;
mod inputs;
mod memory;
mod peers;
mod small;
mod states;
mod timing;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// JSON files to time as well.
    files: Vec<PathBuf>,
    /// Run only these parts.
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Draw the world's times as an SVG chart here.
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Also time this build of the `savekeep` command.
    #[arg(long)]
    cli: Option<PathBuf>,
    /// Report the best time instead of the median, on a busy machine.
    #[arg(long)]
    best: bool,
    #[arg(long, hide = true, num_args = 4)]
    measure_memory: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    World,
    LargeWorld,
    Tiles,
    Strings,
    /// Two shapes that no tuning was done on.
    HeldOut,
    Files,
    Small,
    Autosave,
    Events,
    Listing,
    Memory,
    Idle,
    Cli,
}

fn main() {
    let arguments = Arguments::parse();
    if !arguments.measure_memory.is_empty() {
        return memory::measure(&arguments.measure_memory);
    }
    timing::report_best(arguments.best);
    let wanted = |part: &&Part| arguments.only.is_empty() || arguments.only.contains(part);
    for part in Part::value_variants().iter().filter(wanted) {
        match part {
            Part::World => {
                let world = inputs::world(100_000);
                let mut peers = peers::all();
                peers.push(peers::savefile());
                let rows = states::compare("world, 100,000 entities", &world, &peers);
                if let Some(path) = &arguments.chart {
                    std::fs::write(path, chart::draw(&rows)).unwrap();
                }
            }
            Part::LargeWorld => states::time("world, 1,000,000 entities", inputs::world(1_000_000)),
            Part::Tiles => states::time("tile map, 4096 by 4096", inputs::tiles()),
            Part::Strings => states::time("strings", inputs::strings()),
            Part::HeldOut => {
                states::time("held out: particles", inputs::particles());
                states::time("held out: tagged quests", inputs::quests());
            }
            Part::Files => {
                for path in &arguments.files {
                    let json = std::fs::read(path).unwrap();
                    let value: serde_json::Value = serde_json::from_slice(&json).unwrap();
                    states::time(&path.file_name().unwrap().to_string_lossy(), value);
                }
            }
            Part::Small => small::saves(),
            Part::Autosave => states::autosave(),
            Part::Events => events::run(),
            Part::Listing => small::listing(),
            Part::Memory => memory::run(),
            Part::Cli => arguments.cli.as_deref().into_iter().for_each(cli::run),
            Part::Idle => small::a_year_away(),
        }
    }
}
