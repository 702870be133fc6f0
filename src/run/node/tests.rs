//! Runs test files: in their framework where that can start, and else through the runner's own loader.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::Node;
use crate::code::{World, js};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::run::runners::converse;
use crate::run::suites::{Framework, Stage, Status, SuiteRun, TestResult, framework_of, imports_other_runner, patience, preload_option, run_tests};
use crate::run::{Process, Recorded, Stop};

const REPORTER: &str = "--test-reporter=data:text/javascript,export default async function*(events){\
    await globalThis[Symbol.for('quietclash.report')](events)}";
const RECORDER: &str = "quietclash-recorder.cjs";
const RECORDED: &str = "quietclash-recorded.jsonl";
static DECLARES_TESTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[ \t]*(describe|it|test|suite)[.a-zA-Z]* ?[(`]").expect("the pattern is valid"));

/// What runs a test file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Harness {
    Script,
    Framework(Framework),
    /// It uses `describe` and `it`, and nothing says which framework gives them.
    StandIn,
}

fn harness_of(world: &World, file: &str) -> Harness {
    let text = world.files.text(file).unwrap_or_default();
    match framework_of(&world.files.tree, file) {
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
    pub control: &'t Control,
}

impl Tests<'_> {
    pub fn run(&self, files: &[String]) -> Result<Vec<(String, SuiteRun)>> {
        let mut groups: BTreeMap<Harness, Vec<String>> = BTreeMap::new();
        files.iter().for_each(|file| groups.entry(harness_of(self.world, file)).or_default().push(file.clone()));
        let mut runs = Vec::new();
        for (harness, files) in groups {
            match harness {
                Harness::Script => runs.push(("script".into(), self.scripts(&files)?)),
                Harness::Framework(Framework::NodeTest) => runs.push(("node:test".into(), self.scripts(&files)?)),
                Harness::StandIn => runs.push(("stand-in".into(), self.stand_in(Framework::Mocha, &files, "no test framework was found")?)),
                Harness::Framework(framework) => {
                    let run = run_tests(self.stage, framework, &files, self.preload, patience(self.control), self.control)?;
                    runs.push(match run.trouble.as_ref().filter(|_| run.cannot_start && run.results.is_empty()) {
                        Some(cause) => (format!("stand-in for {}", framework.name()), self.stand_in(framework, &files, cause)?),
                        None => (framework.name().into(), run),
                    });
                }
            }
        }
        Ok(runs)
    }

    fn scripts(&self, files: &[String]) -> Result<SuiteRun> {
        let runs = files.par_chunks(1).map(|file| self.in_runner("script", file)).collect::<Result<Vec<_>>>()?;
        Ok(runs.into_iter().fold(SuiteRun::default(), SuiteRun::join).settle(self.stage))
    }

    fn stand_in(&self, framework: Framework, files: &[String], cause: &str) -> Result<SuiteRun> {
        Ok(SuiteRun { stood_in_because: Some(cause.into()), ..self.in_runner(framework.name(), files)?.settle(self.stage) })
    }

    fn in_runner(&self, kind: &str, files: &[String]) -> Result<SuiteRun> {
        let (node, entry) = (self.node, self.node.entry());
        let args = [REPORTER.as_ref(), "--no-warnings".as_ref(), entry.as_os_str(), kind.as_ref()];
        let mut launch = self.stage.launch(&node.runtime.program, args.into_iter().chain(files.iter().map(AsRef::as_ref)));
        launch.readable.extend(node.readable());
        self.preload.into_iter().for_each(|preload| launch.set_env("NODE_OPTIONS", preload_option(preload)));
        let mut process = Process::spawn(&launch)?;
        let (mut run, mut sent) = (SuiteRun { guards: process.guards(), ..SuiteRun::default() }, FxHashSet::default());
        let deadline = std::time::Instant::now() + patience(self.control);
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
        Tests { node: self, world: &marked, stage: &stage, preload: Some(&preload), control }.run(files)?;
        Ok(stage.read_text(RECORDED).lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }
}
