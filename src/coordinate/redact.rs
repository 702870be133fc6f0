//! Takes credentials out of text before it is stored.

use std::sync::LazyLock;

use regex::Regex;

const SECRET_NAME: &str =
    r"(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret)[_-]?key)";

/// In each, the first group is what stays.
static CREDENTIALS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compile(&[
        r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
        r"(://[^\s/:@]*:)[^\s/@]+",
        r"((?i-u:bearer|basic) )[A-Za-z0-9._~+/=-]{16,}",
        r"(?-u)()\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AIza)[A-Za-z0-9_-]{16,}",
        r"(?-u)()\b(?:A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        &format!(r#"((?i-u:{SECRET_NAME})["']?[ \t]*[:=][ \t]*["'])[^"'\n]{{4,}}"#),
    ])
});

/// In code these would be ordinary assignments.
static SETTINGS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compile(&[&format!(r#"((?i-u:{SECRET_NAME})(?:=|: )|--(?i-u:[a-z-]*{SECRET_NAME}) )[^\s"']{{4,}}"#)])
});

fn compile(patterns: &[&str]) -> Vec<Regex> {
    patterns.iter().map(|pattern| Regex::new(pattern).expect("the pattern is valid")).collect()
}

fn apply(patterns: &[Regex], text: &str) -> String {
    patterns.iter().fold(text.into(), |text: String, pattern| {
        let replace = |found: &regex::Captures| {
            // Without an `@` after it, what follows a URL's colon is a port.
            let is_port = found[1].starts_with("://") && !text[found.get_match().end()..].starts_with('@');
            if is_port { found[0].to_owned() } else { format!("{}[redacted]", &found[1]) }
        };
        pattern.replace_all(&text, replace).into_owned()
    })
}

/// For a command or its output.
pub fn redact(text: &str) -> String {
    apply(&SETTINGS, &redact_code(text))
}

pub fn redact_code(text: &str) -> String {
    apply(&CREDENTIALS, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_the_rest_stays() {
        let filler = "x1".repeat(12);
        for text in [
            format!("connect postgres://app:{filler}@db/app failed"),
            format!("Authorization: Bearer {filler}"),
            format!("STRIPE_SECRET_KEY={filler} npm test --auth-token {filler}"),
            format!(r#"{{"apiKey": "{filler}", password: '{filler}'}}"#),
            format!("bad key sk-{filler}, ghp_{filler}, eyJ{filler}.{filler}.{filler}"),
            format!("-----BEGIN RSA PRIVATE KEY-----\n{filler}\n{filler}"),
        ] {
            assert!(!redact(&text).contains("x1x1") && redact(&text).contains("[redacted]"), "{}", redact(&text));
        }
        let plain = "SyntaxError: Unexpected token '}' at http://localhost:3000/task-runner-with-a-long-name.js:4";
        assert_eq!(redact(plain), plain);
        assert_eq!(redact_code("send(token=read_token())"), "send(token=read_token())");
    }
}
