//! TLS for every HTTP request, trusting the system's certificates.

use std::sync::Arc;

use ureq::tls::{RootCerts, TlsConfig};

pub fn config() -> TlsConfig {
    #[expect(deprecated, reason = "the alternative to ring needs a far longer C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider).build()
}
