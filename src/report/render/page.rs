//! Builds styled text. Everything written to a page is neutralised, since checked code wrote much of it.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use crate::report::Verdict;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CODE: Style = AnsiColor::Cyan.on_default();

/// The default is plain and unwrapped.
#[derive(Clone, Copy, Default)]
pub struct Look {
    pub colour: bool,
    /// The column at which prose wraps.
    pub width: Option<usize>,
}

pub struct Page {
    look: Look,
    text: String,
}

impl Page {
    pub fn new(look: Look) -> Self {
        Self { look, text: String::new() }
    }

    /// One line, whatever its parts hold.
    pub fn line(&mut self, indent: usize, parts: &[(Style, &str)]) -> &mut Self {
        self.text.push_str(&" ".repeat(indent));
        for (style, text) in parts.iter().filter(|(_, text)| !text.is_empty()) {
            let style = if self.look.colour { *style } else { PLAIN };
            let _ = write!(self.text, "{style}{}{style:#}", neutralise(text));
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
        self
    }

    /// One empty line, however often it is asked for.
    pub fn gap(&mut self) -> &mut Self {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
        self
    }

    pub fn heading(&mut self, title: &str) -> &mut Self {
        self.gap().line(0, &[(STRONG, title)])
    }

    pub fn headline(&mut self, verdict: Option<Verdict>, sentence: &str) -> &mut Self {
        let Some(verdict) = verdict else { return self.prose(0, STRONG, sentence) };
        let (mark, word, style) = badge(verdict);
        self.hanging(0, (style.bold(), &format!("{mark} {}  ", word.to_uppercase())), (STRONG, sentence))
    }

    pub fn prose(&mut self, indent: usize, style: Style, text: &str) -> &mut Self {
        self.hanging(indent, (PLAIN, ""), (style, text))
    }

    pub fn labelled(&mut self, indent: usize, label: &str, text: &str) -> &mut Self {
        self.hanging(indent, (STRONG, &format!("{label}: ")), (PLAIN, text))
    }

    /// `text` after `lead`, with its later lines aligned under its first. Empty text writes nothing.
    pub fn hanging(&mut self, indent: usize, lead: (Style, &str), (style, text): (Style, &str)) -> &mut Self {
        let margin = indent + textwrap::core::display_width(lead.1);
        let room = self.look.width.map_or(usize::MAX, |width| width.saturating_sub(margin).max(40));
        // Breaking only at spaces keeps paths, flags and branch names whole.
        let options = textwrap::Options::new(room)
            .break_words(false)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let lines = text.lines().filter(|line| !line.is_empty()).flat_map(|line| textwrap::wrap(line, &options));
        for (index, line) in lines.enumerate() {
            match index {
                0 => self.line(indent, &[lead, (style, &line)]),
                _ => self.line(margin, &[(style, &line)]),
            };
        }
        self
    }

    pub fn diff(&mut self, indent: usize, diff: &str) -> &mut Self {
        for line in diff.lines() {
            let style = match line.chars().next() {
                Some('+') => GOOD,
                Some('-') => BAD,
                Some('@') => DIM,
                _ => PLAIN,
            };
            self.line(indent, &[(style, line)]);
        }
        self
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// A verdict's mark, word and colour.
pub fn badge(verdict: Verdict) -> (&'static str, &'static str, Style) {
    match verdict {
        Verdict::Textual => ("≠", "textual", BAD),
        Verdict::Conflict => ("✗", "conflict", BAD),
        Verdict::Review => ("!", "review", WARN),
        Verdict::Inconclusive => ("?", "inconclusive", WARN),
        Verdict::Clean => ("✓", "clean", GOOD),
    }
}

/// Spells out the characters that would move a terminal's cursor, recolour it or reorder its text.
pub fn neutralise(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && character != '\t') {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Splits a sentence at its backticks, and says which parts are code. With one unpaired, none is.
pub fn spans(text: &str) -> Vec<(bool, &str)> {
    let parts: Vec<_> = text.split('`').enumerate().map(|(index, part)| (index % 2 == 1, part)).collect();
    let is_paired = parts.len() % 2 == 1 && !text.contains("``");
    if is_paired { parts } else { vec![(false, text)] }
}

/// `1 conflict`, `2 conflicts`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`; a long list becomes a count.
pub fn branch_list(names: &[String]) -> String {
    match names {
        [] => "no branches".into(),
        [only] => only.clone(),
        [first @ .., last] if names.len() <= 4 => format!("{} and {last}", first.join(", ")),
        _ => format!("{} branches", names.len()),
    }
}

pub fn short_commit(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

/// The widest of `texts`, in characters.
pub fn widest<'a>(texts: impl IntoIterator<Item = &'a str>) -> usize {
    texts.into_iter().map(|text| text.chars().count()).max().unwrap_or(0)
}
