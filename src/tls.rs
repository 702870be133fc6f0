//! TLS for every HTTP request, trusting the system's certificates.

use std::sync::Arc;

use ureq::tls::{RootCerts, TlsConfig};

#[expect(deprecated, reason = "the alternative to ring needs a far longer C build")]
pub fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

pub fn config() -> TlsConfig {
    TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider()).build()
}
