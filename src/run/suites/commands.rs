//! Builds, type checks and tests of any language, run as commands.

use std::collections::BTreeMap;
use std::time::Duration;

use super::detect::depends_on;
use super::packages::{cargo_workspace, crates_under_test, go_packages_under_test, nearest_with};
use super::toolchains::Toolchains;
use super::{Stage, Status, SuiteRun, TestResult, output, package_of, text_of};
use crate::code::{self, file_name, folders_above};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::git::Tree;
use crate::run::process::last_words;
use crate::run::{Stop, run_to_end};
use crate::settings::Settings;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// Puts both streams in one, in order: cargo names each test binary on one and lists its tests on the other.
const JOIN_STREAMS: [&str; 3] = ["-c", r#"exec "$@" 2>&1"#, "sh"];

#[derive(Copy, Clone, PartialEq, Eq, Debug)]
pub enum Purpose {
    /// Compiles or checks types, and runs none of the code.
    Build,
    /// Reports each test. It has no results when there is no test to run.
    Tests,
    /// From the settings, where its exit status is the verdict.
    Configured,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ProjectCommand {
    pub name: String,
    pub argv: Vec<String>,
    pub folder: String,
    pub timeout: Duration,
    pub purpose: Purpose,
    /// The changed files that count as run once this command's tests have run. A build vouches for none.
    pub vouches_for: Vec<String>,
}

impl ProjectCommand {
    pub(super) fn detected(
        name: &str,
        options: &str,
        folder: &str,
        purpose: Purpose,
        vouches_for: Vec<String>,
    ) -> Self {
        let argv = name.split(' ').chain(options.split(' ')).map(String::from).collect();
        let name = if folder.is_empty() { name.to_owned() } else { format!("{name} in {folder}") };
        Self { name, argv, folder: folder.to_owned(), timeout: DEFAULT_TIMEOUT, purpose, vouches_for }
    }
}

/// The commands that concern `changed_files`: the configured ones, then Go's and cargo's for the files that remain.
pub fn commands_for(base: &Tree, merged: &Tree, changed_files: &[String]) -> Result<Vec<ProjectCommand>> {
    let mut commands = Vec::new();
    for setting in Settings::of(base)?.commands {
        let covers = |file: &&String| match &setting.files[..] {
            [] => folders_above(file).any(|folder| folder == setting.folder),
            globs => globs.iter().any(|glob| fast_glob::glob_match(glob, file)),
        };
        commands.push(ProjectCommand {
            vouches_for: changed_files.iter().filter(covers).cloned().collect(),
            name: setting.name.unwrap_or_else(|| setting.run.join(" ")),
            timeout: setting.timeout.map_or(DEFAULT_TIMEOUT, Duration::from_secs),
            argv: setting.run,
            folder: setting.folder,
            purpose: Purpose::Configured,
        });
    }
    commands.retain(|command| !command.vouches_for.is_empty());

    let (mut modules, mut workspaces) = (BTreeMap::<&str, Vec<&str>>::new(), BTreeMap::<&str, Vec<&str>>::new());
    for file in changed_files.iter().filter(|file| !commands.iter().any(|command| command.vouches_for.contains(file))) {
        if (file.ends_with(".go") || matches!(file_name(file), "go.mod" | "go.sum"))
            && let Some(module) = nearest_with(merged, file, "go.mod")
        {
            modules.entry(module).or_default().push(file);
        } else if (file.ends_with(".rs") || matches!(file_name(file), "Cargo.toml" | "Cargo.lock"))
            && let Some(workspace) = cargo_workspace(merged, file)
        {
            workspaces.entry(workspace).or_default().push(file);
        }
    }
    for (folder, files) in modules {
        let tested = go_packages_under_test(merged, folder);
        let vouched = files.into_iter().filter(|file| !file.ends_with(".go") || tested.contains(code::folder(file)));
        let vouched = vouched.map(String::from).collect();
        commands.push(ProjectCommand::detected("go build", "-o /dev/null ./...", folder, Purpose::Build, vec![]));
        commands.push(ProjectCommand::detected(
            "go test",
            "-json -count=1 -vet=off ./...",
            folder,
            Purpose::Tests,
            vouched,
        ));
    }
    for (folder, files) in workspaces {
        let tested = crates_under_test(merged, folder);
        let is_tested =
            |file: &&str| nearest_with(merged, file, "Cargo.toml").is_some_and(|found| tested.contains(found));
        let vouched =
            files.into_iter().filter(|file| !file.ends_with(".rs") || is_tested(file)).map(String::from).collect();
        let options = |more| format!("--workspace --message-format=json {more}");
        commands.push(ProjectCommand::detected(
            "cargo check",
            &options("--all-targets"),
            folder,
            Purpose::Build,
            vec![],
        ));
        commands.push(ProjectCommand::detected(
            "cargo test",
            &options("--no-fail-fast"),
            folder,
            Purpose::Tests,
            vouched,
        ));
    }
    Ok(commands)
}

/// The type check of each package that has a tsconfig.json, in a project that depends on TypeScript.
pub fn type_check_commands(merged: &Tree) -> Vec<ProjectCommand> {
    let mut configs: Vec<String> =
        merged.files().into_iter().map(|(path, _)| path).filter(|path| file_name(path) == "tsconfig.json").collect();
    configs.sort_by_key(String::len);
    let mut commands: Vec<ProjectCommand> = Vec::new();
    for config in &configs {
        let folder = code::folder(config);
        let is_referenced = |command: &ProjectCommand| {
            command.argv[1] == "--build" && folders_above(config).any(|above| above == command.folder)
        };
        if package_of(merged, folder).is_null()
            || folder.split('/').any(|name| name == "node_modules" || name.contains("fixture"))
            || !folders_above(config).any(|above| depends_on(&package_of(merged, above), "typescript"))
            || commands.iter().any(is_referenced)
        {
            continue;
        }
        // `--noEmit` passes over referenced projects, and so over everything in a configuration that only lists them.
        let has_references = text_of(merged, config).is_some_and(|text| text.contains("\"references\""));
        let options = if has_references { "--build --pretty false" } else { "--noEmit --pretty false" };
        commands.push(ProjectCommand::detected("tsc", options, folder, Purpose::Build, vec![]));
    }
    commands
}

/// Gives a result for each test and each compiler error, or else one for the exit status.
pub fn run_command(stage: &Stage, command: &ProjectCommand, control: &Control) -> Result<SuiteRun> {
    let ProjectCommand { name, argv, folder, .. } = command;
    if stage.tree.entry(folder).is_none() {
        return Ok(SuiteRun::troubled(format!("{name} has no folder {folder} to run in")));
    }
    let mut launch = stage.launch("/bin/sh", JOIN_STREAMS);
    launch.cwd.push(folder);
    let toolchains = Toolchains::provide(stage, command, &mut launch)?;
    let Some(program) = &toolchains.program else {
        return Ok(SuiteRun::troubled(format!("{} is not installed", argv.first().unwrap_or(name))));
    };
    launch.args.push(program.into());
    launch.args.extend(argv[1..].iter().map(Into::into));
    let finished = run_to_end(&launch, command.timeout, control)?;

    let output = output::read(stage, command, &finished.stdout);
    let mut run = SuiteRun { results: output.results, guards: finished.guards, ..SuiteRun::default() };
    let said = || last_words(&output.text);
    match (finished.stop, output.missing) {
        (Some(Stop::Cancelled), _) => return Err(Error::Cancelled),
        (Some(stop), _) => run.note_trouble(format!("{name} {stop}{}", output.unfinished)),
        (None, Some(missing)) if !finished.success => {
            run.results.retain(|result| result.status != Status::Errored);
            run.note_trouble(format!("{name} {missing}"));
        }
        _ if !finished.success && !run.results.iter().any(TestResult::is_failure) => {
            let status = if command.purpose == Purpose::Configured { Status::Failed } else { Status::Errored };
            run.results.push(TestResult::new("", name, status, said()));
        }
        _ => {}
    }
    if finished.success && command.purpose != Purpose::Tests {
        run.results.push(TestResult::new("", name, Status::Passed, ""));
    }
    Ok(run.settle(stage))
}
