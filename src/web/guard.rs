//! Keeps other sites out: any page in the user's browser can send requests to loopback.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> Self {
        Self { port, token: crate::ledger::new_id() }
    }

    /// A browser sends the fragment to no one.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/#token={}", self.port, self.token)
    }

    fn refusal(&self, request: &Request) -> Option<&'static str> {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let host = header(HOST).unwrap_or_default();
        // Any port will do, so that it can be forwarded. Only the name tells of DNS rebinding.
        let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
        // Hashes compare in constant time.
        let is_token = |given: &str| blake3::hash(given.as_bytes()) == blake3::hash(self.token.as_bytes());
        if !matches!(name, "127.0.0.1" | "localhost") {
            Some("The board answers only as 127.0.0.1 or localhost.")
        } else if header(ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            Some("The board answers only its own page.")
        } else if !request.method().is_safe()
            && !header(AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")).is_some_and(is_token)
        {
            Some("Open the whole address that `quietclash ui` printed: changes need its token.")
        } else {
            None
        }
    }
}

pub async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.refusal(&request) {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
