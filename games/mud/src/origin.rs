//! Keeps other sites' pages off the socket.
//!
//! Browsers let any page open a WebSocket anywhere, but say which page in `Origin`. Comparing
//! that with `Host` is not enough: a site can point its own name at this machine (DNS rebinding),
//! and then the two agree. So a host counts as ours only if no DNS answer can have chosen it, or
//! if the operator named it.

use std::net::IpAddr;
use std::str::FromStr;

use axum::http::Uri;
use axum::http::uri::Authority;

/// Where a page is served from, such as `https://town.example` or `http://den.local:8080`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    secure: bool,
    host: String,
    port: u16,
}

/// The text that is not an [`Origin`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not an origin: write http://HOST or https://HOST, with :PORT if there is one")]
pub struct BadOrigin(pub String);

impl FromStr for Origin {
    type Err = BadOrigin;

    fn from_str(text: &str) -> Result<Self, BadOrigin> {
        let parse = || {
            let uri: Uri = text.to_ascii_lowercase().parse().ok()?;
            let (secure, usual_port) = match (uri.scheme_str()?, uri.path()) {
                ("http", "/") => (false, 80),
                ("https", "/") => (true, 443),
                _ => return None,
            };
            Some(Self {
                secure,
                host: uri.host()?.to_owned(),
                port: uri.port_u16().unwrap_or(usual_port),
            })
        };
        parse().ok_or_else(|| BadOrigin(text.to_owned()))
    }
}

/// Whether the page at `origin` may open the socket, having reached it under the name `host`.
pub fn may_connect(origin: &str, host: &str, named: &[Origin]) -> bool {
    origin.parse().is_ok_and(|origin: Origin| {
        let same = format!("http://{host}").parse().as_ref() == Ok(&origin);
        named.contains(&origin) || (same && needs_no_dns(&origin.host))
    })
}

/// Whether a page served under the name `host` has a chance of opening the socket.
pub fn is_our_host(host: &str, named: &[Origin]) -> bool {
    let host = host.to_ascii_lowercase();
    host.parse().is_ok_and(|authority: Authority| {
        let host = authority.host();
        needs_no_dns(host) || named.iter().any(|origin| origin.host == host)
    })
}

fn needs_no_dns(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_page_may_connect() {
        let named = ["HTTPS://Town.Example:443/".parse().unwrap()];
        for (origin, host, allowed) in [
            ("http://127.0.0.1:8080", "127.0.0.1:8080", true),
            ("http://localhost:8080", "LOCALHOST:8080", true),
            ("http://[::1]:8080", "[::1]:8080", true),
            ("http://192.0.2.7", "192.0.2.7:80", true),
            ("https://town.example", "127.0.0.1:8080", true),
            ("http://town.example", "town.example", false),
            ("http://127.0.0.1:3000", "127.0.0.1:8080", false),
            ("http://other.example", "127.0.0.1:8080", false),
            ("http://other.example:8080", "other.example:8080", false),
            ("http://localhost.example", "localhost.example", false),
            ("http://127.0.0.1.example", "127.0.0.1.example", false),
            ("null", "127.0.0.1:8080", false),
            ("", "", false),
        ] {
            assert_eq!(may_connect(origin, host, &named), allowed, "{origin}");
        }
    }
}
