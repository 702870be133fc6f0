//! Running Vitest, Jest and Mocha as the project does, and reading their reports.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{
    Framework, ProjectCommand, Purpose, Stage, Status, SuiteRun, TestResult, package_of, pattern, run_command, text,
};
use crate::code::{folders_above, within};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::run::process::last_words;
use crate::run::{Launch, Runtime, Stop, run_to_end};

/// Jest's workers take longer to start than a few files take to run.
const JEST_FILES_IN_ONE_PROCESS: usize = 4;

/// Mocha's own JSON reporter writes to a file only since version 9. Hidden, so that no glob takes it for a test.
const MOCHA_REPORTER: &str = ".quietclash-reporter.cjs";

/// Runs `files` with the project's own configuration, package by package. `timeout` is for them all.
pub fn run_tests(
    stage: &Stage,
    framework: Framework,
    files: &[String],
    preload: Option<&Path>,
    timeout: Duration,
    control: &Control,
) -> Result<SuiteRun> {
    if framework == Framework::NodeTest {
        return Ok(SuiteRun::troubled("node:test files need quietclash's own loader"));
    }
    let mut packages: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for file in files {
        packages.entry(framework.folder_for(&stage.tree, file)).or_default().push(file.clone());
    }
    if framework == Framework::Mocha {
        stage.write(MOCHA_REPORTER, include_str!("../node/mocha.cjs"))?;
    }
    let node = Runtime::node(stage.repo.checkout())?;
    let runner = Runner {
        stage,
        framework,
        node,
        preload,
        deadline: Instant::now() + timeout.min(control.remaining()),
        control,
    };
    let mut run = SuiteRun::default();
    for (folder, files) in packages {
        runner.build_if_asked(folder)?;
        runner.run(folder, &files, &mut run)?;
    }
    let without_result = files.iter().filter(|file| !run.results.iter().any(|result| result.file == **file));
    run.left_out = without_result.filter(|_| run.trouble.is_none()).cloned().collect();
    if let Some(file) = run.left_out.first().filter(|_| run.results.is_empty()) {
        let trouble = format!("{} ran no test in {file}; its configuration may leave that file out", framework.name());
        run.note_trouble(trouble);
    }
    Ok(run.settle(stage))
}

/// In `NODE_OPTIONS`, it reaches the programs that a test starts too.
pub fn preload_option(preload: &Path) -> String {
    format!("--require {}", Value::from(preload.to_string_lossy()))
}

struct Runner<'a> {
    stage: &'a Stage,
    framework: Framework,
    node: Runtime,
    preload: Option<&'a Path>,
    deadline: Instant,
    control: &'a Control,
}

impl Runner<'_> {
    fn run(&self, folder: &str, files: &[String], run: &mut SuiteRun) -> Result<()> {
        let name = self.framework.name();
        let Some(script) = self.installed_script(folder) else {
            run.note_trouble(format!("{name} is not installed; install the project's dependencies in the checkout"));
            run.cannot_start = true;
            return Ok(());
        };
        let report_path = self.stage.report_path();
        let launch = self.launch(folder, script, files, &report_path);
        let finished = run_to_end(&launch, self.deadline.saturating_duration_since(Instant::now()), self.control)?;
        run.guards = finished.guards;
        let output = if finished.stderr.trim().is_empty() { &finished.stdout } else { &finished.stderr };
        let said = || {
            pattern!(r"(?m)^[A-Za-z]*Error\b.*")
                .find(output)
                .map_or_else(|| last_words(output), |it| it.as_str().into())
        };
        match (self.stage.read_json(&report_path), finished.stop) {
            (_, Some(Stop::Cancelled)) => return Err(Error::Cancelled),
            (Some(report), stop) => {
                let mut results =
                    if self.framework == Framework::Mocha { mocha_results(&report) } else { jest_results(&report) };
                if !finished.success
                    && stop.is_none()
                    && !results.is_empty()
                    && !results.iter().any(TestResult::is_failure)
                {
                    run.note_trouble(format!("{name} failed outside any test: {}", said()));
                }
                for result in &mut results {
                    result.file = self.stage.path_in_world(folder, &result.file);
                }
                // Vitest takes its arguments as substrings, and Mocha adds its configured files to them.
                results.retain(|result| files.contains(&result.file));
                run.results.extend(results);
            }
            (None, Some(stop)) => run.note_trouble(format!("{name} {stop}")),
            (None, None) if lacks_tool(&finished.stderr) => {
                run.note_trouble(format!("{name} cannot start: {}", said()));
                run.cannot_start = true;
            }
            // Mocha gives up on all files when one does not load.
            (None, None) if self.framework == Framework::Mocha && !finished.success => match files {
                [file] => run.results.push(TestResult::new(file, "", Status::Errored, said())),
                _ => files.chunks(files.len().div_ceil(2)).try_for_each(|half| self.run(folder, half, run))?,
            },
            (None, None) => run.note_trouble(format!("{name} exited without a report: {}", said())),
        }
        Ok(())
    }

    /// Builds a package whose own test script starts with that. If it fails, the tests will say what is missing.
    fn build_if_asked(&self, folder: &str) -> Result<()> {
        let scripts = &package_of(&self.stage.tree, folder)["scripts"];
        let builds =
            |name: &str| pattern!(r"\b(?:npm run|yarn|pnpm)(?: run)? build(?: |$)").is_match(text(&scripts[name]));
        if (builds("pretest") || builds("test")) && self.installed_script(folder).is_some() {
            let build = ProjectCommand::detected("npm", "run build", folder, Purpose::Build, Vec::new());
            let timeout = self.deadline.saturating_duration_since(Instant::now());
            run_command(self.stage, &ProjectCommand { timeout, ..build }, self.control)?;
        }
        Ok(())
    }

    fn installed_script(&self, folder: &str) -> Option<PathBuf> {
        let name = self.framework.name();
        folders_above(&within(folder, "package.json")).find_map(|above| {
            let package = self.stage.root().join(above).join("node_modules").join(name);
            let bin = &self.stage.read_json(&package.join("package.json"))?["bin"];
            package.join(bin.as_str().or(bin[name].as_str())?).canonicalize().ok()
        })
    }

    fn launch(&self, folder: &str, script: PathBuf, files: &[String], report: &Path) -> Launch {
        let report = report.display();
        let options = match self.framework {
            Framework::Mocha => {
                vec!["--reporter".into(), self.stage.root().join(MOCHA_REPORTER).display().to_string()]
            }
            Framework::Jest => {
                let in_band = if files.len() <= JEST_FILES_IN_ONE_PROCESS { " --runInBand" } else { "" };
                let fixed = "--json --ci --forceExit --bail=0 --coverage=false --watchman=false --runTestsByPath";
                vec![format!("{fixed}{in_band}"), format!("--outputFile={report}")]
            }
            _ => vec![
                "run --reporter=json --allowOnly --bail=0 --coverage.enabled=false".into(),
                format!("--outputFile={report}"),
            ],
        };
        let mut args: Vec<OsString> = vec![script.into()];
        args.extend(options[0].split(' ').chain([options[1].as_str()]).map(OsString::from));
        args.extend(files.iter().map(|file| self.stage.root().join(file).into()));
        let mut launch = self.stage.launch(&self.node.program, args);
        launch.cwd.push(folder);
        launch.set_env("QUIETCLASH_REPORT", report.to_string());
        launch.prefer_programs_in(&launch.cwd.join("node_modules/.bin"));
        launch.readable.extend(self.node.readable.iter().cloned().chain(self.preload.map(Path::to_owned)));
        let mut node_options = self.follow_script(folder, &mut launch);
        node_options.extend(self.preload.map(preload_option));
        launch.set_env("NODE_OPTIONS", node_options.join(" "));
        launch
    }

    /// Takes the variables and the setup options from the package's test script, and returns those meant for Node.
    fn follow_script(&self, folder: &str, launch: &mut Launch) -> Vec<String> {
        let words = self.framework.command_in(&package_of(&self.stage.tree, folder)).unwrap_or_default();
        let (before, after) = words.split_at(self.framework.position_in(&words).unwrap_or(0));
        let mut node_options = Vec::new();
        for word in before.iter().filter(|word| !word.contains('$')) {
            match word.split_once('=') {
                _ if word.starts_with("--experimental-") => node_options.push(word.clone()),
                Some(("NODE_OPTIONS", value)) => node_options.push(value.to_owned()),
                Some((name, value)) if !name.starts_with('-') => launch.set_env(name, value),
                _ => {}
            }
        }
        let (switches, with_value): (&[&str], &[&str]) = match self.framework {
            Framework::Mocha => (
                &[],
                &[
                    "--config",
                    "--require",
                    "-r",
                    "--compilers",
                    "--ui",
                    "-u",
                    "--loader",
                    "--import",
                    "--file",
                    "--timeout",
                    "-t",
                ],
            ),
            Framework::Jest => (&[], &["--config", "-c", "--env", "--rootDir", "--preset", "--testTimeout"]),
            _ => (
                &["--globals", "--dom"],
                &["--config", "-c", "--environment", "--root", "-r", "--mode", "--testTimeout"],
            ),
        };
        for (index, word) in after.iter().enumerate() {
            if with_value.contains(&word.as_str()) {
                launch.args.extend(after[index..].iter().take(2).map(OsString::from));
            } else if switches.contains(&word.as_str())
                || word.split_once('=').is_some_and(|(name, _)| with_value.contains(&name))
            {
                launch.args.push(word.into());
            }
        }
        node_options
    }
}

/// Whether a framework gave up because what is installed is not what the project's settings ask for.
fn lacks_tool(stderr: &str) -> bool {
    let signs = pattern!(concat!(
        r#"Cannot find (?:module|package) ['"][@a-z]|Couldn't find preset|Unknown plugin|is DEPRECATED and no longer"#,
        r"|Validation Error[^●]*(?:not|cannot be) found|Requires Babel"
    ));
    signs.is_match(stderr)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn failure_status(message: &str) -> Status {
    let assertion = pattern!(concat!(
        r"^(?:Assertion(?:Failed)?Error|JestAssertionError|AssertError|assert[.(]",
        r"|(?:Error: )?(?:expect[.(]|expected |Snapshot |promise (?:resolved|rejected) ))"
    ));
    if assertion.is_match(&anstream::adapter::strip_str(message).to_string()) {
        Status::Failed
    } else {
        Status::Errored
    }
}

/// Vitest writes Jest's format.
fn jest_results(report: &Value) -> Vec<TestResult> {
    let mut results = Vec::new();
    for file in items(&report["testResults"]) {
        let first = results.len();
        for test in items(&file["assertionResults"]) {
            let titles =
                items(&test["ancestorTitles"]).chain([&test["title"]]).map(text).filter(|title| !title.is_empty());
            let message = text(&test["failureMessages"][0]);
            let status = match text(&test["status"]) {
                "passed" => Status::Passed,
                "failed" => failure_status(message),
                _ => Status::Skipped,
            };
            let message = if status == Status::Passed { "" } else { message };
            results.push(TestResult::new(text(&file["name"]), titles.collect::<Vec<_>>().join(" > "), status, message));
        }
        if file["status"] == "failed" && !results[first..].iter().any(TestResult::is_failure) {
            let message = text(&file["message"]).trim().trim_start_matches("● Test suite failed to run");
            results.push(TestResult::new(text(&file["name"]), "", Status::Errored, message));
        }
    }
    results
}

fn mocha_results(report: &Value) -> Vec<TestResult> {
    let result = |test: &Value| {
        let (stack, message) = (text(&test["stack"]), text(&test["message"]));
        let message = if stack.contains(message) { stack } else { message };
        let status = match text(&test["event"]) {
            "pass" => Status::Passed,
            "fail" => failure_status(message),
            _ => Status::Skipped,
        };
        TestResult::new(text(&test["file"]), text(&test["title"]), status, message)
    };
    items(report).map(result).collect()
}
