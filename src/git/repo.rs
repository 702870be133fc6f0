//! Opening a repository, and what it says of itself.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Once};

use git2::{ErrorCode, Repository, RepositoryOpenFlags};
use rustc_hash::FxHashMap;

use super::store::Store;
use super::{Id, Merged, lock};
use crate::error::{Error, Result};

/// A user's repository, with a scratch object directory that takes every write.
#[derive(Clone)]
pub struct Repo(pub(super) Arc<Shared>);

pub(super) struct Shared {
    /// Read for refs, worktrees and configuration only.
    pub user: Mutex<Repository>,
    pub store: Store,
    pub cwd: PathBuf,
    pub git_dir: PathBuf,
    common_dir: PathBuf,
    checkout: Option<PathBuf>,
    pub merges: Mutex<FxHashMap<(Id, Id), Merged>>,
    pub merge_bases: Mutex<FxHashMap<(Id, Id), Vec<Id>>>,
}

impl Repo {
    /// Opens the repository that holds `cwd`.
    pub fn open(cwd: &Path) -> Result<Self> {
        let hint = "Run quietclash inside a git repository, or name one with --cwd.";
        let cwd = cwd
            .canonicalize()
            .map_err(|error| Error::refused(format!("cannot open {}: {error}", cwd.display()), hint))?;
        let user = discover(&cwd).map_err(|error| match error.code() {
            ErrorCode::Owner => Error::refused(
                error.message(),
                "If you trust it, list it under `safe.directory` in ~/.gitconfig. Git's environment variables are not read.",
            ),
            ErrorCode::NotFound => Error::refused(format!("{} is not in a git repository", cwd.display()), hint),
            _ => Error::refused(
                format!("cannot open the repository at {}: {}", cwd.display(), error.message()),
                "Run `git status` there, and follow its advice.",
            ),
        })?;
        let canonical = |path: &Path| path.canonicalize().map_err(Error::io(format!("cannot open {}", path.display())));
        let common_dir = canonical(user.commondir())?;
        Ok(Self(Arc::new(Shared {
            store: Store::over(&user, &common_dir)?,
            git_dir: canonical(user.path())?,
            checkout: user.workdir().map(canonical).transpose()?,
            user: Mutex::new(user),
            cwd,
            common_dir,
            merges: Mutex::default(),
            merge_bases: Mutex::default(),
        })))
    }

    /// The canonical root of the worktree that was opened, unless the repository is bare.
    pub fn checkout(&self) -> Option<&Path> {
        self.0.checkout.as_deref()
    }

    /// Every worktree's root: the opened one, then the main one, then the other linked ones.
    pub fn checkouts(&self) -> Vec<PathBuf> {
        let mut roots: Vec<PathBuf> = self.0.checkout.iter().cloned().collect();
        let mut add = |root: &Path| roots.extend(root.canonicalize().ok().filter(|root| !roots.contains(root)));
        if self.0.git_dir != self.0.common_dir
            && let Ok(main) = Repository::open(&self.0.common_dir)
            && let Some(root) = main.workdir()
            // For a separate git directory, libgit2 guesses the folder above it.
            && Repository::open(root).is_ok_and(|there| there.path() == main.path())
        {
            add(root);
        }
        let user = lock(&self.0.user);
        if let Ok(names) = user.worktrees() {
            let linked = names.iter().flatten().filter_map(|name| user.find_worktree(name).ok());
            let mut linked: Vec<PathBuf> = linked.map(|worktree| worktree.path().to_owned()).collect();
            linked.sort();
            linked.iter().filter(|root| root.join(".git").exists()).for_each(|root| add(root));
        }
        roots
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.0.common_dir
    }

    /// A private folder that lasts as long as this `Repo` and its clones, for what the worlds of one check share.
    pub fn scratch_path(&self) -> &Path {
        self.0.store.scratch.path()
    }

    pub fn current_branch(&self) -> Option<String> {
        branch_of(&lock(&self.0.user))
    }

    pub fn blob(&self, id: Id) -> Result<Vec<u8>> {
        self.0.store.read(id, <[u8]>::to_vec)
    }

    pub fn blob_size(&self, id: Id) -> Result<u64> {
        self.0.store.size(id)
    }

    /// Fails if any read so far met a missing or damaged object, which `Tree` can only show as absent.
    pub fn ensure_intact(&self) -> Result<()> {
        self.0.store.ensure_intact()
    }
}

pub(super) fn branch_of(repository: &Repository) -> Option<String> {
    let head = repository.find_reference("HEAD").ok()?;
    Some(head.symbolic_target().ok()??.strip_prefix("refs/heads/")?.to_owned())
}

/// `Repository::discover` would lose the checkout of a repository made with `--separate-git-dir`.
pub(super) fn discover(folder: &Path) -> Result<Repository, git2::Error> {
    static ONCE: Once = Once::new();
    // SAFETY: these set globals, once, before any repository is opened.
    ONCE.call_once(|| unsafe {
        git2::opts::strict_hash_verification(false);
        git2::opts::strict_object_creation(false);
        let _ = git2::opts::set_extensions(&["partialclone", "submodulepathconfig"]);
    });
    Repository::open_ext(folder, RepositoryOpenFlags::CROSS_FS, std::iter::empty::<&Path>())
}
