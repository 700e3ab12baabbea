//! The `savekeep` command. Each command parses its flags, calls a library and prints.

mod commands;
mod failure;
mod output;
mod source;
mod store;
mod words;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use commands::Command;
use store::Store;

/// Opens, compares, repairs and moves any Savekeep game's saves, without the game's code.
#[derive(Parser)]
#[command(name = "savekeep", bin_name = "savekeep", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    store: Store,
    /// Print the report as JSON, for scripts
    #[arg(long, global = true, help_heading = store::HEADING)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  savekeep --game my-game list
  savekeep --store saves.db show main
  savekeep verify from-a-player.sav";

fn main() -> ExitCode {
    let parsed = Cli::command().try_get_matches().and_then(|matches| {
        let mut cli = Cli::from_arg_matches(&matches)?;
        cli.store.settle(&matches)?;
        Ok(cli)
    });
    match parsed {
        Err(usage) => failure::report_usage(&usage),
        Ok(cli) => match cli.command.run(&cli.store, cli.json) {
            Ok(()) => ExitCode::SUCCESS,
            Err(failure) => failure.report(&cli.store),
        },
    }
}
