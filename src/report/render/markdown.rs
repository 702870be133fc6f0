//! A report as GitHub's Markdown, short enough for a comment. Nothing that the checked code wrote becomes markup.

use super::clip;
use super::findings::{Depth, by_world, facts, location};
use super::page::{Look, Page, badge, branch_list, count, neutralise, spans};
use super::{Reader, Render, matrix, sections};
use crate::report::{Finding, Report, Skip, TextualConflict, Verdict};

/// A comment on GitHub holds 65,536 characters.
const MOST_BYTES: usize = 60_000;
const MOST_BLOCK_BYTES: usize = 4000;
const MOST_VALUE_BYTES: usize = 400;

pub fn markdown(report: &Report) -> String {
    let (mark, word, _) = badge(report.verdict);
    let (headline, scope) = (prose(&report.headline()), prose(&sections::compared(report)));
    let mut text = format!("## {mark} quietclash: {word}\n\n**{headline}**\n\n{scope}\n\n");
    text += &as_text(report, &[sections::repair, sections::plan, matrix::draw]);

    let mut left_out = 0;
    let items = report.textual.iter().map(textual).chain(report.judged().map(finding));
    for item in items.chain(report.skipped.iter().map(skip)) {
        if text.len() + item.len() + MOST_BLOCK_BYTES <= MOST_BYTES {
            text += &item;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        text += &format!("**{} did not fit.** The HTML and JSON reports have all.\n\n", count(left_out, "more item"));
    }
    let ledger = |page: &mut Page, report: &Report| sections::ledger(page, &report.ledger);
    text +=
        &as_text(report, &[sections::promises, super::help::proposals, sections::suites, ledger, sections::footnotes]);
    text + &format!("**Next:** {}\n", prose(&report.next_step(Reader::Person)))
}

/// These sections are aligned columns, which a fenced block keeps.
fn as_text(report: &Report, sections: &[fn(&mut Page, &Report)]) -> String {
    let mut page = Page::new(Look { colour: false, width: Some(100) });
    sections.iter().for_each(|section| section(&mut page, report));
    block("text", page.finish().trim_end())
}

fn textual(held: &TextualConflict) -> String {
    let files: String = held.files.iter().map(|file| format!("- {}\n", code(file))).collect();
    format!("### ≠ {} does not merge with {}\n\n{files}\n", code(&held.branch), prose(&branch_list(&held.against)))
}

fn finding((verdict, finding): (Verdict, &Finding)) -> String {
    let (mark, word, _) = badge(verdict);
    let (symbol, place, id) = (code(&finding.symbol), code(&location(&finding.file, finding.line)), code(&finding.id));
    let mut text = format!("### {mark} {symbol}\n\n{place} · {word} {id}\n\n{}\n\n", prose(&finding.explanation));
    if let Some(evidence) = finding.evidence.first() {
        text += &(block("", &evidence.input) + "| World | Gives |\n| --- | --- |\n");
        for (world, value) in by_world(evidence, &finding.parties) {
            text += &format!("| {} | {} |\n", escape(world), code(value).replace('|', r"\|"));
        }
        text += "\n";
    }
    for (label, fact) in facts(finding, verdict, Depth::Summary) {
        text += &format!("- **{}:** {}\n", escape(&label), prose(&fact));
    }
    let changes = finding.changes.iter().map(|hunk| {
        format!("{} in {}\n\n{}", code(&hunk.branch), code(&location(&hunk.file, hunk.line)), block("diff", &hunk.diff))
    });
    let test = finding.test.iter().map(|test| format!("{}\n\n{}", code(&test.file), block("", &test.code)));
    text + "\n"
        + &folded("What each side changed", changes.collect())
        + &folded("A test that fails on the merge", test.collect())
}

fn skip(skip: &Skip) -> String {
    let (name, file, reason) = (code(skip.name()), code(&skip.file), block("text", &skip.reason));
    format!("### ? {name} did not run\n\n{file}\n\n{reason}- **To settle:** {}\n\n", prose(&skip.remedy))
}

fn folded(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("<details><summary>{title}</summary>\n\n{body}</details>\n\n") }
}

fn prose(text: &str) -> String {
    let text = clip(text, MOST_BLOCK_BYTES);
    spans(&text).into_iter().map(|(is_code, part)| if is_code { code(part) } else { escape(part) }).collect()
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (index, character) in one_line(text).chars().enumerate() {
        if r"\`*_[]<>|~&$#".contains(character) || (index == 0 && "-+=".contains(character)) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    // A bare address would become a link.
    escaped.replace("://", r"\://").replace("www.", r"www\.")
}

fn code(text: &str) -> String {
    let text = one_line(&clip(text, MOST_VALUE_BYTES));
    match fence(&text, 1) {
        _ if text.is_empty() => text,
        fence if fence.len() == 1 => format!("`{text}`"),
        fence => format!("{fence} {text} {fence}"),
    }
}

fn block(language: &str, text: &str) -> String {
    let lines: String = clip(text, MOST_BLOCK_BYTES).lines().map(|line| neutralise(line) + "\n").collect();
    let fence = fence(&lines, 3);
    if lines.is_empty() { lines } else { format!("{fence}{language}\n{lines}{fence}\n\n") }
}

/// More backticks than `text` has in a row.
fn fence(text: &str, fewest: usize) -> String {
    "`".repeat(text.split(|character| character != '`').map(|run| run.len() + 1).fold(fewest, usize::max))
}

fn one_line(text: &str) -> String {
    neutralise(&text.replace('\n', " "))
}
