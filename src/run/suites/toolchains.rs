//! What a command needs of Node, Go and Rust: their programs and downloads to read, and build caches in scratch.

use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use super::packages::nearest_with;
use super::{ProjectCommand, Stage};
use crate::code::{folders_above, within};
use crate::error::{Error, Result};
use crate::run::{Launch, Runtime, find_program};

/// Keep it until the command has ended.
pub struct Toolchains {
    /// The command's own program, if it is installed.
    pub program: Option<PathBuf>,
    _cargo_turn: Option<File>,
}

impl Toolchains {
    /// Provides each toolchain that the command names or its folder has a manifest for, as `make` may call any.
    pub fn provide(stage: &Stage, command: &ProjectCommand, launch: &mut Launch) -> Result<Self> {
        let (name, inside) = (command.argv.first().map_or("", String::as_str), within(&command.folder, "file"));
        let is_known = ["go", "cargo", "tsc"].contains(&name);
        let needs =
            |tool, manifest| name == tool || (!is_known && nearest_with(&stage.tree, &inside, manifest).is_some());
        let mut program = None;
        if (needs("tsc", "package.json") || name == "node")
            && let Ok(node) = Runtime::node(stage.repo.checkout())
        {
            program = (name == "node").then(|| node.program.clone());
            allow(node, launch);
        }
        let caches = stage.repo.scratch_path().join("build");
        let mut prepare = || -> io::Result<_> {
            fs::create_dir_all(&caches)?;
            launch.writable.push(caches.clone());
            if needs("go", "go.mod")
                && let Some(go) = provide_go(&caches, launch)
                && name == "go"
            {
                program = Some(go);
            }
            needs("cargo", "Cargo.toml").then(|| provide_rust(stage, &caches, launch)).transpose()
        };
        let cargo_turn = prepare().map_err(Error::io("could not prepare the build caches"))?;

        let in_project = if name.contains('/') {
            Some(launch.cwd.join(name)).filter(|path| path.is_file())
        } else {
            folders_above(&inside)
                .map(|folder| stage.root().join(folder).join("node_modules/.bin").join(name))
                .find(|path| path.is_file())
        };
        let program = program.or(in_project).or_else(|| {
            let on_path = find_program(name).filter(|_| !name.contains('/'))?;
            allow(Runtime::at(on_path.canonicalize().ok()?).ok()?, launch);
            Some(on_path)
        });
        Ok(Self { program, _cargo_turn: cargo_turn })
    }
}

fn allow(runtime: Runtime, launch: &mut Launch) {
    launch.prefer_programs_in(runtime.program.parent().unwrap_or(&runtime.program));
    launch.readable.extend(runtime.readable);
}

/// Go keys its build cache by content, so all worlds share one. Returns the real `go`.
fn provide_go(caches: &Path, launch: &mut Launch) -> Option<PathBuf> {
    let mut ask = Command::new(find_program("go")?);
    ask.args(["env", "GOROOT", "GOMODCACHE"]).env("GOTOOLCHAIN", "local").current_dir("/").stdin(Stdio::null());
    let answer = String::from_utf8(ask.output().ok()?.stdout).ok()?;
    let (root, modules) = answer.trim_end_matches('\n').split_once('\n')?;
    let go = Path::new(root).join("bin/go");
    allow(Runtime::at(go.canonicalize().ok()?).ok()?, launch);
    launch.readable.extend([root.into(), modules.into()]);
    for (name, value) in [("GOROOT", root), ("GOMODCACHE", modules), ("GOPROXY", "off"), ("GOFLAGS", "-buildvcs=false")]
    {
        launch.set_env(name, value);
    }
    launch.set_env("GOCACHE", caches.join("go"));
    Some(go)
}

/// All worlds share one target folder, so that dependencies are built once. Returns the lock on it.
fn provide_rust(stage: &Stage, caches: &Path, launch: &mut Launch) -> io::Result<File> {
    let home = |variable, usual| {
        env::var_os(variable).map(PathBuf::from).unwrap_or_else(|| env::home_dir().unwrap_or_default().join(usual))
    };
    let (users_cargo, rustup) = (home("CARGO_HOME", ".cargo"), home("RUSTUP_HOME", ".rustup"));
    let mut turn =
        File::options().read(true).write(true).create(true).truncate(false).open(caches.with_extension("lock"))?;
    turn.lock()?;

    // The user's own cargo home holds credentials, so cargo gets one with only the downloads.
    let cargo_home = caches.with_file_name("cargo-home");
    if fs::create_dir(&cargo_home).is_ok() {
        for name in ["registry", "git"] {
            std::os::unix::fs::symlink(users_cargo.join(name), cargo_home.join(name))?;
        }
        fs::write(cargo_home.join("config.toml"), cargo_sources(&users_cargo))?;
    }
    launch.readable.extend(["bin", "registry", "git"].map(|name| users_cargo.join(name)));
    launch.readable.push(rustup.clone());
    if let Some(cargo) = find_program("cargo") {
        launch.prefer_programs_in(cargo.parent().unwrap_or(&cargo));
    }
    launch.writable.push(cargo_home.clone());
    launch.set_env("CARGO_HOME", cargo_home);
    launch.set_env("CARGO_TARGET_DIR", caches.join("cargo"));
    launch.set_env("RUSTUP_HOME", rustup);
    launch.env.extend(env::var_os("RUSTUP_TOOLCHAIN").map(|toolchain| ("RUSTUP_TOOLCHAIN".into(), toolchain)));
    for (name, value) in [
        ("CARGO_NET_OFFLINE", "true"),
        ("RUSTUP_AUTO_INSTALL", "0"),
        ("CARGO_INCREMENTAL", "0"),
        ("CARGO_PROFILE_DEV_DEBUG", "0"),
    ] {
        launch.set_env(name, value);
    }

    // Cargo goes by modification times, and would take another world's build for this one's.
    let (mut last_built, this) = (Vec::new(), stage.root().as_os_str().as_encoded_bytes());
    turn.read_to_end(&mut last_built)?;
    if last_built != this {
        touch_all(stage.root(), SystemTime::now())?;
        turn.set_len(0)?;
        turn.rewind()?;
        turn.write_all(this)?;
    }
    Ok(turn)
}

/// The part of the user's configuration that says where downloads came from, which cargo needs to find them.
fn cargo_sources(cargo_home: &Path) -> String {
    let text = ["config.toml", "config"].iter().find_map(|name| fs::read_to_string(cargo_home.join(name)).ok());
    let mut config: toml::Table = text.and_then(|text| text.parse().ok()).unwrap_or_default();
    config.retain(|key, _| matches!(key, "source" | "registries"));
    let registries = config.get_mut("registries").and_then(toml::Value::as_table_mut).into_iter().flatten();
    registries
        .filter_map(|(_, registry)| registry.as_table_mut())
        .for_each(|registry| registry.retain(|key, _| key == "index"));
    config.to_string()
}

fn touch_all(folder: &Path, now: SystemTime) -> io::Result<()> {
    if folder.is_symlink() {
        return Ok(());
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.file_type()? {
            kind if kind.is_dir() => touch_all(&entry.path(), now)?,
            kind if kind.is_file() => File::open(entry.path())?.set_modified(now)?,
            _ => {}
        }
    }
    Ok(())
}
