//! Runs JavaScript and TypeScript on the project's own Node.

mod modules;
mod print;
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::suites::{Stage, SuiteRun};
use super::{Driver, Fidelity, Launch, Profile, Recorded, Runtime, Terms, Unit};
use crate::code::World;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::inputs::Case;
use crate::report::TestFile;
use crate::scratch::Scratch;
use modules::Modules;

const HEAP_MEGABYTES: u32 = 512;

macro_rules! parts {
    ($($name:literal)*) => { [$(($name, include_str!($name))),*] };
}
const PARTS: [(&str, &str); 19] = parts!(
    "main.cjs" "cases.cjs" "channel.cjs" "clock.cjs" "decorators.cjs" "expect.cjs" "files.cjs" "loader.cjs" "mocks.cjs"
    "observe.cjs" "outside.cjs" "probe.cjs" "realm.cjs" "sandbox.cjs" "script.cjs" "settle.cjs" "standin.cjs" "trace.cjs"
    "values.cjs"
);

pub struct Node {
    runtime: Runtime,
    scratch: Scratch,
    modules: Modules,
}

/// The runner's parts as one file, which starts sooner than many.
fn bundle() -> String {
    let parts: String =
        PARTS.iter().map(|(name, code)| format!("'./{name}': function (module, require) {{\n{code}}},\n")).collect();
    let load = "const load = (id) => { if (!parts[id]) return require(id); \
        if (!loaded[id]) parts[id](loaded[id] = {}, load); return loaded[id].exports; };";
    format!("const loaded = {{}}, parts = {{\n{parts}}};\n{load}\nload('./main.cjs');\n")
}

impl Node {
    pub fn new(project: &Path, terms: Arc<RwLock<Terms>>) -> Result<Self> {
        let node =
            Self { runtime: Runtime::node(Some(project))?, scratch: Scratch::new()?, modules: Modules::new(terms) };
        std::fs::write(node.entry(), bundle()).map_err(Error::io("could not write the Node runner"))?;
        Ok(node)
    }

    fn entry(&self) -> PathBuf {
        self.scratch.path().join("runner.cjs")
    }

    fn readable(&self) -> Vec<PathBuf> {
        self.runtime.readable.iter().cloned().chain([self.scratch.path().to_owned()]).collect()
    }
}

impl Driver for Node {
    fn launch(&self) -> Launch {
        // Probed code is replaced too soon for the optimising compiler to pay.
        let heap = format!("--max-old-space-size={HEAP_MEGABYTES}");
        let flags = [&heap, "--no-opt", "--v8-pool-size=1", "--no-warnings"];
        Launch {
            program: self.runtime.program.clone(),
            args: flags.into_iter().map(Into::into).chain([self.entry().into()]).collect(),
            env: vec![("TZ".into(), "UTC".into()), ("LANG".into(), "en_US.UTF-8".into())],
            cwd: self.scratch.path().to_owned(),
            readable: self.readable(),
            writable: Vec::new(),
            profile: Profile::Probe,
        }
    }

    fn can_stay_clean(&self) -> bool {
        true
    }

    fn answer(&self, world: &World, question: &Value, sent: &mut FxHashSet<u32>) -> Value {
        self.modules.answer(world, question, true, sent)
    }

    fn unit(&self, world: &World, file: &str) -> Option<Arc<Unit>> {
        self.modules.unit(world, file)
    }

    fn print(&self, case: &Case) -> String {
        print::case(case)
    }

    fn test(&self, world: &World, case: &Case, index: usize, expected: &Value, title: &str) -> Option<TestFile> {
        print::test(world, case, index, expected, title)
    }

    fn run_tests(
        &self,
        world: &World,
        stage: &Stage,
        files: &[String],
        fidelity: Fidelity,
        control: &Control,
    ) -> Result<Vec<(String, SuiteRun)>> {
        tests::Tests { node: self, world, stage, preload: None, fidelity, control }.run(files)
    }

    fn record_tests(
        &self,
        world: &World,
        files: &[String],
        watched: &[String],
        control: &Control,
    ) -> Result<Vec<Recorded>> {
        self.record(world, files, watched, control)
    }
}
