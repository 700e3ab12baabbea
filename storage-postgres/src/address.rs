//! Where the server is, and how far to trust the way there. No message here quotes the URL, which
//! may hold a password.

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::explain;

const FORM: &str = "postgres://USER:PASSWORD@HOST:PORT/DATABASE";

pub struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self, String> {
        Self::parse_trimmed(url.trim())
            .map_err(|reason| format!("the PostgreSQL URL cannot be used: {reason}"))
    }

    fn parse_trimmed(url: &str) -> Result<Self, String> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        if !["postgres", "postgresql"].contains(&&*scheme.to_ascii_lowercase()) {
            return Err(format!("write it as {FORM}"));
        }
        let (base, query) = rest.split_once('?').unwrap_or((rest, ""));
        // Part of a password would be taken for the host, and be looked up and printed.
        if base.matches('@').count() > 1 || query.contains('@') {
            return Err("in a name or a password, write `@` as %40 and `?` as %3F".into());
        }

        // The driver knows neither `sslrootcert` nor the modes that verify.
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", value)) => mode = Some(ssl_mode(value)?),
                Some(("sslrootcert", file)) => roots = Some(percent_decode_str(file)),
                _ => others.push(option),
            }
        }
        let roots = roots.map(|file| file.decode_utf8_lossy());
        let config = format!("postgres://{base}?{}", others.join("&")).parse();
        let has_password = query.to_ascii_lowercase().contains("password");
        let mut config: Config = config.map_err(|error| match has_password {
            // The driver would quote an unknown option, which may be the end of the password.
            true => "it has a wrong option; in a password, write `&` as %26".to_owned(),
            false => explain(&error),
        })?;
        check_parts(&config, roots.as_deref())?;
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("savekeep");
        }

        let mode = mode.unwrap_or(match roots.is_none() && is_local(&config) {
            true => SslMode::Disable,
            false => SslMode::Require,
        });
        config.ssl_mode(mode);
        let certificates = match roots.as_deref() {
            _ if mode == SslMode::Disable => Vec::new(),
            None | Some("system") => rustls_native_certs::load_native_certs().certs,
            Some(file) => certificates_in(file)?,
        };
        let tls = trusting(certificates).map_err(|error| error.to_string())?;
        Ok(Self { config, tls })
    }
}

/// Refuses what could never connect, and a password in a part that messages quote.
fn check_parts(config: &Config, roots: Option<&str>) -> Result<(), String> {
    let hosts = config.get_hosts();
    if hosts.is_empty() {
        return Err(format!("it names no host; write it as {FORM}"));
    }
    if ![0, 1, hosts.len()].contains(&config.get_ports().len())
        || ![0, hosts.len()].contains(&config.get_hostaddrs().len())
    {
        return Err("give each host one port, as HOST:PORT, and at most one `hostaddr`".into());
    }

    let is_odd = |name: &str| name.contains(|c: char| ":;&?=".contains(c) || c.is_control());
    let is_odd_host = |host: &Host| match host {
        // An IPv6 address has colons, and may end in a zone.
        Host::Tcp(name) => match name.split_once('%').unwrap_or((name, "")) {
            (ip, zone) if ip.parse::<IpAddr>().is_ok() => is_odd(zone),
            _ => is_odd(name),
        },
        #[cfg(unix)]
        Host::Unix(folder) => sets_password(&folder.to_string_lossy()),
    };
    let names = [config.get_user(), config.get_dbname()];
    if names.into_iter().flatten().any(is_odd) || hosts.iter().any(is_odd_host) {
        return Err(format!(
            "its user, host or database has one of `:;&?=` or a control character, and may hold \
             the password; write it as {FORM}"
        ));
    }
    let options = [config.get_options(), config.get_application_name(), roots];
    match options.into_iter().flatten().any(sets_password) {
        true => Err("the password is inside another option; put `&` between options".into()),
        false => Ok(()),
    }
}

fn sets_password(text: &str) -> bool {
    let mut keys = text
        .rsplit('=')
        .skip(1)
        .map(|key| key.trim().to_ascii_lowercase());
    keys.any(|key| key.ends_with("password") || key.ends_with("pwd"))
}

fn ssl_mode(value: &str) -> Result<SslMode, &'static str> {
    match &*value.to_ascii_lowercase() {
        "disable" => Ok(SslMode::Disable),
        "prefer" => Ok(SslMode::Prefer),
        "require" | "verify-ca" | "verify-full" => Ok(SslMode::Require),
        _ => Err("`sslmode` must be disable, prefer, require, verify-ca or verify-full"),
    }
}

fn is_local(config: &Config) -> bool {
    let is_loopback = |name: &str| {
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|a: IpAddr| a.is_loopback())
    };
    let is_remote = |host: &Host| matches!(host, Host::Tcp(name) if !is_loopback(name));
    !config.get_hosts().iter().any(is_remote)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn certificates_in(file: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(format!("{file:?} holds no PEM certificate")),
        found => {
            found.map_err(|error| format!("cannot read the certificates in {file:?}: {error}"))
        }
    }
}

fn trusting(roots: Vec<CertificateDer<'static>>) -> Result<MakeRustlsConnect, rustls::Error> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(roots);
    // Named, because rustls panics over a default when the game brings a second provider.
    #[allow(deprecated, reason = "the other provider is a far longer build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_root_certificates(store)
        .with_no_client_auth();
    Ok(MakeRustlsConnect::new(config))
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ports = self.config.get_ports();
        for (index, host) in self.config.get_hosts().iter().enumerate() {
            f.write_str(if index == 0 { "PostgreSQL at " } else { ", " })?;
            match host {
                Host::Tcp(name) if name.contains(':') => write!(f, "[{}]", name.escape_debug()),
                Host::Tcp(name) => write!(f, "{}", name.escape_debug()),
                #[cfg(unix)]
                Host::Unix(folder) => write!(f, "{}", folder.display()),
            }?;
            write!(
                f,
                ":{}",
                ports.get(index).or(ports.first()).unwrap_or(&5432)
            )?;
        }
        Ok(())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parsing connects to nothing.
    fn mode(url: &str) -> SslMode {
        Address::parse(url).unwrap().config.get_ssl_mode()
    }

    #[test]
    fn only_this_machine_is_reached_in_the_clear_by_default() {
        for host in ["localhost", "127.0.0.1:5", "[::1]", "LOCALHOST,127.0.0.2"] {
            assert_eq!(mode(&format!("postgres://{host}/db")), SslMode::Disable);
        }
        for rest in [
            "db.example/db",
            "localhost.example/db",
            "localhost,db.example/db",
            "localhost/db?hostaddr=192.0.2.1",
            "localhost/db?sslmode=verify-ca",
            "localhost/db?sslrootcert=system",
        ] {
            assert_eq!(mode(&format!("postgres://{rest}")), SslMode::Require);
        }
        let chosen = " PostgreSQL://db.example/db?sslmode=disable\r\n";
        assert_eq!(mode(chosen), SslMode::Disable);
    }

    #[test]
    fn a_password_that_strayed_into_another_part_is_refused() {
        for rest in [
            "me@localhost/db&password=hunter2",
            "me@localhost/db%3Fpassword%3Dhunter2",
            "localhost/db?user=me;password=hunter2",
            "localhost?dbname=db%20password=hunter2",
            "me%3Ahunter2@localhost/db",
            "me;hunter2@localhost/db",
            "me@localhost&password=hunter2",
            "me%3Ahunter2%40localhost/db",
            "%2Ftmp&password=hunter2",
            "localhost/db?options=-cx%3Dy;Password=hunter2",
            "localhost/db?application_name=x;pwd=hunter2",
            "localhost/db?sslrootcert=file?password=hunter2",
            "localhost/db?password:hunter2&user=me",
            "localhost/db?Password=x&hunter2=y",
        ] {
            let message = Address::parse(&format!("postgres://{rest}")).expect_err(rest);
            assert!(message.contains("password"), "{rest}: {message}");
            assert!(!message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn unusual_names_and_any_password_are_taken() {
        let url = "postgres://me%40corp.example:a:;=&password=@[fe80::1%25lo]/my%20passwords";
        let config = Address::parse(url).unwrap().config;
        assert_eq!(config.get_user(), Some("me@corp.example"));
        assert_eq!(config.get_password(), Some(&b"a:;=&password="[..]));
        assert_eq!(config.get_dbname(), Some("my passwords"));
    }

    #[test]
    fn a_bad_url_is_explained_without_its_password() {
        for (url, cause) in [
            ("mysql://me:hunter2@localhost/db", "write it as"),
            ("host=localhost password=hunter2", "write it as"),
            ("postgres://me:x@hunter2@localhost/db", "%40"),
            ("postgres://me:x?hunter2@localhost/db", "%3F"),
            ("postgres://localhost/db?password=x@hunter2", "%40"),
            ("postgres://localhost/db?password=x&hunter2=y", "%26"),
            ("postgres://me:hunter2/db", "port"),
            ("postgres://me:hunter2@/db", "no host"),
            ("postgres://me:hunter2@localhost?sslmode=on", "`sslmode`"),
            ("postgres://me:hunter2@localhost?colour=red", "`colour`"),
            (
                "postgres://me:hunter2@localhost?sslrootcert=no%20file",
                "no file",
            ),
            (
                "postgres://me:hunter2@localhost?sslrootcert=Cargo.toml",
                "no PEM",
            ),
        ] {
            let message = Address::parse(url).unwrap_err();
            assert!(message.contains(cause), "{url}: {message}");
            assert!(!message.contains("hunter2"), "{message}");
        }
    }
}
