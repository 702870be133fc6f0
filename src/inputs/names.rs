//! What programmers' naming habits say about a value, where its type and its use say too little.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Meaning {
    Flag,
    Callback,
    Options,
    Many,
    Count,
    Amount,
    Money,
    Fraction,
    Percent,
    Year,
    Instant,
    Email,
    Url,
    Path,
    Version,
    Colour,
    Locale,
    Currency,
    Phone,
    Address,
    Verb,
    Switch,
    Markup,
    Prose,
    Label,
    Unknown,
}

const BY_LAST_WORD: [(Meaning, &str); 24] = [
    (Meaning::Flag, "enabled disabled active done visible hidden required verbose force strict"),
    (Meaning::Callback, "fn cb callback handler listener func predicate iteratee comparator"),
    (Meaning::Options, "options opts config settings props overrides"),
    (
        Meaning::Count,
        "count index idx i n page size limit offset quantity qty depth level digits precision position \
        retries attempts length len times rank max min step",
    ),
    (
        Meaning::Amount,
        "total cents sum width height weight distance score number \
        num seconds minutes hours days ms millis bytes duration timeout delay age x y grams km points",
    ),
    (Meaning::Money, "amount price cost balance fee salary subtotal dollars"),
    (Meaning::Fraction, "ratio rate fraction probability opacity factor"),
    (Meaning::Percent, "percent percentage pct"),
    (Meaning::Year, "year"),
    (Meaning::Instant, "date at on time timestamp now deadline due expires since until iso birthday"),
    (Meaning::Email, "email mail"),
    (Meaning::Url, "url uri href link endpoint origin"),
    (Meaning::Path, "path file filename dir directory folder pathname route"),
    (Meaning::Version, "version semver"),
    (Meaning::Colour, "color colour hex background"),
    (Meaning::Locale, "locale lang language"),
    (Meaning::Currency, "currency"),
    (Meaning::Phone, "phone tel mobile"),
    (Meaning::Address, "ip address host hostname"),
    (Meaning::Verb, "method"),
    (Meaning::Switch, "flags"),
    (Meaning::Markup, "html markup xml"),
    (Meaning::Prose, "text body message content description summary sentence query title comment note subject line"),
    (Meaning::Label, "name id key code label slug tag token word user sku type kind status prefix suffix str string"),
];

impl Meaning {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Count | Self::Amount | Self::Money | Self::Fraction | Self::Percent | Self::Year)
    }
}

static LISTED: LazyLock<FxHashMap<&str, Meaning>> = LazyLock::new(|| {
    BY_LAST_WORD.iter().flat_map(|(meaning, words)| words.split_whitespace().map(|word| (word, *meaning))).collect()
});

pub fn meaning(name: &str) -> Meaning {
    let name = name.trim_matches(|c: char| !c.is_alphabetic());
    let pairs = name.as_bytes().windows(2).zip(1..);
    let mut starts =
        pairs.filter(|(pair, _)| pair[0] == b'_' || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let second = starts.next().map(|(_, at)| at);
    let first = name[..second.unwrap_or(name.len())].trim_end_matches('_');
    let last = name[starts.last().map(|(_, at)| at).or(second).unwrap_or(0)..].to_lowercase();
    let is_plural = last.ends_with('s') && !last.ends_with("ss") && last.len() > 2;
    match (first, LISTED.get(last.as_str())) {
        ("is" | "has" | "should" | "can" | "allow" | "include", _) if second.is_some() => Meaning::Flag,
        ("on", _) if second.is_some() => Meaning::Callback,
        (_, Some(meaning)) => *meaning,
        ("max" | "min" | "num" | "total", _) => Meaning::Count,
        _ if is_plural || matches!(last.as_str(), "list" | "array" | "arr") => Meaning::Many,
        _ => Meaning::Unknown,
    }
}

/// The name of one of `plural`.
pub fn singular(plural: &str) -> &str {
    plural.strip_suffix('s').unwrap_or("")
}
