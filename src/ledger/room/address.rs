//! A PostgreSQL URL, and how to connect to it safely.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use serde::{Deserialize, Serialize};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{Error, Result};

const EXAMPLE: &str = "Write postgres://USER@HOST/DATABASE, with the password in PGPASSWORD.";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// It holds a password, so it has no `Debug`, and no error quotes it.
#[derive(Serialize, Deserialize)]
pub struct Address {
    /// Without its `sslmode` and `sslrootcert`, which the driver does not fully know.
    url: String,
    password: Option<String>,
    encrypted: bool,
    authority: Option<PathBuf>,
}

impl Address {
    /// TLS is always verified, and is off only on this machine or with `sslmode=disable`.
    pub fn parse(url: &str, password: Option<String>) -> Result<Self> {
        let (start, query) = url.trim().split_once('?').unwrap_or((url.trim(), ""));
        if !start.starts_with("postgres://") && !start.starts_with("postgresql://") {
            return Err(Error::refused("that is not a PostgreSQL URL", EXAMPLE));
        }
        let (mut mode, mut authority, mut rest) = (None, None, Vec::new());
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => authority = Some(percent_decode_str(value).decode_utf8_lossy()),
                _ => rest.push(parameter),
            }
        }
        let file = authority.as_deref().filter(|file| *file != "system").map(std::path::absolute).transpose();
        let mut address = Self {
            url: if rest.is_empty() { start.into() } else { format!("{start}?{}", rest.join("&")) },
            password,
            encrypted: true,
            authority: file.map_err(Error::io("cannot find sslrootcert"))?,
        };
        let config = address.config()?;
        address.encrypted = match mode {
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            None | Some("allow" | "prefer") => authority.is_some() || !is_local(&config),
            Some(_) => return Err(Error::refused("the URL has an unknown sslmode", "Use verify-full or disable.")),
        };
        Ok(address)
    }

    pub fn config(&self) -> Result<Config> {
        let invalid = |error| Error::refused(format!("cannot read the URL: {}", super::server::cause(&error)), EXAMPLE);
        let mut config: Config = self.url.parse().map_err(invalid)?;
        if let (None, Some(password)) = (config.get_password(), &self.password) {
            config.password(password);
        }
        config.ssl_mode(if self.encrypted { SslMode::Require } else { SslMode::Disable });
        config.application_name("quietclash").connect_timeout(CONNECT_TIMEOUT);
        Ok(config)
    }

    pub fn tls(&self) -> Result<MakeRustlsConnect> {
        let setup = || -> Result<ClientConfig, Box<dyn std::error::Error>> {
            let builder =
                ClientConfig::builder_with_provider(crate::tls::provider()).with_safe_default_protocol_versions()?;
            if self.encrypted && self.authority.is_none() {
                return Ok(builder.with_platform_verifier()?.with_no_client_auth());
            }
            let mut roots = RootCertStore::empty();
            if let Some(file) = &self.authority {
                for certificate in CertificateDer::pem_file_iter(file)? {
                    roots.add(certificate?)?;
                }
            }
            Ok(builder.with_root_certificates(roots).with_no_client_auth())
        };
        // With `sslnegotiation=direct`, the server insists on this name.
        let named = |mut config: ClientConfig| {
            config.alpn_protocols = vec![b"postgresql".into()];
            MakeRustlsConnect::new(config)
        };
        setup().map(named).map_err(|error| {
            let hint = "Add `?sslrootcert=FILE` to the URL, with the server's certificate authority in PEM.";
            Error::refused(format!("cannot load the trusted certificates: {error}"), hint)
        })
    }

    pub fn is_encrypted(&self) -> bool {
        self.encrypted
    }
}

fn is_local(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback()),
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_or_an_explicit_choice_goes_without_tls() {
        for (rest, encrypted) in [
            ("db.example/team", true),
            ("db.example/team?sslmode=prefer&connect_timeout=5", true),
            ("localhost/team?hostaddr=192.0.2.1", true),
            ("localhost,db.example/team", true),
            ("localhost/team?sslmode=verify-full", true),
            ("localhost/team?sslrootcert=ca.pem", true),
            ("[::1]:5433/team", false),
            ("db.example/team?sslmode=disable", false),
        ] {
            assert_eq!(Address::parse(&format!("postgres://me@{rest}"), None).unwrap().encrypted, encrypted, "{rest}");
        }
        for url in ["mysql://me:hunter2@db/x", "postgres://me:hunter2@db:x/x", "postgres://me:hunter2@db/x?sslmode=on"]
        {
            assert!(!Address::parse(url, None).err().unwrap().with_hint().contains("hunter2"));
        }
    }

    #[test]
    fn no_damaged_url_goes_to_another_machine_in_the_clear() {
        let urls = [
            "postgres://me:pw@localhost:5432,[::1]/team?host=db.example&sslmode=prefer",
            "postgresql://a%40b@localhost/x",
        ];
        crate::fuzz::for_mutants(&urls, |url| {
            let Ok(config) = Address::parse(url, None).and_then(|address| address.config()) else { return };
            let is_remote = config.get_hosts().contains(&Host::Tcp("db.example".into()));
            assert!(!is_remote || config.get_ssl_mode() == SslMode::Require);
        });
    }
}
