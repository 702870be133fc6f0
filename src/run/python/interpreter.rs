//! Finding the Python that a project runs on, and its installed packages.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::run::{Runtime, find_program};

const HINT: &str = "Install Python 3.10 or later, and put `python3` on PATH or a virtual environment in `.venv`.";
const ENVIRONMENTS: [&str; 4] = [".venv", "venv", "env", ".env"];

pub struct Interpreter {
    pub runtime: Runtime,
    /// Folders of installed packages. The runner takes those that are for its version.
    pub sites: Vec<PathBuf>,
    /// The interpreter's own packages count too.
    pub uses_system: bool,
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut found: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    found.sort();
    found
}

/// The `site-packages` of an installation's prefix.
fn sites_in(prefix: &Path) -> Vec<PathBuf> {
    let versions = entries(&prefix.join("lib")).into_iter();
    versions
        .flat_map(|it| ["site-packages", "dist-packages"].map(|name| it.join(name)))
        .filter(|it| it.is_dir())
        .collect()
}

/// A virtual environment in a checkout, in a folder at its top, or else the active one.
fn environment(checkouts: &[PathBuf]) -> Option<PathBuf> {
    let below = checkouts.iter().flat_map(|checkout| entries(checkout));
    let inside = checkouts.iter().cloned().chain(below).flat_map(|folder| ENVIRONMENTS.map(|name| folder.join(name)));
    inside.chain(std::env::var_os("VIRTUAL_ENV").map(PathBuf::from)).find(|it| it.join("pyvenv.cfg").is_file())
}

impl Interpreter {
    pub fn find(checkouts: &[PathBuf]) -> Result<Self> {
        let Some(environment) = environment(checkouts) else {
            let on_path = find_program("python3").ok_or_else(|| Error::refused("Python is not on PATH", HINT))?;
            let sites = std::env::home_dir().map(|home| sites_in(&home.join(".local"))).unwrap_or_default();
            return Ok(Self {
                runtime: Runtime::at(real_program(&on_path, checkouts.first())?)?,
                sites,
                uses_system: true,
            });
        };
        let program = environment.join("bin/python").canonicalize().map_err(|error| {
            let cause = format!("the virtual environment {} has no Python: {error}", environment.display());
            Error::refused(cause, "Make the environment again, or remove it.")
        })?;
        let settings = fs::read_to_string(environment.join("pyvenv.cfg")).unwrap_or_default();
        let setting = |name| {
            settings.lines().find_map(|line| Some(line.strip_prefix(name)?.trim_start_matches([' ', '=']).trim()))
        };
        // A copied interpreter cannot find its standard library without the environment's own settings.
        let original =
            setting("home").filter(|_| program.starts_with(&environment)).map(|home| Path::new(home).join("python3"));
        let program = original.and_then(|it| it.canonicalize().ok()).unwrap_or(program);
        let uses_system = setting("include-system-site-packages") == Some("true");
        Ok(Self { runtime: Runtime::at(program)?, sites: sites_in(&environment), uses_system })
    }

    pub fn readable(&self) -> Vec<PathBuf> {
        self.runtime.readable.iter().chain(&self.sites).cloned().collect()
    }

    /// Changes with the interpreter, and whenever a package is installed or removed. It starts no program.
    pub fn fingerprint(checkouts: &[PathBuf]) -> String {
        let environment = environment(checkouts);
        let on_path = || find_program("python3").map(|it| behind_pyenv(&it, checkouts.first()).unwrap_or(it));
        let program = environment.as_ref().map(|it| it.join("bin/python")).or_else(on_path);
        let program = program.and_then(|it| it.canonicalize().ok());
        let own = program.iter().filter_map(|it| it.ancestors().nth(2)).flat_map(|it| [it.into(), it.join("local")]);
        let prefixes = own.chain(environment).chain(std::env::home_dir().map(|home| home.join(".local")));
        let watched = prefixes.flat_map(|prefix| sites_in(&prefix)).chain(program.clone());
        format!("{program:?} {:?}", Vec::from_iter(watched.map(|it| it.metadata().and_then(|it| it.modified()).ok())))
    }
}

/// The version that pyenv's shim would choose, which takes it longer than a small check.
fn behind_pyenv(shim: &Path, project: Option<&PathBuf>) -> Option<PathBuf> {
    let root = shim.parent().filter(|folder| folder.ends_with("shims"))?.parent()?;
    let local = project.into_iter().flat_map(|it| it.ancestors()).map(|folder| folder.join(".python-version"));
    let written = || local.chain([root.join("version")]).find_map(|file| fs::read_to_string(file).ok());
    let chosen = std::env::var("PYENV_VERSION").ok().or_else(written)?;
    Some(root.join("versions").join(chosen.split_whitespace().next()?).join("bin/python3")).filter(|it| it.exists())
}

/// Version managers, and macOS, put a small program in Python's place that must be asked.
fn real_program(on_path: &Path, project: Option<&PathBuf>) -> Result<PathBuf> {
    let is_real = |program: &PathBuf| {
        let name = program.file_name().unwrap_or_default();
        program.ancestors().nth(2).is_some_and(|prefix| prefix.join("lib").join(name).join("os.py").is_file())
    };
    if let Some(program) = behind_pyenv(on_path, project).unwrap_or(on_path.into()).canonicalize().ok().filter(is_real)
    {
        return Ok(program);
    }
    let mut command = Command::new(on_path);
    command.args(["-I", "-S", "-c", "import sys; print(sys.executable)"]).stdin(Stdio::null());
    let answer = command.current_dir(project.map_or(Path::new("."), PathBuf::as_path)).output().ok();
    let program = answer.and_then(|it| fs::canonicalize(String::from_utf8_lossy(&it.stdout).trim()).ok());
    program.ok_or_else(|| Error::refused(format!("{} does not start Python", on_path.display()), HINT))
}
