//! Makes text: by format, by pattern, by name, and from the code's own words.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::names::{Meaning, meaning};
use super::shape::{Format, Shape, TextHints};
use super::{Generator, Mode};
use crate::code::Name;

const WORDS: [&str; 12] =
    ["apple", "Maria", "blue", "river", "Oslo", "tea", "kite", "north", "Sam", "lamp", "zebra", "the"];
const ODD: [&str; 14] = [
    "",
    " ",
    "a b",
    " padded ",
    "UPPER",
    "Fish & Chips",
    "<b>x</b>",
    "it's \"so\"",
    "a,b;c",
    "a/b?c=d&e",
    "café",
    "two\nlines",
    "a  b",
    "50%",
];

impl Generator<'_> {
    pub(super) fn word(&mut self) -> &'static str {
        WORDS[if self.is_first { 0 } else { self.rng.usize(0..WORDS.len()) }]
    }

    fn one_of(&mut self, options: &[&str]) -> String {
        self.pick(options).copied().unwrap_or_default().into()
    }

    /// Real prose repeats its words.
    fn sentence(&mut self, words: usize) -> String {
        let vocabulary: Vec<_> = (0..words.div_ceil(3) * 2).map(|_| self.word()).collect();
        (0..words).map(|_| self.one_of(&vocabulary)).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn text(&mut self, hints: &TextHints, name: &str) -> String {
        let new = hints.words.iter().filter(|word| self.recipe.new_words.contains(word));
        let rare: Vec<_> = hints.rare_words.iter().chain(new).collect();
        if let Some(word) = self.pick(&rare).filter(|_| self.edge(35)) {
            return word.to_string();
        }
        // The code may cut the text up before it looks for a word.
        if let Some((one, other)) = self.pick(&hints.words).zip(self.pick(&hints.words)).filter(|_| self.edge(20)) {
            return format!("{one}{other}");
        }
        // One word is more likely a special case than the usual value.
        let usual = if hints.words.len() > 1 { 70 } else { 25 };
        if let Some(word) = self.pick(&hints.words).filter(|_| self.chance(usual)) {
            return word.to_string();
        }
        let is_free = matches!(hints.format, Format::Free);
        if let Some(pattern) = self.pick(&hints.patterns).filter(|_| self.chance(if is_free { 55 } else { 25 })) {
            let is_whole = pattern.starts_with('^');
            if let Some((one, other)) =
                self.edge(25).then(|| self.matching(pattern).zip(self.matching(pattern))).flatten()
            {
                return one.chars().chain(other.chars().skip(1)).collect();
            }
            if let Some(matching) = self.matching(pattern).filter(|_| is_whole || self.mode == Mode::Guided) {
                return if is_whole && self.chance(if matching.ends_with(['-', '_']) { 20 } else { 80 }) {
                    matching
                } else {
                    self.embed(&matching, is_whole)
                };
            }
        }
        // A pattern for whole text that could not be traced to any input may be meant for this one.
        let recipe = self.recipe;
        if hints.patterns.is_empty() && !recipe.patterns.is_empty() && self.edge(30) {
            let whole = self.pick(&recipe.patterns).filter(|pattern| pattern.starts_with('^'));
            if let Some(matching) = whole.and_then(|pattern| self.matching(pattern)) {
                return matching;
            }
        }
        if let Some(fragment) = self.pick(&hints.fragments).filter(|_| self.edge(30)) {
            return self.embed(fragment, false);
        }
        if let Some(guided) = self.edge(if is_free { 50 } else { 15 }).then(|| self.unusual()).flatten() {
            return guided;
        }
        match &hints.format {
            Format::Free => self.by_meaning(meaning(name)),
            Format::Number(named) => self.number(named, name).to_string(),
            Format::Date => self.by_meaning(Meaning::Instant),
            Format::Url => self.by_meaning(Meaning::Url),
            Format::Joined(separator, pieces) => {
                let count = if pieces.len() > 1 && self.chance(80) { pieces.len() } else { self.rng.usize(1..=4) };
                let mut piece = |index: usize| match pieces.get(index.min(pieces.len().saturating_sub(1))) {
                    Some(Shape::Text(hints)) => self.text(hints, "word"),
                    _ => self.word().into(),
                };
                let joined = (0..count).map(&mut piece).collect::<Vec<_>>().join(separator);
                if &**separator == "/" && self.rng.bool() { format!("/{joined}") } else { joined }
            }
        }
    }

    pub(super) fn unusual(&mut self) -> Option<String> {
        let recipe = self.recipe;
        if let Some(written) = self.pick(&recipe.texts).filter(|_| self.chance(25)) {
            return Some(if self.rng.bool() { written.to_string() } else { self.reword(written) });
        }
        match self.rng.u32(0..100) {
            0..30 => self.pick(&recipe.words).map(ToString::to_string),
            30..34 => self.pick(&recipe.words).map(|unit| format!("{}{unit}", self.rng.u32(1..10))),
            // An escape that is followed by the tail of another shows whether it is undone twice.
            34..38 => {
                let escapes: Vec<_> = recipe
                    .words
                    .iter()
                    .filter(|it| it.len() <= 6 && it.len() > 1 && !it.starts_with(char::is_alphanumeric))
                    .collect();
                Some(format!("{}{}", self.pick(&escapes)?, self.pick(&escapes)?.chars().skip(1).collect::<String>()))
            }
            38..44 => self.pick(&recipe.words).map(|word| self.embed(word, false)),
            44..62 => self.pick(&recipe.patterns).and_then(|pattern| self.matching(pattern)),
            62..86 => Some(self.one_of(&ODD)),
            _ => {
                let length = *self.pick(&recipe.numbers).filter(|length| (2.0..=2000.0).contains(*length))? as usize;
                let length = length + [0, 1, 8, length / 2][self.rng.usize(0..4)];
                Some(self.sentence(length / 3 + 1).chars().take(length).collect())
            }
        }
    }

    /// The same text, with a word of the code's in place of one of its own.
    pub(super) fn reword(&mut self, text: &str) -> String {
        let recipe = self.recipe;
        let is_word = |it: &&Name| it.chars().all(char::is_alphanumeric);
        let new: Vec<_> = recipe.new_words.iter().filter(|it| recipe.words.contains(it)).filter(is_word).collect();
        let words = if new.is_empty() || self.chance(30) { recipe.words.iter().filter(is_word).collect() } else { new };
        let own: Vec<_> = text.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()).collect();
        match self.pick(&own).zip(self.pick(&words)) {
            Some((old, new)) => text.replacen(old, new, 1),
            None => text.into(),
        }
    }

    fn embed(&mut self, part: &str, at_start: bool) -> String {
        let (before, after) = (self.word(), self.word());
        match self.rng.u32(0..5) {
            // Text such as `env.` is a prefix.
            1..4 if part.contains(char::is_alphabetic) && part.ends_with(['.', ':', '_', '-', '/']) => {
                format!("{part}{after}")
            }
            _ if at_start => format!("{part} {after}"),
            0 => part.into(),
            1 => format!("{part}{after}"),
            2 => format!("{before}{part}"),
            3 => format!("{before}{part}{after}"),
            _ => format!("{before} {part} {after}"),
        }
    }

    pub(super) fn by_meaning(&mut self, meaning: Meaning) -> String {
        let (word, other, digit) = (self.word().to_lowercase(), self.word(), self.rng.u32(0..10));
        match meaning {
            Meaning::Email => format!("{other}@example.com"),
            Meaning::Url => format!("https://example.com/{word}{}", self.one_of(&["", "/page", "?page=2&sort=up"])),
            Meaning::Path => {
                let is_extension = |it: &&str| {
                    it.strip_prefix('.').is_some_and(|rest| !rest.is_empty() && rest.chars().all(char::is_alphanumeric))
                };
                let named: Vec<_> = self.recipe.words.iter().map(|word| &**word).filter(is_extension).collect();
                if !named.is_empty() && self.rng.bool() {
                    return word + &self.one_of(&named);
                }
                format!("{}{word}{}", self.one_of(&["", "/data/", "src/"]), self.one_of(&["", ".txt", ".json"]))
            }
            Meaning::Version => format!(
                "{}.{digit}.{}{}",
                self.rng.u32(0..4),
                self.rng.u32(0..12),
                self.one_of(&["", "", "", "", "-beta.1"])
            ),
            Meaning::Colour => format!("#{:06x}", self.rng.u32(0..1 << 24)),
            Meaning::Locale => self.one_of(&["en", "en", "de", "en-US", "fr"]),
            Meaning::Currency => self.one_of(&["USD", "EUR", "JPY"]),
            Meaning::Phone => format!("+1202555010{digit}"),
            Meaning::Address => self.one_of(&["192.0.2.1", "example.com", "example.com:8080"]),
            Meaning::Verb => self.one_of(&["GET", "GET", "POST", "PUT"]),
            Meaning::Switch => format!("-{}, --{word}{}", &word[..1], self.one_of(&["", " <value>"])),
            Meaning::Markup => format!("<p>{}</p>", self.sentence(3 + 6 * digit as usize)),
            Meaning::Prose => self.sentence(if digit == 9 { 40 } else { 1 + digit as usize }),
            Meaning::Instant => {
                let instant = jiff::Timestamp::from_millisecond(self.instant() as i64).unwrap_or_default().to_string();
                if digit < 6 { instant[..10].into() } else { instant }
            }
            numeric if numeric.is_number() => self.number(&[], "").to_string(),
            Meaning::Unknown if digit == 0 && !self.is_first => self.sentence(3),
            Meaning::Unknown if digit == 1 && !self.is_first => self.number(&[], "").to_string(),
            _ => other.into(),
        }
    }

    /// Text that the pattern matches, as far as its syntax is common ground.
    pub(super) fn matching(&mut self, pattern: &str) -> Option<String> {
        let hir = regex_syntax::Parser::new().parse(&common_syntax(pattern)).ok()?;
        let mut text = String::new();
        self.spell(&hir, &mut text);
        Some(text)
    }

    /// Code takes a captured field apart, so a random one is seldom a day, an hour or a name that it knows.
    fn plausible(&mut self, random: String, field: &Hir) -> String {
        let HirKind::Repetition(run) = field.kind() else { return random };
        let HirKind::Class(Class::Unicode(class)) = run.sub.kind() else { return random };
        let has = |c: char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(&c));
        let known = self.recipe.words.iter().filter(|word| run.max == Some(word.len() as u32) && word.chars().all(has));
        match self.pick(&known.collect::<Vec<_>>()) {
            Some(word) => word.to_string(),
            None if run.max == Some(2) && ('0'..='9').all(has) => format!("{:02}", self.rng.u32(1..13)),
            None => random,
        }
    }

    fn spell(&mut self, hir: &Hir, text: &mut String) {
        match hir.kind() {
            HirKind::Capture(group) if group.sub.properties().minimum_len() >= Some(2) && self.edge(85) => {
                let mut part = String::new();
                self.spell(&group.sub, &mut part);
                text.push_str(&self.plausible(part, &group.sub));
            }
            HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
            HirKind::Class(Class::Unicode(class)) => {
                let has = |c: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c));
                let plain: Vec<_> = ('a'..='z').chain('0'..='9').filter(has).collect();
                let printable: Vec<_> = (' '..='~').filter(has).collect();
                let among = if plain.is_empty() || self.chance(12) { &printable } else { &plain };
                text.extend(self.pick(among).copied().or(class.ranges().first().map(|range| range.start())));
            }
            HirKind::Repetition(repetition) if text.len() < 2000 => {
                let most = repetition.max.unwrap_or(u32::MAX);
                let most = if most <= 8 { most } else { most.min(repetition.min + 3) };
                // Patterns overlap most on their shortest matches.
                let most = if self.edge(30) { repetition.min } else { most };
                (0..self.rng.u32(repetition.min..=most)).for_each(|_| self.spell(&repetition.sub, text));
            }
            HirKind::Capture(capture) => self.spell(&capture.sub, text),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.spell(part, text)),
            HirKind::Alternation(options) => self.pick(options).into_iter().for_each(|option| self.spell(option, text)),
            _ => {}
        }
    }
}

/// Drops look-arounds and back-references, and escapes what JavaScript and Python let stand bare.
fn common_syntax(pattern: &str) -> String {
    let (mut common, mut rest) = (String::new(), pattern);
    let (mut in_class, mut skipped_depth) = (false, 0);
    while let Some(first) = rest.chars().next() {
        let escaped = rest[first.len_utf8()..].chars().next().filter(|_| first == '\\');
        let (token, after) = rest.split_at(first.len_utf8() + escaped.map_or(0, char::len_utf8));
        let looks_around = ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|start| rest.starts_with(start));
        let counts =
            after.starts_with(|c: char| c.is_ascii_digit()) || common.ends_with("\\p") || common.ends_with("\\u");
        let was_skipping = skipped_depth > 0;
        match token {
            "(" if !in_class && (looks_around || was_skipping) => skipped_depth += 1,
            ")" if !in_class && was_skipping => skipped_depth -= 1,
            _ => {}
        }
        match (token, escaped) {
            _ if was_skipping || skipped_depth > 0 => {}
            (_, Some('1'..='9')) => {}
            ("\\d", _) if !in_class => common += "[0-9]",
            ("\\w", _) if !in_class => common += "[0-9A-Za-z_]",
            ("[" | "&" | "~", _) if in_class => common.extend(["\\", token]),
            ("{", _) if !in_class && !counts => common += "\\{",
            _ => common += token,
        }
        in_class = token == "[" || in_class && token != "]";
        rest = after;
    }
    common
}
