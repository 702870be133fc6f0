//! Runs test files in an exported world, once for each project that they belong to.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Python;
use crate::code::World;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::run::process::last_words;
use crate::run::suites::{Stage, Status, SuiteRun, TestResult, patience};
use crate::run::{Recorded, Stop, run_to_end};

const REPORT: &str = "../python-report.jsonl";

#[derive(Default)]
pub struct Ran {
    pub framework: String,
    pub run: SuiteRun,
    pub recorded: Vec<Recorded>,
}

impl Python {
    pub(super) fn run_suites(
        &self,
        world: &World,
        stage: &Stage,
        files: &[String],
        watched: &[String],
        control: &Control,
    ) -> Result<Vec<Ran>> {
        let (resolver, mut projects) = (self.modules.resolver(world), BTreeMap::<_, Vec<_>>::new());
        files.iter().for_each(|file| projects.entry(resolver.project_of(file)).or_default().push(file));
        let run = |files: Vec<&String>| {
            let roots =
                files.iter().flat_map(|file| [resolver.roots(file).to_vec(), vec![resolver.name_of(file).1]]).flatten();
            let test = |file: &&String| {
                let declares_tests = world.symbols(file).iter().any(|it| it.is_class() || it.name.starts_with("test"));
                json!({ "file": file, "module": resolver.name_of(file).0, "isScript": !declares_tests })
            };
            let plan = json!({
                "tests": files.iter().map(test).collect::<Vec<_>>(), "watched": watched, "report": stage.root().join(REPORT),
                "roots": roots.map(|root| stage.root().join(root)).collect::<Vec<_>>(),
                "sites": self.interpreter.sites, "system": self.interpreter.uses_system,
            });
            self.run_plan(stage, &plan, &files, control)
        };
        projects.into_values().map(run).collect()
    }

    fn run_plan(&self, stage: &Stage, plan: &Value, files: &[&String], control: &Control) -> Result<Ran> {
        let launch = self.start(stage.launch(&self.interpreter.runtime.program, [plan.to_string()]), "suites", "main");
        let finished = run_to_end(&launch, patience(control), control)?;
        let (mut ran, mut is_complete) = (Ran { framework: "Python".into(), ..Ran::default() }, false);
        for entry in stage.read_text(REPORT).lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            let text = |name: &str| entry[name].as_str().map(String::from);
            ran.framework = text("framework").unwrap_or(ran.framework);
            ran.run.trouble = ran.run.trouble.or(text("trouble"));
            ran.recorded.extend(serde_json::from_value::<Recorded>(entry["recorded"].clone()));
            is_complete |= entry["finished"] == true;
            let status = match entry["status"].as_str() {
                None => continue,
                Some("passed") => Status::Passed,
                Some("failed") => Status::Failed,
                Some("skipped") => Status::Skipped,
                Some(_) => Status::Errored,
            };
            let [file, name, message] = ["file", "name", "message"].map(|part| text(part).unwrap_or_default());
            ran.run.results.push(TestResult::new(file, name, status, message));
        }
        let said = last_words(if finished.stderr.trim().is_empty() { &finished.stdout } else { &finished.stderr });
        match finished.stop {
            Some(Stop::Cancelled) => return Err(Error::Cancelled),
            Some(stop) => ran.run.trouble = Some(format!("{} {stop}", ran.framework)),
            None if is_complete => {}
            // A `conftest.py` that does not load stops every file, which is a failure like any other.
            None if finished.stderr.contains("while loading conftest") => {
                ran.run.results.extend(files.iter().map(|file| TestResult::new(*file, "", Status::Errored, &said)));
            }
            None => ran.run.trouble = Some(format!("{} stopped early: {said}", ran.framework)),
        }
        Ok(Ran { run: SuiteRun { guards: finished.guards, ..ran.run }.settle(stage), ..ran })
    }
}
