//! Runs test files: in their framework where that can start, and else through the runner's own loader.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use rayon::prelude::*;
use regex::Regex;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::Node;
use crate::code::{World, js};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::run::session::converse;
use crate::run::suites::{
    Framework, Stage, Status, SuiteRun, TestResult, framework_of, imports_other_runner, patience, preload_option,
    run_tests,
};
use crate::run::{Fidelity, Process, Recorded, Stop};

const REPORTER: &str = "--test-reporter=data:text/javascript,export default async function*(events){\
    await globalThis[Symbol.for('quietclash.report')](events)}";
const RECORDER: &str = "quietclash-recorder.cjs";
const RECORDED: &str = "quietclash-recorded.jsonl";
/// A script has passed already, and what it ran is written as it goes, so one that hangs now is not waited for.
const RECORDING_PATIENCE: Duration = Duration::from_secs(5);
static DECLARES_TESTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[ \t]*(describe|it|test|suite)[.a-zA-Z]* ?[(`]").expect("the pattern is valid"));

/// What runs a test file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Harness {
    Script,
    Framework(Framework),
    /// It uses `describe` and `it`, and nothing says which framework gives them.
    StandIn,
    /// It is written for Deno.
    Foreign,
}

fn harness_of(world: &World, file: &str) -> Harness {
    let text = world.files.text(file).unwrap_or_default();
    match framework_of(&world.files.tree, file) {
        _ if text.contains("Deno.test") => Harness::Foreign,
        Some(Framework::NodeTest) if text.contains("node:test") => Harness::Framework(Framework::NodeTest),
        Some(framework) if DECLARES_TESTS.is_match(&text) || !text.contains("assert") => Harness::Framework(framework),
        None if DECLARES_TESTS.is_match(&text) && !imports_other_runner(&text) => Harness::StandIn,
        _ => Harness::Script,
    }
}

/// One run of a world's tests.
pub(super) struct Tests<'t> {
    pub node: &'t Node,
    pub world: &'t World,
    pub stage: &'t Stage,
    pub preload: Option<&'t Path>,
    pub fidelity: Fidelity,
    pub control: &'t Control,
}

impl Tests<'_> {
    pub fn run(&self, files: &[String]) -> Result<Vec<(String, SuiteRun)>> {
        let mut groups: BTreeMap<Harness, Vec<String>> = BTreeMap::new();
        files.iter().for_each(|file| groups.entry(harness_of(self.world, file)).or_default().push(file.clone()));
        let mut runs = Vec::new();
        for (harness, files) in groups {
            match harness {
                Harness::Foreign => {
                    let trouble = Some(format!("{} needs Deno", files[0]));
                    runs.push(("deno".into(), SuiteRun { trouble, left_out: files, ..SuiteRun::default() }));
                }
                Harness::Script => runs.push(("script".into(), self.scripts(&files)?)),
                Harness::Framework(Framework::NodeTest) => runs.push(("node:test".into(), self.scripts(&files)?)),
                Harness::StandIn => {
                    let stood_in_because = Some("no test framework was found".into());
                    runs.push((
                        "stand-in".into(),
                        SuiteRun { stood_in_because, ..self.stand_in(Framework::Mocha, &files)? },
                    ));
                }
                Harness::Framework(framework) => runs.extend(self.in_framework(framework, files)?),
            }
        }
        Ok(runs)
    }

    /// The stand-in starts many times sooner, and is enough where it passes a file and is as strict as the framework.
    fn in_framework(&self, framework: Framework, mut files: Vec<String>) -> Result<Vec<(String, SuiteRun)>> {
        let name = format!("stand-in for {}", framework.name());
        let is_enough = self.fidelity == Fidelity::Quick && (framework == Framework::Mocha || self.preload.is_some());
        let mut quick = is_enough.then(|| self.stand_in(framework, &files)).transpose()?;
        let mut runs = Vec::new();
        if let Some(quick) = &mut quick {
            let passes = |file: &String| quick.passes_all_of(file);
            let passed: Vec<_> = files.extract_if(.., |file| passes(file)).collect();
            let results: Vec<_> = quick.results.extract_if(.., |it| passed.contains(&it.file)).collect();
            let run = SuiteRun { results, guards: quick.guards.clone(), ..SuiteRun::default() };
            runs.extend((!passed.is_empty()).then(|| (name.clone(), run)));
        }
        if files.is_empty() {
            return Ok(runs);
        }
        let real = run_tests(self.stage, framework, &files, self.preload, patience(self.control), self.control)?;
        let is_late = real.trouble.as_ref().is_some_and(|trouble| trouble.contains("in time"));
        runs.push(match (real.cannot_start || is_late) && real.results.is_empty() {
            true => {
                let run = quick.map_or_else(|| self.stand_in(framework, &files), Ok)?;
                (name, SuiteRun { stood_in_because: real.trouble, ..run })
            }
            false => (framework.name().into(), real),
        });
        Ok(runs)
    }

    fn scripts(&self, files: &[String]) -> Result<SuiteRun> {
        let run = |file: &[String]| match self.node.modules.missing_import(self.world, &file[0]) {
            Some(reason) => Ok(SuiteRun {
                results: vec![TestResult::new(&file[0], "", Status::Errored, reason)],
                ..SuiteRun::default()
            }),
            None => self.in_runner("script", file),
        };
        let runs = files.par_chunks(1).map(run).collect::<Result<Vec<_>>>()?;
        Ok(runs.into_iter().fold(SuiteRun::default(), SuiteRun::join).settle(self.stage))
    }

    fn stand_in(&self, framework: Framework, files: &[String]) -> Result<SuiteRun> {
        Ok(self.in_runner(framework.name(), files)?.settle(self.stage))
    }

    fn in_runner(&self, kind: &str, files: &[String]) -> Result<SuiteRun> {
        let (node, entry) = (self.node, self.node.entry());
        let args = [REPORTER.as_ref(), "--no-warnings".as_ref(), entry.as_os_str(), kind.as_ref()];
        let mut launch =
            self.stage.launch(&node.runtime.program, args.into_iter().chain(files.iter().map(AsRef::as_ref)));
        launch.readable.extend(node.readable());
        self.preload.into_iter().for_each(|preload| launch.set_env("NODE_OPTIONS", preload_option(preload)));
        let mut process = Process::spawn(&launch)?;
        let (mut run, mut sent) = (SuiteRun { guards: process.guards(), ..SuiteRun::default() }, FxHashSet::default());
        let most = if self.preload.is_some() && kind == "script" { RECORDING_PATIENCE } else { Duration::MAX };
        let deadline = std::time::Instant::now() + patience(self.control).min(most);
        loop {
            let left = deadline.saturating_duration_since(std::time::Instant::now());
            let answer = |question: &Value| node.modules.answer(self.world, question, false, &mut sent);
            let message: Value = match converse(&mut process, left, self.control, answer) {
                Ok(line) => serde_json::from_slice(&line).unwrap_or_default(),
                Err(Stop::Cancelled) => return Err(Error::Cancelled),
                Err(stop) => {
                    let reached = run.results.last().and_then(|last| files.iter().position(|file| *file == last.file));
                    let unfinished = files[reached.unwrap_or(0)..].join(", ");
                    return Ok(SuiteRun { trouble: Some(format!("{unfinished} {stop}")), ..run });
                }
            };
            let text = |name: &str| message["result"][name].as_str();
            let status = match text("status") {
                None => return Ok(SuiteRun { trouble: message["refused"].as_str().map(String::from), ..run }),
                Some("passed") => Status::Passed,
                Some("failed") => Status::Failed,
                Some("skipped") => Status::Skipped,
                Some(_) => Status::Errored,
            };
            let [name, said] = ["name", "message"].map(|field| text(field).unwrap_or_default());
            run.results.push(TestResult::new(text("file").unwrap_or(&files[0]), name, status, said));
        }
    }
}

impl Node {
    /// Runs the tests in a world whose `watched` files report their checkpoints.
    pub(super) fn record(
        &self,
        world: &World,
        files: &[String],
        watched: &[String],
        control: &Control,
    ) -> Result<Vec<Recorded>> {
        let mark =
            |file: &String| Some((file.clone(), js::mark_for_tests(file, &world.files.text(file)?)?.into_bytes()));
        let recorder = (RECORDER.to_owned(), include_bytes!("recorder.cjs").to_vec());
        let marked = world.with_files(&watched.iter().filter_map(mark).chain([recorder]).collect::<Vec<_>>())?;
        let stage = Stage::new(world.repo(), &marked.files.tree)?;
        let preload = stage.root().join(RECORDER);
        Tests {
            node: self,
            world: &marked,
            stage: &stage,
            preload: Some(&preload),
            fidelity: Fidelity::Quick,
            control,
        }
        .run(files)?;
        Ok(stage.read_text(RECORDED).lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }
}
