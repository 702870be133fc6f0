//! Runs test files: node:test and plain scripts through the runner's own loader, and the rest in their frameworks.

use std::collections::BTreeMap;
use std::ffi::OsString;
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
use crate::run::suites::{Framework, Stage, Status, SuiteRun, TestResult, framework_of, patience, run_tests};
use crate::run::{Process, Recorded, Stop};

const REPORTER: &str = "--test-reporter=data:text/javascript,export default async function*(events){\
    await globalThis[Symbol.for('quietclash.report')](events)}";
const RECORDER: &str = "quietclash-recorder.cjs";
const RECORDED: &str = "quietclash-recorded.jsonl";
static DECLARES_TESTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[ \t]*(describe|it|test|suite)[.a-zA-Z]* ?[(`]").expect("the pattern is valid"));

impl Node {
    pub(super) fn run_by_framework(
        &self,
        world: &World,
        stage: &Stage,
        files: &[String],
        preload: Option<&Path>,
        control: &Control,
    ) -> Result<Vec<(String, SuiteRun)>> {
        let mut groups: BTreeMap<&str, (Option<Framework>, Vec<String>)> = BTreeMap::new();
        for file in files {
            let text = world.files.text(file).unwrap_or_default();
            let declares_tests = DECLARES_TESTS.is_match(&text);
            let framework = framework_of(&world.files.tree, file)
                .filter(|_| declares_tests || text.contains("node:test") || !text.contains("assert"));
            groups
                .entry(framework.map_or("script", Framework::name))
                .or_insert((framework, Vec::new()))
                .1
                .push(file.clone());
        }
        let run = |(name, (framework, files)): (&str, (Option<Framework>, Vec<String>))| {
            let run = match framework.filter(|framework| *framework != Framework::NodeTest) {
                Some(framework) => run_tests(stage, framework, &files, preload, patience(control), control)?,
                None => {
                    let runs = files.par_iter().map(|file| self.run_file(world, stage, file, preload, control));
                    runs.collect::<Result<Vec<_>>>()?
                        .into_iter()
                        .fold(SuiteRun::default(), SuiteRun::join)
                        .settle(stage)
                }
            };
            Ok((name.to_owned(), run))
        };
        groups.into_iter().map(run).collect()
    }

    fn run_file(
        &self,
        world: &World,
        stage: &Stage,
        file: &str,
        preload: Option<&Path>,
        control: &Control,
    ) -> Result<SuiteRun> {
        let mut args: Vec<OsString> = vec![REPORTER.into(), "--no-warnings".into()];
        args.extend(preload.into_iter().flat_map(|preload| ["--require".into(), preload.into()]));
        let mut launch =
            stage.launch(&self.runtime.program, args.into_iter().chain([self.entry().into(), file.into()]));
        launch.readable.extend(self.readable());
        let mut process = Process::spawn(&launch)?;
        let (mut run, mut sent) = (SuiteRun { guards: process.guards(), ..SuiteRun::default() }, FxHashSet::default());
        let deadline = std::time::Instant::now() + patience(control);
        loop {
            let left = deadline.saturating_duration_since(std::time::Instant::now());
            let message = converse(&mut process, left, control, |question| {
                self.modules.answer(world, question, false, &mut sent)
            });
            let message: Value = match message {
                Ok(line) => serde_json::from_slice(&line).unwrap_or_default(),
                Err(Stop::Cancelled) => return Err(Error::Cancelled),
                Err(stop) => return Ok(SuiteRun { trouble: Some(format!("{file} {stop}")), ..run }),
            };
            let result = &message["result"];
            let text = |name: &str| result[name].as_str().unwrap_or_default().to_owned();
            let status = match &*text("status") {
                "" => return Ok(SuiteRun { trouble: message["refused"].as_str().map(String::from), ..run }),
                "passed" => Status::Passed,
                "failed" => Status::Failed,
                "skipped" => Status::Skipped,
                _ => Status::Errored,
            };
            run.results.push(TestResult::new(file, text("name"), status, text("message")));
        }
    }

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
        self.run_by_framework(&marked, &stage, files, Some(&stage.root().join(RECORDER)), control)?;
        Ok(stage.read_text(RECORDED).lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }
}
