//! One lane's code uses a symbol that the other lane removed, changed or alone defines.

use super::how_to_take;
use crate::code::{Param, Passing, Pattern, Type, language_of};
use crate::coordinate::clash::{Clash, catch_id, hunks};
use crate::coordinate::identifiers;
use crate::coordinate::interface::{PROMISE, PROMISE_OF};
use crate::ledger::{FilePrint, Footprint, Interface, Parameter, Reliance, SymbolChange, short_name};
use crate::overlap::mismatch;
use crate::report::Rule;

const BYTES_PER_LINE: u32 = 40;

/// One use in the consumer's code, and the producer's change to what it uses.
struct Meeting<'a> {
    consumer: &'a Footprint,
    site: &'a str,
    reliance: &'a Reliance,
    producer: &'a Footprint,
    file: &'a FilePrint,
    change: &'a SymbolChange,
}

pub fn broken(consumer: &Footprint, producer: &Footprint, stacked: bool) -> Vec<Clash> {
    let mut found = Vec::new();
    for site in consumer.files.iter().filter(|site| !stacked || producer.file(&site.path).is_none()) {
        for reliance in &site.reliances {
            let is_target = |(file, change): &(&FilePrint, &SymbolChange)| {
                change.name == reliance.name
                    && (file.path == reliance.file || reliance.file.is_empty() && file.before.is_none())
            };
            let Some((file, change)) = producer.symbols().find(is_target) else { continue };
            let has = |version: &Option<Interface>| version.as_ref().map(|it| it.fingerprint) == reliance.fingerprint;
            if !has(&change.after) && (!stacked || has(&change.before)) {
                found.extend(Meeting { consumer, site: &site.path, reliance, producer, file, change }.judge());
            }
        }
    }
    found
}

impl Meeting<'_> {
    fn judge(&self) -> Option<Clash> {
        let fresh = self.reliance.fresh;
        match (&self.change.before, &self.change.after, self.reliance.fingerprint) {
            (None, Some(_), None) if fresh => Some(self.ordering()),
            (Some(_), None, Some(_)) if fresh => self.removed(),
            (Some(old), Some(new), Some(_)) => {
                let sharper = fresh.then(|| self.arguments(old, new).or_else(|| self.result(old, new))).flatten();
                sharper.or_else(|| self.dependency(new))
            }
            _ => None,
        }
    }

    /// The version that callers get from now on.
    fn newest(&self) -> Option<(&FilePrint, &Interface)> {
        let Some((path, name)) = &self.change.successor else { return Some((self.file, self.change.after.as_ref()?)) };
        let (file, successor) = self.producer.symbols().find(|(file, it)| file.path == *path && it.name == *name)?;
        Some((file, successor.after.as_ref()?))
    }

    fn clash(&self, rule: Rule, consequence: &str) -> Clash {
        let Self { consumer, producer, site, reliance, file, change } = self;
        let did = change.describe(&file.path);
        let summary = format!(
            "{} {did}, and {}'s code at {site}:{} {consequence}.",
            producer.agent, consumer.agent, reliance.line
        );
        let (home, newest) = self.newest().map_or((*file, None), |(home, newest)| (home, Some(newest.lines)));
        let before = change.before.as_ref().filter(|_| home.path == file.path).map(|old| old.lines);
        let used_at = if reliance.fresh { (reliance.line, reliance.line) } else { reliance.within };
        // A removal leaves no lines of its own, so any edit of that file may be the one.
        let changed_at = change.after.as_ref().map_or((0, u32::MAX), |new| new.lines);
        Clash::new(rule, [(*consumer).into(), (*producer).into()], &file.path, &change.name, summary)
            .showing(&hunks(home, before, newest))
            .risking(0.0, (reliance.within.1 - reliance.within.0 + 1) * BYTES_PER_LINE)
            .at([used_at, changed_at])
    }

    fn removed(&self) -> Option<Clash> {
        let (old, user, take) =
            (short_name(&self.change.name), &self.consumer.agent, how_to_take(&self.producer.agent));
        let successor = self.change.successor.as_ref().map(|(home, name)| (home, short_name(name)));
        // Git carries an edit along with a file that moved.
        if self.site == self.file.path && self.file.after.is_none() && successor.is_some() {
            return None;
        }
        let is_mentioned = |file: &FilePrint| {
            let mut added = file.edits.iter().flat_map(|edit| edit.diff.lines()).filter(|line| line.starts_with('+'));
            added.any(|line| identifiers(line).any(|word| word == old))
        };
        let only_moved = successor.is_some_and(|(_, new)| new == old);
        let may_live_on = self.reliance.indirect && self.producer.files.iter().any(is_mentioned)
            || only_moved && (self.reliance.indirect || self.change.name != old);
        if may_live_on {
            return None;
        }
        let signature = self.newest().map_or(String::new(), |(_, new)| format!(" It is now `{}`.", new.signature));
        let (ours, theirs) = match successor {
            Some((home, new)) => (
                format!("Write `{new}`, from {home}, in place of `{old}`, in the import too.{signature} {take}"),
                format!("Keep `{old}` in {} as an alias of `{new}` until {user}'s work is merged.", self.file.path),
            ),
            None => (
                format!("Do without `{old}`: write what you need of it in your own code, under another name."),
                format!(
                    "Keep `{old}` in {} until {user}'s work is merged, or tell them what replaces it.",
                    self.file.path
                ),
            ),
        };
        Some(
            self.clash(Rule::Removed, &format!("uses `{old}`")).advising(ours, theirs).breaking(!self.reliance.guessed),
        )
    }

    fn arguments(&self, old: &Interface, new: &Interface) -> Option<Clash> {
        let (count, was, is) = (self.reliance.arguments?, old.parameters.as_ref()?, new.parameters.as_ref()?);
        let has = |list: &[Parameter], param: &Parameter| list.iter().any(|it| it.name == param.name);
        let has_moved = |(old, new): (&Parameter, &Parameter)| old.name != new.name && (has(was, new) || has(is, old));
        let (problem, breaks) = match (self.misfit(was), self.misfit(is)) {
            (Some(_), None) => return Some(self.ordering()),
            (None, Some(problem)) => (format!("calls it the old way: it {problem}"), !self.reliance.guessed),
            (None, None) if was.iter().zip(is).take(count).any(has_moved) => ("uses the old order".into(), false),
            _ => return None,
        };
        let (signature, take, user) = (&new.signature, how_to_take(&self.producer.agent), &self.consumer.agent);
        let required = |param: &&Parameter| {
            !param.optional && !param.rest && !was.iter().any(|it| it.name == param.name && !it.optional)
        };
        let added = Vec::from_iter(is.iter().filter(required).map(|param| format!("`{}`", param.name))).join(" and ");
        let (ours, theirs) = if added.is_empty() || is.len() < was.len() {
            let names = Vec::from_iter(was.iter().map(|param| &*param.name)).join(", ");
            (
                format!("Call it as `{signature}`. {take}"),
                format!("Keep accepting ({names}) until {user}'s work is merged."),
            )
        } else {
            let theirs = format!("Put {added} last, with a default, so that {user}'s call keeps working.");
            (format!("Pass {added} too: it is now `{signature}`. {take}"), theirs)
        };
        Some(self.clash(Rule::Signature, &problem).advising(ours, theirs).breaking(breaks))
    }

    /// Why the call does not bind to these parameters.
    fn misfit(&self, parameters: &[Parameter]) -> Option<String> {
        let params = Vec::from_iter(parameters.iter().map(|param| Param {
            name: param.name.as_str().into(),
            pattern: Pattern::Local(0),
            declared: Type::Unknown,
            optional: param.optional,
            rest: param.rest,
            passing: match (param.by_position, param.by_name) {
                (true, true) => Passing::Either,
                (true, false) => Passing::Position,
                _ => Passing::Name,
            },
        }));
        let is_strict = |path| language_of(path).is_some_and(|it| it.checks_arity(path) || it.has_keywords());
        let minds_surplus = is_strict(self.site) && is_strict(&self.file.path);
        let count = self.reliance.arguments.map(|count| if minds_surplus { count } else { count.min(params.len()) });
        mismatch(&params, count, &Vec::from_iter(self.reliance.keywords.iter().map(|name| name.as_str().into())))
    }

    fn result(&self, old: &Interface, new: &Interface) -> Option<Clash> {
        let [was, is] = [old, new].map(|version| {
            let kinds = version.returns.iter().map(String::as_str);
            match self.reliance.awaited {
                true => kinds.filter(|kind| *kind != PROMISE).map(|kind| kind.trim_start_matches(PROMISE_OF)).collect(),
                false => Vec::from_iter(kinds),
            }
        });
        let is_known = !was.is_empty() && !is.is_empty();
        let was_possible = |kind: &&str| was.iter().any(|old| old.starts_with(kind) || kind.starts_with(old));
        let is_redeclared = old.declared.zip(new.declared).is_some_and(|(old, new)| old != new);
        if !self.reliance.uses_result || !is_redeclared && (!is_known || is.iter().all(was_possible)) {
            return None;
        }
        let (consequence, gives) = match is_known && was != is {
            true => (format!("expects {} from it", was.join(" or ")), format!(" returns {}, and", is.join(" or "))),
            false => ("uses its result".into(), String::new()),
        };
        let (name, take) = (short_name(&self.change.name), how_to_take(&self.producer.agent));
        let ours = format!("Write for the new result: `{name}`{gives} is now `{}`. {take}", new.signature);
        let theirs = format!(
            "Keep what `{name}` returns as it was, and offer the new result under a new name; or agree on it with {}.",
            self.consumer.agent
        );
        let breaks = is_known && !is.iter().any(was_possible) && !self.reliance.guessed;
        Some(self.clash(Rule::Returns, &consequence).advising(ours, theirs).breaking(breaks))
    }

    /// Where both changed the symbol, the rule for the same function speaks.
    fn dependency(&self, new: &Interface) -> Option<Clash> {
        let is_own = self
            .consumer
            .file(&self.file.path)
            .is_some_and(|own| own.symbols.iter().any(|it| it.name == self.change.name));
        let advice = format!("Check that your code holds for their version of `{}`.", new.signature);
        (!is_own && !self.reliance.guessed).then(|| self.clash(Rule::Dependency, "relies on it").advising(advice, ""))
    }

    fn ordering(&self) -> Clash {
        let agent = &self.producer.agent;
        let advice = format!("Your branch must merge after {agent}'s. {}", how_to_take(agent));
        let mut clash = self.clash(Rule::Ordering, "needs their version").advising(advice, "");
        // Taking up a new name is how a catch over the old one ends, and no new catch.
        let new = Some((self.file.path.clone(), self.change.name.clone()));
        if let Some((file, old)) = self.producer.symbols().find(|(_, it)| it.successor == new) {
            clash.catch.id = catch_id([&self.consumer.lane, &self.producer.lane], &file.path, &old.name);
        }
        clash
    }
}
