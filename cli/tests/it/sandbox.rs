//! A temporary home with a store in it, and the command run there with a cleared environment.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const BACKENDS: [&str; 2] = ["fs", "sqlite"];
pub const FORMATS: [&str; 2] = ["binary", "json"];

/// The store is `saves`, a folder or a database file, in the working directory.
pub struct Sandbox {
    home: TempDir,
    pub env: BTreeMap<&'static str, String>,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

pub fn on_each_backend(test: impl Fn(Sandbox)) {
    for backend in BACKENDS {
        println!("on {backend}");
        test(Sandbox::new(backend));
    }
}

pub fn on_each_pair(test: impl Fn(Sandbox)) {
    for format in FORMATS {
        println!("in {format}");
        on_each_backend(|mut sandbox| {
            sandbox.env.insert("SAVEKEEP_FORMAT", format.into());
            test(sandbox);
        });
    }
}

impl Sandbox {
    pub fn new(backend: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().to_str().unwrap();
        let folders = ["HOME", "APPDATA", "TMPDIR", "TMP"].map(|name| (name, path.into()));
        let mut env = BTreeMap::from(folders);
        env.insert("SAVEKEEP_BACKEND", backend.into());
        env.insert("SAVEKEEP_STORE", "saves".into());
        Self { home, env }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// The command with these arguments, which are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_savekeep"));
        command.args(shlex::split(arguments).unwrap());
        command.env_clear().envs(&self.env).current_dir(&self.home);
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.pipe("", arguments)
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, arguments: &str) -> Outcome {
        let mut child = self.command(arguments).spawn().unwrap();
        // A command that fails may leave without reading.
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        let output = child.wait_with_output().unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            bytes: output.stdout,
        }
    }

    /// Every file and folder in the home, to show that a command changed nothing.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn add(folder: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for entry in fs::read_dir(folder).unwrap() {
                let path = entry.unwrap().path();
                if path.is_dir() {
                    add(&path, files);
                }
                files.insert(path.clone(), fs::read(path).unwrap_or_default());
            }
        }
        let mut files = BTreeMap::new();
        add(self.home.path(), &mut files);
        files
    }

    /// Checks that the command fails with one message that has `cause` in it, one hint and status
    /// 1, and changes nothing.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, cause: &str) {
        let before = self.files();
        let outcome = self.run(arguments);
        let lines: Vec<_> = outcome.stderr.lines().collect();
        let explained = matches!(lines[..], [error, hint]
            if error.starts_with("error: ") && error.contains(cause) && hint.starts_with("hint: "));
        let failed = outcome.status == 1 && outcome.bytes.is_empty();
        assert!(explained && failed, "{arguments}: {outcome:#?}");
        assert!(self.files() == before, "`{arguments}` changed a file");
    }
}

impl Outcome {
    /// Standard output, of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.ok()).unwrap()
    }
}
