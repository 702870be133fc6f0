//! Everything that one run knows about one symbol or finding.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Entry, Finding, Probe, Report, Skip, Verdict};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// The verdict on this symbol alone.
    pub verdict: Verdict,
    pub symbol: String,
    pub base: String,
    pub branches: Vec<String>,
    pub commits: BTreeMap<String, String>,
    pub conflicts: Vec<Finding>,
    /// The findings to review.
    pub contract_hints: Vec<Finding>,
    pub skipped: Vec<Skip>,
    pub probes: Vec<Probe>,
    /// The decisions and failures that concern the files in the findings.
    pub ledger: Vec<Entry>,
    pub notes: Vec<String>,
}

impl Finding {
    /// Every symbol that takes part, with its file.
    pub fn places(&self) -> impl Iterator<Item = (&str, &str)> {
        let others = self.chain.iter().chain(&self.also_affects).map(|place| (&*place.file, &*place.symbol));
        [(&*self.file, &*self.symbol), (&*self.changed_file, &*self.changed_symbol)].into_iter().chain(others)
    }
}

impl Report {
    /// The conflicts, then the findings to review.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.conflicts.iter().chain(&self.contract_hints)
    }

    /// The same, each with its verdict.
    pub fn judged(&self) -> impl Iterator<Item = (Verdict, &Finding)> {
        let conflicts = self.conflicts.iter().map(|finding| (Verdict::Conflict, finding));
        conflicts.chain(self.contract_hints.iter().map(|finding| (Verdict::Review, finding)))
    }

    /// What the report holds on a finding's id, a symbol, a method's bare name or a file.
    pub fn explain(&self, query: &str) -> Option<Explanation> {
        let named = |(file, symbol): (&str, &str)| {
            let is_member = symbol.strip_suffix(query).is_some_and(|owner| owner.ends_with('.'));
            file == query || symbol == query || is_member
        };
        let findings = |list: &[Finding]| {
            list.iter().filter(|finding| finding.id == query || finding.places().any(named)).cloned().collect()
        };
        let mut part = Report {
            conflicts: findings(&self.conflicts),
            contract_hints: findings(&self.contract_hints),
            skipped: self.skipped.iter().filter(|skip| named((&skip.file, &skip.symbol))).cloned().collect(),
            probes: self.probes.iter().filter(|probe| named((&probe.file, &probe.symbol))).cloned().collect(),
            ..Report::default()
        };
        part.conclude();
        if part.verdict == Verdict::Clean && part.probes.is_empty() {
            return None;
        }
        let symbol = part.findings().find(|finding| finding.id == query).map_or(query, |finding| &finding.symbol);
        Some(Explanation {
            verdict: part.verdict,
            symbol: symbol.into(),
            base: self.base.clone(),
            branches: self.branches.clone(),
            commits: self.commits.clone(),
            conflicts: part.conflicts,
            contract_hints: part.contract_hints,
            skipped: part.skipped,
            probes: part.probes,
            ..Explanation::default()
        })
    }

    /// Every name that [`Report::explain`] knows, the most serious first.
    pub fn symbols(&self) -> Vec<&str> {
        let found = self.findings().flat_map(Finding::places).map(|(_, symbol)| symbol);
        let skipped = self.skipped.iter().map(|skip| &*skip.symbol);
        let all = found.chain(skipped).chain(self.probes.iter().map(|probe| &*probe.symbol));
        let mut seen = std::collections::HashSet::new();
        all.filter(|symbol| !symbol.is_empty() && seen.insert(*symbol)).collect()
    }
}
