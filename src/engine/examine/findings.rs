//! Puts what was found into words, with each party's change and stated intent.

use similar::TextDiff;

use super::pairing::Pairing;
use super::round::Found;
use super::{Lab, intents};
use crate::code::Sym;
use crate::git::Tip;
use crate::judge::{Severity, Way};
use crate::overlap::{Clash, Role, Side, Unfollowed};
use crate::report::{Finding, Hunk, Kind, Place, Skip};

const MAX_HUNKS: usize = 3;
const MAX_HUNK_LINES: usize = 60;
pub const SETTLE: &str = "Read both changes and their intents. Pass `check` a promise that says what must hold, or accept the \
    finding with `post_decision`'s `accepts` if the merged behaviour is wanted.";

/// One end of a finding.
pub struct End<'e> {
    pub place: Place,
    pub symbol: Option<&'e Sym>,
}

impl<'e> From<&'e Sym> for End<'e> {
    fn from(symbol: &'e Sym) -> Self {
        Self { place: place(symbol), symbol: Some(symbol) }
    }
}

pub fn place(symbol: &Sym) -> Place {
    let is_nameless = &*symbol.name == crate::code::DEFAULT;
    let name = if is_nameless {
        crate::code::file_name(&symbol.file).split('.').next().unwrap_or_default()
    } else {
        &symbol.name
    };
    Place { file: symbol.file.to_string(), line: symbol.line(), symbol: name.into() }
}

pub fn id(content: impl std::fmt::Debug) -> String {
    blake3::hash(format!("{content:?}").as_bytes()).to_hex()[..10].into()
}

/// A finding in `consumer`'s code at `at`, caused by the other side's change at `cause`.
pub fn between(lab: &Lab, pairing: &Pairing, consumer: Side, at: End, cause: End) -> Finding {
    let comparison = &pairing.comparison;
    let version = |end: &End| {
        (end.symbol.map(|it| it.fingerprint()), end.symbol.is_none().then(|| comparison.merge().blob(&end.place.file)))
    };
    let name = |side, end: &End| {
        let authors = pairing.authors(lab, side, &[&end.place.file]);
        authors.iter().map(|tip| tip.name.as_str()).collect::<Vec<_>>().join(" + ")
    };
    let mut ends = [(consumer, &at), (consumer.other(), &cause)];
    ends.sort_by_key(|(side, _)| *side);
    let fork = comparison.world(Role::Fork).commit;
    let stated = |(side, end): &(Side, &End)| {
        let authors = pairing.authors(lab, *side, &[&end.place.file]);
        authors.into_iter().take(3).flat_map(|tip| intents::stated(lab, fork, tip, &end.place.file)).collect::<Vec<_>>()
    };
    Finding {
        id: id((&at.place.file, &at.place.symbol, &cause.place.symbol, version(&at), version(&cause))),
        producer: name(consumer.other(), &cause),
        consumer: name(consumer, &at),
        branches: pairing.branches_behind(lab, &[&at.place.file, &cause.place.file]),
        parties: pairing.parties.each_ref().map(|party| party.name()),
        changes: ends.iter().flat_map(|(side, end)| hunks(lab, pairing, *side, end)).collect(),
        intents: ends.iter().flat_map(stated).collect(),
        chain: if at.place == cause.place {
            vec![at.place.clone()]
        } else {
            vec![at.place.clone(), cause.place.clone()]
        },
        file: at.place.file,
        line: at.place.line,
        symbol: at.place.symbol,
        changed_symbol: cause.place.symbol,
        changed_file: cause.place.file,
        ..Finding::default()
    }
}

/// What a side did to a file: in the symbol, or else wherever its name occurs.
pub fn hunks(lab: &Lab, pairing: &Pairing, side: Side, end: &End) -> Vec<Hunk> {
    let (comparison, file) = (&pairing.comparison, &end.place.file);
    let text =
        |role| comparison.world(role).files.text(comparison.path(role, file)).unwrap_or_default().replace("\r\n", "\n");
    let (before, after) = (text(Role::Fork), text(Role::Of(side)));
    let own = end.symbol.and_then(|symbol| comparison.counterpart(Role::Of(side), symbol));
    let diff = TextDiff::from_lines(&before, &after);
    let mut all = Vec::new();
    for hunk in diff.unified_diff().missing_newline_hint(false).iter_hunks() {
        let changed: Vec<_> =
            hunk.ops().iter().filter(|op| op.tag() != similar::DiffTag::Equal).map(|op| op.new_range()).collect();
        let text: String = hunk.to_string().split_inclusive('\n').take(MAX_HUNK_LINES).collect();
        let concerns = match &own {
            Some(own) => changed
                .iter()
                .any(|lines| lines.start < *own.lines.end() as usize && lines.end + 1 >= own.line() as usize),
            None => text.contains(end.place.symbol.rsplit('.').next().unwrap_or_default()),
        };
        all.push((concerns, changed.first().map_or(1, |lines| lines.start as u32 + 1), text));
    }
    if all.iter().any(|(concerns, ..)| *concerns) {
        all.retain(|(concerns, ..)| *concerns);
    }
    let (tip, fork) = (pairing.authors(lab, side, &[file])[0], comparison.world(Role::Fork).commit);
    let last = lab
        .repo
        .history(fork, tip.commit, Some(file), 1)
        .unwrap_or_default()
        .first()
        .map_or(tip.commit, |commit| commit.id);
    let hunk =
        |(_, line, diff)| Hunk { branch: tip.name.clone(), commit: last.to_string(), file: file.clone(), line, diff };
    all.into_iter().take(MAX_HUNKS).map(hunk).collect()
}

pub fn of_clash(lab: &Lab, pairing: &Pairing, severity: Severity, clash: &Clash) -> Found {
    let named = clash.symbol.as_ref().map_or(clash.name.to_string(), |symbol| place(symbol).symbol);
    let at = End {
        place: Place { file: clash.file.clone(), line: clash.line, symbol: named },
        symbol: clash.symbol.as_ref(),
    };
    let changed = pairing.comparison.merge().symbol(&clash.source, &clash.name);
    let line = changed.as_ref().map_or(1, Sym::line);
    let cause = End {
        place: Place { file: clash.source.clone(), line, symbol: clash.name.to_string() },
        symbol: changed.as_ref(),
    };
    let mut finding = between(lab, pairing, clash.author, at, cause);
    let (producer, consumer) = (finding.producer.clone(), finding.consumer.clone());
    let (problem, name) = (&clash.problem, &clash.name);
    finding.explanation = match clash.way {
        _ if severity == Severity::Review => format!("After {producer}'s change, {problem}."),
        "duplicate" | "syntax-error" => {
            format!("In the merge, {problem}. Neither {consumer} nor {producer} has that fault.")
        }
        _ => format!("In the merge, {problem}: {producer} changed that, and {consumer} relies on it as it was."),
    };
    finding.remedy = match (clash.way, &clash.successor) {
        _ if severity == Severity::Review => SETTLE.into(),
        ("duplicate", _) => format!("Keep one `{name}`, or rename one, then verify the repair with `patch`."),
        (_, Some(successor)) => format!(
            "Use `{successor}`, which {producer} has in place of `{name}`, then verify the repair with `patch`."
        ),
        _ => {
            format!("Adapt {}:{} to {producer}'s change, then verify the repair with `patch`.", clash.file, clash.line)
        }
    };
    finding.kind = if severity == Severity::Review { Kind::Contract } else { Kind::Link };
    finding.dominant_kind = clash.way.into();
    Found { severity, finding }
}

/// Names the way in which a probe's finding shows, and says what to do about it.
pub fn describe(finding: &mut Finding, severity: Severity, way: Way) {
    let Finding { symbol, changed_symbol: changed, producer, consumer, parties, .. } = &*finding;
    let cause = if symbol == changed {
        format!("{consumer} and {producer} both changed `{symbol}`")
    } else {
        format!("`{symbol}` on {consumer} meets `{changed}`, which {producer} changed")
    };
    let lost = |side: usize| format!("the merge loses {}'s change", parties[side]);
    let (kind, effect) = match way {
        Way::Crashes => ("crash", "the merge fails on an input that worked".into()),
        Way::YieldsNonsense => ("not-a-value", "the merge gives NaN, undefined or an unprinted object".into()),
        Way::ChangesType => ("type-change", "the merge gives a value of another type".into()),
        Way::Lost(side) => (["lost-A", "lost-B"][side], lost(side)),
        Way::Overridden(side) => (["clash-A-lost", "clash-B-lost"][side], format!("on some inputs {}", lost(side))),
        Way::Doubled => ("double-fix", "each side makes the same change, and the merge does not match it".into()),
        Way::EffectLost => ("effect-lost", "in the merge it no longer affects a later call".into()),
        Way::EffectGained => ("effect-gained", "in the merge it affects a later call that it left alone".into()),
        Way::BrokenContract => ("broken-contract", "the merge gives another result than its author saw".into()),
        Way::MatchesNeither => {
            ("clash-both-broken", "the merge matches neither side on a value that both changed".into())
        }
        Way::Emerges => ("lost-both", "the merge does something that neither side does".into()),
        Way::Touching => ("insertion-at-deletion", "one side inserts where the other cuts".into()),
        Way::Combines => {
            ("combined", "the merge combines the two changes into a result that neither author saw".into())
        }
        Way::NarrowChange => ("narrow-change", "the merge differs in a way that may be a fix reaching new code".into()),
    };
    finding.remedy = match severity {
        Severity::Conflict if symbol == changed => {
            format!("Rewrite `{symbol}` so that both intents hold, then verify the repair with `patch`.")
        }
        Severity::Conflict => format!("Adapt `{symbol}` to the new `{changed}`, then verify the repair with `patch`."),
        Severity::Review => SETTLE.into(),
    };
    (finding.explanation, finding.dominant_kind) = (format!("{cause}, and {effect}."), kind.into());
}

pub fn unfollowed(lab: &Lab, pairing: &Pairing, Unfollowed { user, specifier, likely }: &Unfollowed) -> Skip {
    let Place { file, symbol, .. } = place(user);
    Skip {
        reason: format!(
            "its import of `{specifier}` leads to no file, and may mean `{}` in {}",
            likely.name, likely.file
        ),
        remedy: "Declare the alias in a valid tsconfig.json, or pass `check` a promise that sets up the import path."
            .into(),
        branches: pairing.branches_behind(lab, &[&file, &likely.file]),
        file,
        symbol,
    }
}

pub fn inseparable(tip: &Tip) -> Skip {
    Skip {
        symbol: tip.name.clone(),
        reason: "git cannot merge the other branches without this one, so there is nothing to compare it with".into(),
        remedy: "Check it together with fewer branches.".into(),
        branches: vec![tip.name.clone()],
        ..Skip::default()
    }
}
