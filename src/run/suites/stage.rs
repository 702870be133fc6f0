//! A world on disk, where tests may do as they like.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::{dependencies, pattern};
use crate::error::{Error, Result};
use crate::git::{Repo, Tree, check_path};
use crate::run::{Launch, Profile};
use crate::scratch::Scratch;

const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
const MAX_MESSAGE: usize = 2000;
const MAX_REPORT: u64 = 256 << 20;

/// An exported tree with the checkout's installed dependencies linked in, removed on drop.
pub struct Stage {
    scratch: Scratch,
    root: PathBuf,
    dependencies: Vec<PathBuf>,
    pub(super) repo: Repo,
    pub(super) tree: Tree,
}

impl Stage {
    pub fn new(repo: &Repo, tree: &Tree) -> Result<Self> {
        let scratch = Scratch::new()?;
        let root = scratch.path().join("world");
        tree.export(&root)?;
        let prepare = || {
            ["home", "tmp"].iter().try_for_each(|name| fs::create_dir(scratch.path().join(name)))?;
            dependencies::link(tree, &root, &repo.checkouts())
        };
        let dependencies = prepare().map_err(Error::io("could not link the installed dependencies"))?;
        Ok(Self { scratch, root, dependencies, repo: repo.clone(), tree: tree.clone() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Adds or replaces a file. No link is followed, since some lead to the user's dependencies.
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let file = self.root.join(check_path(path)?);
        if file.ancestors().skip(1).take_while(|folder| *folder != self.scratch.path()).any(Path::is_symlink) {
            return Err(Error::refused(
                format!("cannot write {path:?} through a symbolic link"),
                "Use the file's real path.",
            ));
        }
        let write = || {
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            let _ = fs::remove_file(&file);
            fs::File::create_new(&file)?.write_all(bytes.as_ref())
        };
        write().map_err(Error::io(format!("could not write {path}")))
    }

    /// Runs `program` at the root. The caller adds what the program itself must read, such as `Runtime::readable`.
    pub fn launch(&self, program: impl AsRef<Path>, args: impl IntoIterator<Item = impl Into<OsString>>) -> Launch {
        let program = program.as_ref();
        let own = |name| self.scratch.path().join(name).into_os_string();
        let fixed = [("PATH", SYSTEM_PATH.join(":").into()), ("HOME", own("home")), ("TMPDIR", own("tmp"))];
        let plain = [("TZ", "UTC"), ("CI", "true"), ("NO_COLOR", "1"), ("LANG", "C.UTF-8")];
        let env = fixed.into_iter().chain(plain.map(|(name, value)| (name, value.into())));
        let mut launch = Launch {
            program: program.to_owned(),
            args: args.into_iter().map(Into::into).collect(),
            env: env.map(|(name, value)| (name.into(), value)).collect(),
            cwd: self.root.clone(),
            readable: self.dependencies.clone(),
            writable: vec![self.scratch.path().to_owned()],
            profile: Profile::Suite,
        };
        launch.prefer_programs_in(program.parent().unwrap_or(program));
        launch.prefer_programs_in(&self.root.join("node_modules/.bin"));
        launch
    }

    /// A path beside the world that nothing has used, for a tool to write its report to.
    pub(super) fn report_path(&self) -> PathBuf {
        self.scratch.path().join(format!("report-{}.json", fastrand::u64(..)))
    }

    /// What a run left in a file, or nothing. The checked code could have put a link or a pipe in its place.
    pub fn read_text(&self, path: impl AsRef<Path>) -> String {
        let mut options = OpenOptions::new();
        let file = options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(self.root.join(path));
        file.and_then(|file| std::io::read_to_string(file.take(MAX_REPORT))).unwrap_or_default()
    }

    pub(super) fn read_json(&self, path: &Path) -> Option<serde_json::Value> {
        serde_json::from_str(&self.read_text(path)).ok()
    }

    /// A tool's path for a file, seen from `folder`, as a path from the root.
    pub(super) fn path_in_world(&self, folder: &str, path: &str) -> String {
        let absolute = self.root.join(folder).join(path);
        let inside = absolute.strip_prefix(&self.root).ok().and_then(|inside| self.tree.resolve(inside.to_str()?));
        inside.unwrap_or_else(|| self.tidy(path))
    }

    /// A message without what differs from run to run: stage paths, colours, stack frames, timings, thread ids and
    /// addresses.
    pub fn tidy(&self, message: &str) -> String {
        let mut text = anstream::adapter::strip_str(message).to_string();
        let (root, scratch) = (self.root.display(), self.scratch.path().display());
        for (path, shown) in [
            (format!("file://{root}/"), ""),
            (format!("{root}/"), ""),
            (root.to_string(), "."),
            (scratch.to_string(), ".."),
        ] {
            text = text.replace(&path, shown);
        }
        for installed in self.dependencies.iter().filter(|folder| folder.ends_with("node_modules")) {
            text = text.replace(&*installed.to_string_lossy(), "node_modules");
        }
        let text = pattern!(r"(?m)^ +at .*(:[0-9]+\)?|<anonymous>\)?|\(index [0-9]+\))( \{)?$\n?| \([0-9.]+ ?m?s\)")
            .replace_all(&text, "");
        let text = pattern!(r"' \([0-9]+\) panicked").replace_all(text.trim(), "' panicked");
        let text = pattern!(r" at 0x[0-9a-f]+>").replace_all(&text, ">");
        text[..text.floor_char_boundary(MAX_MESSAGE)].to_owned()
    }
}

impl Launch {
    /// Sets a variable, in place of any value that it had.
    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.retain(|(known, _)| known != name);
        self.env.push((name.into(), value.into()));
    }

    pub(super) fn prefer_programs_in(&mut self, folder: &Path) {
        if let Some((_, path)) = self.env.iter_mut().find(|(name, _)| name == "PATH") {
            *path = [folder.as_os_str(), path].join(":".as_ref());
        }
    }
}
