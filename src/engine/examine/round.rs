//! All the evidence about one set of branches.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::pairing::{Pairing, Set};
use super::probe::{self, Probed};
use super::testing::Testing;
use super::{Lab, commands, findings, promises};
use crate::code::is_prose;
use crate::code::js::unmet_dependencies;
use crate::error::Result;
use crate::judge::Severity;
use crate::overlap::{
    Graph, Importers, Meeting, Role, Side, broken_links_in, hazards, meetings, unfollowed_imports, without_copies,
};
use crate::report::{Finding, Kind, Place, Probe, PromiseResult, Report, Skip, SuiteResult};

#[derive(Clone)]
pub struct Found {
    pub severity: Severity,
    pub finding: Finding,
}

#[derive(Clone, Default)]
pub struct Round {
    pub findings: Vec<Found>,
    pub skips: Vec<Skip>,
    pub probes: Vec<Probe>,
    pub suites: Vec<SuiteResult>,
    pub promises: Vec<PromiseResult>,
    pub notes: Vec<String>,
    pub meetings: BTreeSet<(String, String)>,
    /// The skips that more running could settle, each with the groups of lines of which one must run.
    pub unmet: Vec<(Skip, Vec<Vec<probe::Line>>)>,
    /// The test files that ran on the merge.
    pub tests: Vec<String>,
    /// Those of them that a finding accounts for.
    pub failed_tests: Vec<String>,
}

/// One comparison, and where its sides meet.
pub struct Met<'p> {
    pub pairing: &'p Pairing,
    pub graph: &'p Graph<'p>,
    pub meetings: Vec<Meeting>,
}

impl Found {
    pub fn is_like(&self, other: &Found) -> bool {
        let place = |it: &Found| (it.finding.file.clone(), it.finding.symbol.clone(), it.finding.kind == Kind::Promise);
        place(self) == place(other)
            && (self.finding.kind != Kind::Link || self.finding.changed_symbol == other.finding.changed_symbol)
    }

    fn has_same_cause(&self, other: &Found) -> bool {
        let cause = |it: &Found| {
            (it.finding.changed_file.clone(), it.finding.changed_symbol.clone(), it.finding.consumer.clone())
        };
        let stands_alone = |it: &Found| matches!(it.finding.kind, Kind::Promise | Kind::Test);
        // Calls that a broken link makes crash are no news.
        let is_link = self.finding.kind == Kind::Link && self.finding.dominant_kind != "duplicate";
        let runs_into_link =
            is_link && other.finding.kind != Kind::Link && other.finding.chain.iter().any(|it| self.is_at(it));
        self.is_like(other)
            || !stands_alone(self) && !stands_alone(other) && (cause(self) == cause(other) || runs_into_link)
    }

    pub fn is_at(&self, place: &Place) -> bool {
        self.finding.file == place.file && self.finding.symbol == place.symbol
    }

    pub fn place(&self) -> Place {
        Place { file: self.finding.file.clone(), line: self.finding.line, symbol: self.finding.symbol.clone() }
    }
}

impl Round {
    pub fn run(lab: &Lab, set: &Set) -> Result<Self> {
        let mut round = Self::default();
        lab.control.progress("finding where the branches meet");
        let mut pairings = Vec::new();
        for pairing in set.pairings(lab)? {
            match pairing {
                Ok(pairing) => pairings.push(pairing),
                Err(tip) => round.skips.push(findings::inseparable(&tip)),
            }
        }
        let result = set.result(lab)?;
        let scanned = OnceLock::new();
        let importers = || scanned.get_or_init(|| Importers::scan(&result));
        let graph_of =
            |it: &'_ Pairing| Graph::new(&result, Side::BOTH.into_iter().flat_map(|side| it.comparison.changed(side)));
        let graphs: Vec<_> = pairings.iter().map(graph_of).collect();
        let mut met = Vec::new();
        let kept_for_running = lab.control.remaining() / 2;
        let has_time = || lab.control.remaining() > kept_for_running && !lab.control.is_cancelled();
        for (pairing, graph) in pairings.iter().zip(&graphs) {
            lab.ensure_wanted()?;
            round.withhold_dependencies(lab, pairing);
            round.read(lab, pairing, graph);
            let meetings = meetings(
                &pairing.comparison,
                graph,
                &|side, symbol| pairing.wants(side, symbol),
                &importers,
                &has_time,
            );
            let (meetings, copies) = without_copies(&pairing.comparison, meetings);
            round.notes.extend(copies.iter().map(|(copy, original)| {
                format!("What meets in {copy} is a copy of the code in {original}, and was run there.")
            }));
            let changes_code = |side| pairing.comparison.files(side).any(|file| !is_prose(file));
            if !has_time() && Side::BOTH.into_iter().all(changes_code) {
                lab.note_unrepeatable();
                round.skips.push(Skip {
                    symbol: pairing.parties.each_ref().map(|party| party.name()).join(" and "),
                    reason: "the changes are too large to find every place where they meet in time".into(),
                    remedy: "Check again with a longer deadline, or bring the branches up to date first.".into(),
                    branches: pairing.own_branches(lab),
                    ..Skip::default()
                });
            }
            met.push(Met { pairing, graph, meetings });
        }

        let testing = Testing::plan(lab, &result, &met, &importers);
        lab.control.progress("running the code in each world");
        let (probed, tested) = std::thread::scope(|scope| {
            let tests = testing.has_work().then(|| scope.spawn(|| testing.run_merged()));
            let probed = probe_all(lab, &met);
            (
                probed,
                tests.map(|tests| tests.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).transpose(),
            )
        });
        let (mut probed, tested) = (probed?, tested?.unwrap_or_default());
        probe::settle_skips(lab, &mut probed, &testing, &tested)?;
        for it in probed {
            round.meetings.insert((it.meeting.target.file.to_string(), it.meeting.target.name.to_string()));
            round.findings.extend(it.found);
            round.unmet.extend(it.skip.clone().zip(Some(it.unmet).filter(|lines| !lines.is_empty())));
            round.skips.extend(it.skip);
            round.probes.extend(it.probe);
        }
        for pairing in &pairings {
            probe::judge_calls(lab, pairing, &mut round)?;
        }
        round.keep_one_per_cause();
        testing.judge(tested, &mut round)?;
        commands::judge(lab, &result, &pairings, &mut round)?;
        promises::judge(lab, set, &pairings, &mut round)?;
        round.excuse_examples();
        round.drop_accepted(lab);
        round.drop_repeats();
        lab.ensure_wanted()?;
        Ok(round)
    }

    /// What shows without running anything.
    fn read(&mut self, lab: &Lab, pairing: &Pairing, graph: &Graph) {
        let comparison = &pairing.comparison;
        let links = broken_links_in(comparison, &|side, file| pairing.answers_for(side, file))
            .into_iter()
            .map(|it| (Severity::Conflict, it));
        for side in Side::BOTH {
            let wanted =
                unfollowed_imports(comparison, graph, side).into_iter().filter(|it| pairing.wants(side, &it.user));
            self.skips.extend(wanted.map(|it| findings::unfollowed(lab, pairing, &it)));
        }
        let hazards = Side::BOTH.into_iter().flat_map(|side| hazards(comparison, graph, side));
        let hazards = hazards.filter(|it| pairing.answers_for(it.author, &it.file)).map(|it| (Severity::Review, it));
        self.findings
            .extend(links.chain(hazards).map(|(severity, clash)| findings::of_clash(lab, pairing, severity, &clash)));
    }

    fn withhold_dependencies(&mut self, lab: &Lab, pairing: &Pairing) {
        let comparison = &pairing.comparison;
        let changed = Side::BOTH.into_iter().flat_map(|side| comparison.files(side));
        for (package, range) in
            unmet_dependencies(&comparison.world(Role::Fork).files.tree, &comparison.merge().files, changed)
        {
            let reason = format!("the merge asks for {package}@{range}, which is not installed");
            self.notes.push(format!("A branch changed dependencies: {reason}. Run `npm install --no-save '{package}@{range}'`, or your package manager's like."));
            lab.runners.amend_terms(|terms| drop(terms.withheld.insert(package, reason)));
        }
    }

    /// Keeps the gravest finding of each cause, at the symbol closest to it.
    fn keep_one_per_cause(&mut self) {
        let mut found = std::mem::take(&mut self.findings);
        found.sort_by_key(|it| {
            (
                std::cmp::Reverse(it.severity),
                it.finding.kind != Kind::Link,
                it.finding.evidence.is_empty(),
                it.finding.chain.len(),
                it.place(),
            )
        });
        for next in found {
            match self.findings.iter_mut().find(|kept| kept.has_same_cause(&next)) {
                Some(kept) if kept.is_like(&next) || kept.is_at(&next.place()) => {
                    if kept.finding.evidence.is_empty() {
                        (kept.finding.evidence, kept.finding.test) = (next.finding.evidence, next.finding.test);
                    }
                }
                Some(kept) => kept.finding.also_affects.push(next.place()),
                None => self.findings.push(next),
            }
        }
    }

    /// An example is a program that expects its own arguments and surroundings, and nothing depends on it.
    fn excuse_examples(&mut self) {
        let is_example =
            |skip: &mut Skip| skip.file.split('/').rev().skip(1).any(|folder| matches!(folder, "examples" | "example"));
        for skip in self.skips.extract_if(.., is_example) {
            self.notes.push(format!("The example {} could not be run; its links were checked.", skip.file));
        }
    }

    fn drop_accepted(&mut self, lab: &Lab) {
        for found in self.findings.extract_if(.., |it| lab.context.accepted.contains(&it.finding.id)) {
            self.skips.retain(|skip| (&skip.file, &skip.symbol) != (&found.finding.file, &found.finding.symbol));
            self.notes
                .push(format!("Finding {} at {} was accepted by a decision.", found.finding.id, found.finding.symbol));
        }
    }

    /// Several comparisons can show the same thing, and a finding says more than a skip at its place.
    pub fn drop_repeats(&mut self) {
        let mut found = std::mem::take(&mut self.findings);
        found.sort_by_key(|it| (std::cmp::Reverse(it.severity), it.finding.kind, it.place()));
        for next in found {
            if !self.findings.iter().any(|kept| kept.is_like(&next)) {
                self.findings.push(next);
            }
        }
        let is_explained = |skip: &Skip| {
            let conflicts = self.findings.iter().filter(|it| it.severity == Severity::Conflict);
            conflicts
                .flat_map(|it| it.finding.also_affects.iter().cloned().chain([it.place()]))
                .any(|it| it.file == skip.file && it.symbol == skip.symbol)
        };
        self.skips.retain(|skip| !is_explained(skip));
        self.skips.sort();
        self.skips.dedup_by(|a, b| (&a.file, &a.symbol) == (&b.file, &b.symbol));
        self.probes.sort();
        self.probes.dedup_by(|a, b| (&a.file, &a.symbol) == (&b.file, &b.symbol));
        self.notes.sort();
        self.notes.dedup();
    }

    pub fn fill(self, report: &mut Report) {
        for found in self.findings {
            if found.severity == Severity::Conflict { &mut report.conflicts } else { &mut report.contract_hints }
                .push(found.finding);
        }
        report.summary.overlap_symbols = self.meetings.len() as u32;
        (report.skipped, report.probes, report.suites, report.promises) =
            (self.skips, self.probes, self.suites, self.promises);
        report.notes.extend(self.notes);
    }
}

fn probe_all<'m>(lab: &Lab, met: &'m [Met<'m>]) -> Result<Vec<Probed<'m>>> {
    let all: Vec<_> = met.iter().flat_map(|met| met.meetings.iter().map(move |meeting| (met, meeting))).collect();
    all.into_par_iter().with_max_len(1).map(|(met, meeting)| probe::probe(lab, met, meeting, &[])).collect()
}
