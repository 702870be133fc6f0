//! Runs Python on the project's own interpreter.

mod interpreter;
mod modules;
mod print;
mod tests;

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

pub use interpreter::Interpreter;
pub use print::seen;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::suites::{Stage, SuiteRun};
use super::{Driver, Fidelity, Launch, Profile, Recorded, Unit};
use crate::code::World;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::inputs::Case;
use crate::report::TestFile;
use crate::scratch::Scratch;
use modules::Modules;

const PACKAGE: &str = "quietclash_runner";

macro_rules! parts {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("quietclash_runner/", $name, ".py")))),*] };
}
const PARTS: [(&str, &str); 16] = parts!(
    "__init__" "cases" "channel" "clock" "files" "loader" "missing" "observe" "outside" "probe" "recorder" "settle"
    "state" "suites" "trace" "values"
);

pub struct Python {
    interpreter: Interpreter,
    scratch: Scratch,
    modules: Modules,
}

impl Python {
    pub fn new(checkouts: &[PathBuf]) -> Result<Self> {
        let (interpreter, scratch) = (Interpreter::find(checkouts)?, Scratch::new()?);
        let package = scratch.path().join(PACKAGE);
        let write = |(name, code): &(&str, &str)| fs::write(package.join(format!("{name}.py")), code);
        let written = fs::create_dir(&package).and_then(|()| PARTS.iter().try_for_each(write));
        written.map_err(Error::io("could not write the Python runner"))?;
        Ok(Self { interpreter, scratch, modules: Modules::default() })
    }

    /// Calls a function of the runner. `-S` keeps .pth files, and so editable installs, out.
    fn start(&self, mut launch: Launch, module: &str, function: &str) -> Launch {
        let home = Value::from(self.scratch.path().to_string_lossy());
        let code = format!("import sys; sys.path[0] = {home}; from {PACKAGE}.{module} import {function}; {function}()");
        launch.args.splice(..0, ["-S", "-B", "-X", "utf8", "-c", &code].map(OsString::from));
        launch.set_env("PYTHONHASHSEED", "0");
        launch.readable.extend(self.interpreter.readable().into_iter().chain([self.scratch.path().to_owned()]));
        launch
    }
}

impl Driver for Python {
    fn launch(&self) -> Launch {
        let packages = if self.interpreter.uses_system { "system" } else { "isolated" };
        let launch = Launch {
            program: self.interpreter.runtime.program.clone(),
            args: std::iter::once(packages.into()).chain(self.interpreter.sites.iter().map(Into::into)).collect(),
            env: vec![("TZ".into(), "UTC".into()), ("OPENBLAS_NUM_THREADS".into(), "1".into())],
            cwd: self.scratch.path().to_owned(),
            readable: Vec::new(),
            writable: Vec::new(),
            profile: Profile::Probe,
        };
        self.start(launch, "probe", "serve")
    }

    fn answer(&self, world: &World, question: &Value, sent: &mut FxHashSet<u32>) -> Value {
        self.modules.answer(world, question, sent).unwrap_or_default()
    }

    fn unit(&self, world: &World, file: &str) -> Option<Arc<Unit>> {
        self.modules.unit(world, file)
    }

    fn print(&self, case: &Case) -> String {
        print::case(case)
    }

    fn test(&self, world: &World, case: &Case, index: usize, expected: &Value, title: &str) -> Option<TestFile> {
        print::test(world, &self.modules.resolver(world), case, index, expected, title)
    }

    fn run_tests(
        &self,
        world: &World,
        stage: &Stage,
        files: &[String],
        _: Fidelity,
        control: &Control,
    ) -> Result<Vec<(String, SuiteRun)>> {
        Ok(self.run_suites(world, stage, files, &[], control)?.into_iter().map(|it| (it.framework, it.run)).collect())
    }

    fn record_tests(
        &self,
        world: &World,
        files: &[String],
        watched: &[String],
        control: &Control,
    ) -> Result<Vec<Recorded>> {
        let stage = Stage::new(world.repo(), &world.files.tree)?;
        Ok(self.run_suites(world, &stage, files, watched, control)?.into_iter().flat_map(|it| it.recorded).collect())
    }
}
