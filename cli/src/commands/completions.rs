use clap::CommandFactory;
use clap_complete::Shell;

use crate::failure::Result;
use crate::{Cli, output};

/// Print the script that lets a shell complete these commands
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(savekeep completions bash)
  savekeep completions fish > ~/.config/fish/completions/savekeep.fish")]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result {
        // By way of memory, since the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "savekeep", &mut script);
        Ok(output::bytes(&script)?)
    }
}
