//! What a run of tests showed, in terms that compare across worlds.

use rustc_hash::FxHashMap;

use super::{Stage, pattern};
use crate::run::process::last_words;

#[derive(Copy, Clone, PartialEq, Eq, Hash, Debug)]
pub enum Status {
    Passed,
    /// An assertion failed.
    Failed,
    /// It threw something else, or did not load or compile.
    Errored,
    /// The project skips it, or it timed out, or confinement stopped it. The last two have a message.
    Skipped,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct TestResult {
    /// Empty for a command's exit status.
    pub file: String,
    /// Unique within its file. Empty for a file that did not load.
    pub name: String,
    pub status: Status,
    pub message: String,
    /// A compiler reported it. Compilers list only errors, so a world that does not list it passes.
    pub is_diagnostic: bool,
}

#[derive(Clone, Default, Debug)]
pub struct SuiteRun {
    pub results: Vec<TestResult>,
    /// Why some of what was asked for has no verdict. The results that there are still hold.
    pub trouble: Option<String>,
    pub guards: Vec<String>,
    /// The trouble is that the framework, or a tool that it needs, is not installed.
    pub cannot_start: bool,
    /// The files that the project's own configuration keeps out of its suite.
    pub left_out: Vec<String>,
    /// Why the runner's own `describe` and `it` took the framework's place.
    pub stood_in_because: Option<String>,
}

impl TestResult {
    pub fn new(file: impl Into<String>, name: impl Into<String>, status: Status, message: impl Into<String>) -> Self {
        Self { file: file.into(), name: name.into(), status, message: message.into(), is_diagnostic: false }
    }

    pub fn is_failure(&self) -> bool {
        matches!(self.status, Status::Failed | Status::Errored)
    }
}

impl SuiteRun {
    /// Whether any test ran to a verdict, as opposed to a command that only exited.
    pub fn ran_tests(&self) -> bool {
        self.results
            .iter()
            .any(|result| !result.file.is_empty() && matches!(result.status, Status::Passed | Status::Failed))
    }

    pub fn passes_all_of(&self, file: &str) -> bool {
        let mut own = self.results.iter().filter(|it| it.file == file).peekable();
        let is_unfinished = self.trouble.as_ref().is_some_and(|trouble| trouble.contains(file));
        own.peek().is_some() && own.all(|it| it.status == Status::Passed) && !is_unfinished
    }

    /// Whether the machine stopped it, so that another run may go otherwise.
    pub fn was_cut_short(&self) -> bool {
        let signs = ["in time", "timed out", "disk space", "space left", "killed by signal"];
        self.trouble.iter().chain(&self.stood_in_because).any(|trouble| signs.iter().any(|sign| trouble.contains(sign)))
    }

    pub fn join(mut self, other: Self) -> Self {
        self.results.extend(other.results);
        Self { trouble: self.trouble.or(other.trouble), guards: other.guards.max(self.guards.clone()), ..self }
    }

    pub(super) fn troubled(trouble: impl Into<String>) -> Self {
        Self { trouble: Some(trouble.into()), ..Self::default() }
    }

    /// The first trouble is kept, since later ones tend to follow from it.
    pub(super) fn note_trouble(&mut self, trouble: impl Into<String>) {
        self.trouble.get_or_insert(trouble.into());
    }

    /// Makes a tool's raw results comparable, and turns failures that say nothing about the code into skips.
    pub fn settle(mut self, stage: &Stage) -> Self {
        let mut seen: FxHashMap<(String, String), usize> = FxHashMap::default();
        for result in &mut self.results {
            let excuse = result.is_failure().then(|| excuse_in(&result.message)).flatten();
            if !result.message.is_empty() {
                result.message = stage.tidy(&result.message);
            }
            if let Some(excuse) = excuse {
                result.status = Status::Skipped;
                result.message = excuse.clone();
                let subject = if result.name.is_empty() { &result.file } else { &result.name };
                self.trouble.get_or_insert(format!("{subject} {excuse}"));
            }
            let count = seen.entry((result.file.clone(), result.name.clone())).or_default();
            *count += 1;
            if *count > 1 {
                result.name += &format!(" #{count}");
            }
        }
        self.results.sort_by(|a, b| (&a.file, &a.name).cmp(&(&b.file, &b.name)));
        self.trouble = self.trouble.map(|trouble| stage.tidy(&trouble));
        self
    }
}

/// These match the system's own wording, so that a test about permissions is not mistaken for one that was denied.
fn excuse_in(message: &str) -> Option<String> {
    let timeout = pattern!(
        r"(?:Test|Hook) timed out in [0-9]|Exceeded timeout of [0-9]|Timeout of [0-9]+ms exceeded|test timed out after [0-9]"
    );
    let denial = pattern!(concat!(
        r"(?:EACCES: permission denied|EPERM: operation not permitted|EROFS: read-only file system), [a-z]+ .*",
        r"|(?:connect|listen|bind|getaddrinfo|spawn|spawnSync [^ ]+) (?:EPERM|EACCES|ENETUNREACH|EAI_AGAIN|ENOTFOUND).*",
        r"|TypeError: fetch failed|(?:dial|listen) (?:tcp|udp|unix).*(?:unreachable|not permitted|lookup ).*",
        r"|(?:open|mkdir) /.*: (?:permission denied|read-only file system)",
        r"|\[Errno (?:1|13|30|101|-2|-3)\] (?:Operation not permitted|Permission denied: '/|Read-only|Network is|Name or|Temporary).*",
        r"|Os \{ code: (?:1|13|30|101),.*|.*\(os error (?:1|13|30|101)\)|failed to lookup address information",
    ));
    // Vitest's report keeps only the placeholder that it made for a timeout's stack.
    if timeout.is_match(message) || message.starts_with("Error: STACK_TRACE_ERROR") {
        return Some("timed out".into());
    }
    if pattern!("[Nn]o space left on device|[Dd]isk quota exceeded").is_match(message) {
        return Some("ran out of disk space".into());
    }
    if let Some(missing) = pattern!("the (?:package|merge asks for) .* is not installed").find(message) {
        return Some(format!("could not run: {}", missing.as_str()));
    }
    denial.find(message).map(|denied| format!("was stopped by confinement: {}", last_words(denied.as_str())))
}
