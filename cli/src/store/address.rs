//! Telling a server's address from a path, and keeping it out of messages.

use std::env;
use std::ffi::OsStr;

/// Whether this is a URL or a connection string, however mistyped, and so may hold a password.
pub fn is_address(text: impl AsRef<OsStr>) -> bool {
    const MARKS: [&str; 3] = ["://", "password=", "pwd="];
    const STARTS: [&str; 6] = [
        "postgres:",
        "postgresql:",
        "postgres//",
        "postgresql//",
        "host=",
        "server=",
    ];
    let text = text.as_ref().to_string_lossy().to_ascii_lowercase();
    let text = text.replace(' ', "").replace("%3a", ":").replace('\\', "/");
    let text = match text.as_bytes() {
        // A drive's colon says nothing.
        [b'a'..=b'z', b':', b'/', ..] => &text[2..],
        _ => &text,
    };
    MARKS.iter().any(|mark| text.contains(mark))
        || STARTS.iter().any(|start| text.starts_with(start))
        || has_login(text)
}

/// Whether it has `USER:PASSWORD@`, and does not start as only a path does.
fn has_login(text: &str) -> bool {
    let is_rooted = text.starts_with('/') && !text.starts_with("//");
    if is_rooted || text.starts_with("./") || text.starts_with("../") {
        return false;
    }
    // A password may have a slash in it, but so may a path after a folder such as `10:02`.
    let at_start = text.split_once(':').filter(|(user, _)| !user.contains('/'));
    let in_parts = text.split('/').filter_map(|part| part.split_once(':'));
    in_parts.chain(at_start).any(|(_, rest)| rest.contains('@'))
}

/// Takes every address that this process was given out of a message, even one given by mistake in
/// the place of a slot or a command.
pub fn hide_addresses(message: &str) -> String {
    let given = env::args_os().chain(env::var_os("SAVEKEEP_STORE"));
    given.fold(message.to_owned(), |message, word| {
        let word = word.to_string_lossy();
        let flag = word.split_once('=').filter(|_| word.starts_with("--"));
        let value = flag.map_or(&*word, |(_, value)| value);
        if !is_address(value) {
            return message;
        }
        let message = message.replace(&format!("{value:?}"), "<URL>");
        message.replace(value, "<URL>")
    })
}
