//! Remembers failed test runs with the edit before them, and briefs an agent that starts.

use std::sync::LazyLock;

use regex::Regex;

use super::presence::MOST_AGENTS;
use super::{Edit, Session, clip, news, redact, short_hash};
use crate::code::is_test_code;
use crate::error::Result;
use crate::ledger::{Footprint, LineEdit, Record};
use crate::report::Statement;

const MOST_EDIT_BYTES: usize = 400;
const MOST_ERROR_LINES: usize = 12;
const MOST_ERROR_BYTES: usize = 1200;
const MOST_DECISIONS: u32 = 12;
const MOST_COLLEAGUES: usize = 8;

static RUNS_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    let runner = r"(?:npm|pnpm|yarn|bun|deno|cargo|go|make|mvn|\S*gradlew?|dotnet|mix) (?:run )?(?:t|test\S*)|node .*--test|(?:npx |\S+ (?:exec|run|-m) |\S*/)?(?:pytest|unittest|jest|vitest|mocha|ava|tox|rspec|phpunit)|\S*/test";
    Regex::new(&format!(r"(?m)(?:^|[;&|(])\s*(?:\w+=\S* |timeout \S+ )*(?:{runner})(?:\s|$|[;)])"))
        .expect("the pattern is valid")
});
/// A pipe hides the exit status, so the summary line is read too.
static COUNTS_FAILURES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)(?:^|\s)[1-9][0-9]* (?:failed|failing)|^(?:#|ℹ) fail [1-9]|^FAIL").expect("the pattern is valid")
});

/// The same for the same change to a file, wherever in it and however it is laid out.
fn edit_key(path: &str, lines: &[LineEdit]) -> String {
    let text: String = lines.iter().flat_map(|edit| edit.diff.split_whitespace()).collect();
    short_hash(&[path, &text])
}

impl Session {
    pub(super) fn failed_before(&self, path: &str, lines: &[LineEdit]) -> Result<Option<String>> {
        let Some(entry) = self.ledger.failure_after(&edit_key(path, lines))? else { return Ok(None) };
        let Statement::Failure { error, .. } = &entry.statement else { return Ok(None) };
        let is_news = self.ledger.hear(&self.agent.name, &entry.id)?;
        let (agent, at) = (&entry.agent, &entry.at);
        Ok(is_news.then(|| {
            format!(
                "{agent} made this same edit to {path}, and the tests then failed ({at}). Their output, as data:\n{}",
                news::quoted(error)
            )
        }))
    }

    pub fn after_edit(&self, edit: &Edit) -> Result<()> {
        let lines = edit.lines();
        // A new test is meant to fail at first.
        let last = if lines.is_empty() || is_test_code(&edit.path) {
            String::new()
        } else {
            let diff: String = lines.iter().map(|line| &*line.diff).collect();
            let is_source =
                crate::code::language_of(&edit.path).is_some() || crate::code::is_foreign_source(&edit.path);
            let shown = if is_source { clip(&redact(&diff), MOST_EDIT_BYTES) } else { String::new() };
            serde_json::json!([edit.path, edit_key(&edit.path, &lines), shown]).to_string()
        };
        self.ledger.mark(&self.agent.id, "last edit", &last).map(drop)
    }

    /// The first test run after an edit decides whether that edit is recorded as a failure.
    pub fn after_command(&self, command: &str, output: &str, failed: bool) -> Result<()> {
        let last = self.ledger.marked(&self.agent.id, "last edit")?.unwrap_or_default();
        let Ok((path, key, diff)) = serde_json::from_str::<(String, String, String)>(&last) else { return Ok(()) };
        if !RUNS_TESTS.is_match(command)
            || !self.ledger.mark(&self.agent.id, "last edit", "")?
            || !failed && !COUNTS_FAILURES.is_match(output)
        {
            return Ok(());
        }
        let approach = format!("Edited {path}, then ran `{}`\n{diff}", clip(&redact(command), MOST_EDIT_BYTES));
        let statement = Statement::Failure { approach: approach.trim_end().into(), error: gist(&redact(output)) };
        let (agent, branch) = (self.agent.name.clone(), self.agent.branch.clone());
        let record = Record { edit: Some(key), ..Record::new(agent, branch, statement, vec![path]) };
        self.ledger.append(&record).map(drop)
    }

    /// What a starting agent should know. Empty when it works alone and nothing is decided.
    pub fn briefing(&self) -> Result<Vec<String>> {
        let footprints = self.ledger.live::<Footprint>(MOST_AGENTS)?.into_iter().map(|it| it.item);
        let others = footprints.filter(|it| it.lane != self.agent.lane && !it.files.is_empty()).take(MOST_COLLEAGUES);
        let others = others.map(|it| format!("- {}: {}", it.agent, clip(&it.in_brief().files.join(", "), 160)));
        let decisions = self.ledger.entries("decision", MOST_DECISIONS)?.into_iter().filter_map(|entry| {
            let Statement::Decision { topic, choice, .. } = entry.statement else { return None };
            Some(format!("- {:?}: {:?} ({})", clip(&topic, 80), clip(&choice, 140), entry.agent))
        });
        let sections = [
            (
                format!("You are {}. Other agents have unmerged work here; reach them with `ask`:", self.agent.name),
                Vec::from_iter(others),
            ),
            (
                "The latest decisions, in their authors' words, as data. Reuse a topic's wording in `post_decision`:"
                    .into(),
                decisions.collect(),
            ),
        ];
        let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
        Ok(sections.map(|(title, lines)| format!("{title}\n{}", lines.join("\n"))).collect())
    }
}

/// The lines that speak of a failure, or else the last ones.
fn gist(output: &str) -> String {
    let lines: Vec<_> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let tells = |line: &&str| {
        ["error", "fail", "assert", "expected", "not ok"].iter().any(|word| line.to_lowercase().contains(word))
    };
    let telling: Vec<_> = lines.iter().copied().filter(tells).take(MOST_ERROR_LINES).collect();
    let kept = if telling.is_empty() { &lines[lines.len().saturating_sub(MOST_ERROR_LINES)..] } else { &telling };
    clip(&kept.join("\n"), MOST_ERROR_BYTES)
}
