//! Each command of the tool, as a process, on a small save and a large one.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::inputs::world;
use crate::timing::{scratch, time};

const COMMANDS: &[&str] = &[
    "import main plain.json",
    "edit main",
    "list",
    "show main",
    "show main --data",
    "history main",
    "diff main",
    "verify main",
    "export main",
    "export main --plain",
    "export main --code",
    "rollback main 1",
    "copy --to-backend sqlite --to-store copy.db",
    "delete main --yes",
];

pub fn run(tool: &Path) {
    let tool = tool.canonicalize().unwrap();
    let [(small_size, small), (large_size, large)] = [1, 325_000].map(|entities| {
        let folder = scratch();
        let json = serde_json::to_vec(&world(entities)).unwrap();
        std::fs::write(folder.path().join("plain.json"), &json).unwrap();
        let run = |words: &&str| {
            let mut command = Command::new(&tool);
            command.args(["--store", "saves"]).args(words.split(' '));
            command
                .current_dir(folder.path())
                .stdin(Stdio::null())
                .stdout(Stdio::null());
            command
                .env_remove("VISUAL")
                .env("EDITOR", "sed -i '/\"seed\"/s/1/2/'");
            time(|| {
                let output = command.output().unwrap();
                assert!(output.status.success(), "{words}: {output:?}");
            })
        };
        (json.len(), COMMANDS.iter().map(run).collect::<Vec<_>>())
    });
    println!(
        "\n## the command line, one run each, on {small_size} and {large_size} bytes of JSON\n"
    );
    for (index, words) in COMMANDS.iter().enumerate() {
        println!("{words:45} {:7.1} ms {:7.0} ms", small[index], large[index]);
    }
}
