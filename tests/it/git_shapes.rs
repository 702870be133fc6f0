//! Git as people have it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use quietclash::error::Error;
use quietclash::git::{EntryKind, Id, Merged, Repo, Selection, Tree, is_lfs_pointer};

use crate::support::program::{assert_holds, command, finish};
use crate::support::repo::{TestRepo, git_command, git_in, write_files};

const LIST: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

/// Branches `a` and `b` edit the two ends of one file, so that their merge needs git.
fn two_branches(init: &[&str]) -> TestRepo {
    let repo = TestRepo::init(init, &format!("//- src/list.txt\n{LIST}//- docs/guide.md\nguide"));
    repo.branch("a", &format!("//- src/list.txt\n{}", LIST.replace("one", "A")));
    repo.branch("b", &format!("//- src/list.txt\n{}", LIST.replace("seven", "B")));
    repo
}

fn select(cwd: &Path, base: Option<&str>, branches: &[&str]) -> Result<(Repo, Selection), Error> {
    let repo = Repo::open(cwd)?;
    let selection = repo.select(base, &branches.iter().map(|name| name.to_string()).collect::<Vec<_>>(), false)?;
    Ok((repo, selection))
}

fn commit(repo: &Repo, name: &str) -> Id {
    repo.select(Some(name), &[name.to_owned()], false).unwrap().base.commit
}

fn merged_tree(cwd: &Path, base: &str, branches: &[&str]) -> Result<Tree, Error> {
    let (repo, selection) = select(cwd, Some(base), branches)?;
    let mut merged = selection.base.commit;
    for branch in &selection.branches {
        let Merged::Clean(next) = repo.merge(merged, branch.commit)? else { panic!("{} conflicts", branch.name) };
        merged = next;
    }
    repo.tree(merged)
}

fn text(tree: &Tree, path: &str) -> String {
    String::from_utf8(tree.read(path).unwrap_or_else(|| panic!("no {path}"))).unwrap()
}

fn names(selection: &Selection) -> Vec<&str> {
    selection.branches.iter().map(|tip| tip.name.as_str()).collect()
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T, Error>, words: &str) {
    let error = outcome.err().unwrap_or_else(|| panic!("expected a refusal with {words:?}"));
    let said = format!("{error} {}", error.hint().unwrap());
    assert!(said.contains(words), "{said}");
}

#[track_caller]
fn assert_merges(fixture: &TestRepo, cwd: &Path, base: &str, branches: [&str; 2]) {
    let before = fixture.state();
    let tree = merged_tree(cwd, base, &branches).unwrap();
    assert_eq!(text(&tree, "src/list.txt"), LIST.replace("one", "A").replace("seven", "B"));
    assert_eq!(text(&tree, "docs/guide.md"), "guide\n");
    assert_eq!(fixture.state(), before, "the repository changed");
}

fn clone(fixture: &TestRepo, name: &str, options: &[&str]) -> std::path::PathBuf {
    let (url, path) = (format!("file://{}", fixture.path().display()), fixture.beside(name));
    fixture.git(&[&["clone", "-q"], options, &[&url, path.to_str().unwrap()]].concat());
    path
}

#[test]
fn every_kind_of_name_and_checkout_merges_and_stays_unchanged() {
    let fixture = two_branches(&[]);
    let root = fixture.path();
    fixture.git(&["tag", "-a", "v1", "-m", "Tag", "a"]);
    fixture.git(&["update-ref", "refs/heads/--help", "b"]);
    let hashes = ["main", "a", "b"].map(|name| fixture.git(&["rev-parse", "--short", name]));
    assert_merges(&fixture, root, "main", ["v1", "--help"]);
    assert_merges(&fixture, &root.join("src"), &hashes[0], [&hashes[1], &hashes[2]]);
    assert_merges(&fixture, &clone(&fixture, "my clöne:1", &[]), "origin/main", ["origin/a", "origin/b"]);
    assert_merges(&fixture, &clone(&fixture, "bare.git", &["--bare"]), "main", ["a", "b"]);
    assert_merges(
        &fixture,
        &clone(&fixture, "borrowing", &["--bare", "--reference", root.to_str().unwrap()]),
        "main",
        ["a", "b"],
    );

    let linked = fixture.worktree("linked");
    git_in(&linked, &["switch", "-q", "--detach", "a"]);
    assert_merges(&fixture, &linked, "main", ["HEAD", "b"]);
    let repo = Repo::open(&linked.join("src")).unwrap();
    assert_eq!((repo.checkouts(), repo.current_branch()), (vec![linked, root.to_owned()], None));
    assert_eq!(repo.common_dir(), root.join(".git"));

    fixture.git(&["tag", "b", "a"]);
    assert!(select(root, None, &["b"]).unwrap().1.notes.concat().contains("The branch is heads/b"));
    assert_eq!(names(&select(root, None, &["ours=../linked"]).unwrap().1), ["ours"]);
    assert_refused(select(root, Some("main"), &["main=../linked"]), "names two commits");
    fixture.git(&["init", "-q", "--separate-git-dir", "../apart"]);
    assert_eq!(Repo::open(root).unwrap().checkout(), Some(root));

    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        // Reftables came with git 2.45, and an older git cannot make such a repository.
        if git_command(root).args(["init", "-q", format]).arg(fixture.beside(format)).output().unwrap().status.success()
        {
            let fixture = two_branches(&[format]);
            assert_merges(&fixture, fixture.path(), "main", ["a", "b"]);
            assert_eq!(names(&select(fixture.path(), None, &[]).unwrap().1), ["a", "b"]);
        } else {
            eprintln!("this git lacks {format}");
        }
    }
}

#[test]
fn sparse_and_split_indexes_keep_their_hidden_files() {
    for setup in [&["sparse-checkout", "set", "--sparse-index", "src"][..], &["update-index", "--split-index"]] {
        let fixture = two_branches(&[]);
        fixture.git(setup);
        write_files(fixture.path(), &format!("//- src/list.txt\n{}", LIST.replace("one", "A")));
        assert_merges(&fixture, fixture.path(), "main", [".", "b"]);
    }
}

#[test]
fn merges_are_the_trees_that_git_merge_makes() {
    let moved = format!("//- old/x deleted\n//- old/y deleted\n//- new/x\n{LIST}//- new/y\ny");
    let edited = format!("//- old/x\n{LIST}eight");
    let sides = [
        moved.as_str(),
        edited.as_str(),
        "//- old/added\nadded",
        "//- old/x deleted",
        "//- old/y deleted",
        "//- old.txt\nsorts beside a folder\n//- new\na file",
        "//- log\nstart\nfirst\n//- pinned\nfirst",
        "//- log\nstart\nsecond\n//- pinned\nsecond",
    ];
    let attributes = "//- .gitattributes\nlog merge=union\npinned merge=keep\n";
    let fixture =
        TestRepo::new(&format!("{attributes}//- log\nstart\n//- pinned\nstart\n//- old/x\n{LIST}//- old/y\ny"));
    fixture.git(&["config", "merge.keep.driver", "true"]);
    for (index, files) in sides.iter().enumerate() {
        fixture.branch(&format!("s{index}"), files);
    }
    let mut outcomes = [0, 0];
    for (a, b) in (0..sides.len()).flat_map(|a| (0..a).map(move |b| (format!("s{a}"), format!("s{b}")))) {
        fixture.git(&["switch", "-q", "--discard-changes", "--detach", &a]);
        let repo = Repo::open(fixture.path()).unwrap();
        let ours = repo.merge(commit(&repo, &a), commit(&repo, &b)).unwrap();
        let is_clean = git_command(fixture.path()).args(["merge", "--no-edit", &b]).output().unwrap().status.success();
        outcomes[usize::from(is_clean)] += 1;
        match ours {
            Merged::Clean(id) if is_clean => {
                assert_eq!(
                    repo.tree(id).unwrap().id().to_string(),
                    fixture.git(&["rev-parse", "HEAD^{tree}"]),
                    "{a} {b}"
                );
                let again = Repo::open(fixture.path()).unwrap();
                assert_eq!(again.merge(commit(&again, &a), commit(&again, &b)).unwrap(), ours);
            }
            Merged::Conflicted(files) if !is_clean => {
                let unmerged = fixture.git(&["diff", "--name-only", "--diff-filter=U"]).replace("~HEAD", "");
                assert_eq!(files.join("\n"), unmerged, "{a} {b}");
            }
            _ => panic!("{a} {b}: {ours:?}, where git's merge is clean: {is_clean}"),
        }
        fixture.git(&["reset", "-q", "--hard"]);
    }
    assert!(outcomes.iter().all(|count| *count >= 3), "{outcomes:?}");
}

#[test]
fn the_fork_of_criss_cross_history_holds_both_bases() {
    let fixture = two_branches(&[]);
    for (name, from, other) in [("x", "a", "b"), ("y", "b", "a")] {
        fixture.git(&["switch", "-q", "-c", name, from]);
        fixture.git(&["merge", "-q", "--no-edit", other]);
        fixture.commit(name, &format!("//- {name}\n{name}"));
    }
    let repo = Repo::open(fixture.path()).unwrap();
    let [x, y] = ["x", "y"].map(|name| commit(&repo, name));
    let changes = repo.changes(repo.fork(x, y).unwrap(), x).unwrap();
    assert_eq!(changes.iter().map(|change| change.path()).collect::<Vec<_>>(), ["x"]);
    assert_merges(&fixture, fixture.path(), "main", ["x", "y"]);
}

#[test]
fn a_worktree_brings_its_uncommitted_work() {
    let fixture = TestRepo::new(
        "//- .gitignore\n*.log\n//- .gitattributes\n*.txt text\n//- edited\n1\n//- gone/file\n1\n//- swapped\n1",
    );
    let agent = fixture.worktree("agent");
    write_files(&agent, "//- staged\n1\n//- restaged\n1");
    git_in(&agent, &["add", "-A"]);
    write_files(
        &agent,
        "//- restaged\n2\n//- edited\n2\n//- gone/file deleted\n//- swapped deleted\n//- swapped/in\n1",
    );
    write_files(&agent, "//- -né w/a b.txt\ncrlf\r\n//- debug.log\n1\n//- node_modules/x/index.js\n1");
    git_in(&agent, &["init", "-q", "nested"]);
    symlink("edited", agent.join("link")).unwrap();
    fs::File::create(agent.join("huge")).unwrap().set_len(17 << 20).unwrap();
    let before = fixture.state();

    let (repo, selection) = select(fixture.path(), Some("main"), &["../agent"]).unwrap();
    let work = selection.branches[0].commit;
    let tree = repo.tree(work).unwrap();
    let files: Vec<String> = tree.files().into_iter().map(|(path, _)| path).collect();
    assert_eq!(files, ["-né w/a b.txt", ".gitattributes", ".gitignore", "edited", "restaged", "staged", "swapped/in"]);
    assert_eq!(["restaged", "link", "-né w/a b.txt"].map(|path| text(&tree, path)), ["2\n", "2\n", "crlf\n"]);
    assert_eq!(repo.history(selection.base.commit, work, Some("edited"), 5).unwrap()[0].message, "Uncommitted work");
    assert!(selection.notes.iter().any(|note| note.contains("huge")), "{:?}", selection.notes);
    assert_eq!(repo.select(None, &[], true).unwrap().branches[0].commit, work);
    assert_eq!(fixture.state(), before);
}

#[test]
fn defaults_leave_out_merged_squashed_stale_and_stacked_branches() {
    let fixture = two_branches(&[]);
    fixture.branch("merged", "//- m\n1").branch("squashed", "//- s\n1").branch("squashed-then-edited", "//- e\n1");
    fixture.branch_from("b", "on-b", "//- stacked\n1");
    fixture.git(&["switch", "-q", "-c", "stale"]);
    write_files(fixture.path(), "//- stale\n1");
    fixture.git(&["add", "-A"]);
    git_command(fixture.path())
        .env("GIT_COMMITTER_DATE", "2020-01-01T00:00Z")
        .args(["commit", "-qm", "Old"])
        .status()
        .unwrap();
    fixture.git(&["switch", "-q", "--orphan", "pages"]);
    fixture.commit("Site", "//- index.html\n1").git(&["switch", "-q", "main"]);
    fixture.git(&["merge", "-q", "--no-ff", "--no-edit", "merged"]);
    fixture.commit("Squash", "//- s\n1").commit("Squash", "//- e\n1").commit("Edit", "//- e\n2");
    write_files(&fixture.worktree("busy"), "//- draft\n1");
    fixture.worktree("idle");

    let (repo, selection) = select(fixture.path(), None, &[]).unwrap();
    assert_eq!((selection.base.name.as_str(), names(&selection)), ("main", vec!["a", "busy", "on-b"]));
    for name in ["merged", "squashed", "squashed-then-edited", "stale", "pages", "b"] {
        assert!(selection.notes.iter().any(|note| note.starts_with(&format!("Left out {name}:"))), "{name}");
    }
    assert_eq!(names(&repo.select(None, &["a".into()], true).unwrap()), ["a", "busy"]);
    assert_eq!(names(&select(fixture.path(), None, &["b", "merged", "a", "b"]).unwrap().1), ["b", "a"]);
    assert_eq!(names(&select(&clone(&fixture, "fresh", &[]), None, &[]).unwrap().1), ["origin/a", "origin/on-b"]);
    assert_refused(select(fixture.path(), None, &["a", "pages"]), "main and pages have unrelated histories");
}

#[test]
fn what_cannot_be_checked_is_refused_with_the_command_that_mends_it() {
    let fixture = two_branches(&[]);
    fixture.git(&["config", "uploadpack.allowFilter", "true"]);
    fixture.branch("feature/cents", "//- docs/cents.md\ncents");
    let remote = ["origin/a", "origin/b"];
    let mendable = [
        ("shallow", &["--depth=1", "--no-single-branch"][..], "git fetch --unshallow"),
        ("blobless", &["--filter=blob:none"], "git fetch --refetch --no-filter origin"),
        ("treeless", &["--filter=tree:0"], "git fetch --refetch --no-filter origin"),
    ];
    for (name, options, command) in mendable {
        let cwd = clone(&fixture, name, options);
        let before = fixture.state();
        assert_refused(merged_tree(&cwd, "main", &remote), command);
        assert_refused(merged_tree(&cwd, "main", &["origin/feature/cents"]), command);
        assert_eq!(fixture.state(), before, "something was fetched");
        git_in(&cwd, &command.split(' ').skip(1).collect::<Vec<_>>());
        assert_merges(&fixture, &cwd, "main", remote);
    }
    assert_refused(select(fixture.path(), None, &["feature/cnets"]), "Did you mean feature/cents?");
    assert_refused(select(&fixture.beside("shallow"), None, &["a"]), "Did you mean origin/a?");
    assert_refused(select(fixture.path(), None, &["src"]), "is not a branch");
    assert_refused(select(fixture.path(), None, &["../shallow"]), "is not a branch");
    assert_refused(Repo::open(fixture.path().parent().unwrap()), "is not in a git repository");
    fixture.git(&["init", "-q", "../empty"]);
    assert_refused(select(&fixture.beside("empty"), None, &[]), "no default branch");
}

/// The test runs itself again, since PATH belongs to the whole process.
#[test]
fn too_old_a_git_is_named() {
    if let Some(cwd) = std::env::var_os("OLD_GIT_REPOSITORY") {
        return assert_refused(merged_tree(Path::new(&cwd), "main", &["a", "b"]), "git 2.34 is too old");
    }
    let fixture = two_branches(&[]);
    let bin = fixture.beside("bin");
    write_files(&bin, "//- git\n#!/bin/sh\n[ \"$1\" = --version ] && echo 'git version 2.34.1' || exit 129");
    fs::set_permissions(bin.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_holds(
        &finish(command(fixture.path(), &["doctor"]).env("PATH", &bin)).exits(2).stdout,
        &["git 2.34 is too old"],
    );
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output =
        again.arg("too_old_a_git_is_named").env("PATH", bin).env("OLD_GIT_REPOSITORY", fixture.path()).output();
    let stdout = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(stdout.contains("1 passed"), "{stdout}");
}

#[test]
fn an_export_keeps_bytes_and_modes_and_no_link_that_leads_out() {
    let fixture = TestRepo::new(
        "//- é dir/a b.js\n\u{feff}crlf\r\n//- run.sh\ntrue\n//- big.psd\nversion https://git-lfs.github.com/spec/v1\nsize 9",
    );
    let root = fixture.path();
    let binary: Vec<u8> = (0..=255).cycle().take(5 << 20).collect();
    fs::write(root.join("data.bin"), &binary).unwrap();
    fs::set_permissions(root.join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    let links = [
        ("inside", "é dir"),
        ("é dir/up", ".."),
        ("absolute", "/"),
        ("out", "../repo"),
        ("chained", "é dir/up/.."),
        ("loop", "loop"),
    ];
    links.iter().for_each(|(link, target)| symlink(target, root.join(link)).unwrap());
    fixture.git(&["init", "-q", "vendor"]);
    git_in(&root.join("vendor"), &["commit", "-q", "--allow-empty", "-m", "Vendored"]);
    fixture.commit("Odd files", "");

    let repo = Repo::open(root).unwrap();
    let (tree, out) = (repo.tree(commit(&repo, "main")).unwrap(), fixture.beside("out"));
    tree.export(&out).unwrap();
    assert_eq!(links.map(|(link, _)| out.join(link).is_symlink()), [true, true, false, false, false, false]);
    assert_eq!(fs::read_to_string(out.join("inside/a b.js")).unwrap(), "\u{feff}crlf\r\n");
    assert_eq!((tree.read("inside/a b.js").is_some(), tree.read("out/run.sh")), (true, None));
    assert!(fs::read(out.join("data.bin")).unwrap() == binary);
    assert_eq!(repo.blob_size(tree.entry("data.bin").unwrap().id).unwrap(), 5 << 20);
    assert_ne!(fs::metadata(out.join("run.sh")).unwrap().permissions().mode() & 0o100, 0);
    assert_eq!(tree.entry("vendor").unwrap().kind, EntryKind::Submodule);
    assert!(is_lfs_pointer(&tree.read("big.psd").unwrap()) && !is_lfs_pointer(&binary));
    repo.ensure_intact().unwrap();
}

#[test]
fn changes_follow_renames_and_history_follows_a_path() {
    let fixture = TestRepo::new(&format!("//- a/list\n{LIST}//- kept\n1\n//- dropped\nunlike anything"));
    fixture
        .branch("x", &format!("//- a/list deleted\n//- b/list\n{LIST}eight\n//- dropped deleted\n//- dropped/in\n1"));
    fixture.branch_from("x", "y", "//- kept\n2");
    let repo = Repo::open(fixture.path()).unwrap();
    let [main, y] = ["main", "y"].map(|name| commit(&repo, name));
    let changes = repo.changes(main, y).unwrap();
    let paths = changes.iter().map(|c| [&c.before, &c.after].map(|side| side.as_ref().map_or("", |(path, _)| path)));
    assert_eq!(
        paths.collect::<Vec<_>>(),
        [["a/list", "b/list"], ["dropped", ""], ["", "dropped/in"], ["kept", "kept"]]
    );
    let messages =
        |path, limit| repo.history(main, y, path, limit).unwrap().into_iter().map(|n| n.message).collect::<Vec<_>>();
    assert_eq!([messages(None, 1), messages(Some("b/list"), 9)], [["Work on y"], ["Work on x"]]);
}

#[test]
fn patches_apply_however_they_are_written_and_stay_in_the_world() {
    let fixture = TestRepo::new("//- src/f\none\n\ntwo\n//- dos\n\u{feff}one\r\ntwo\r\n//- sql\n-- note\nselect");
    symlink("src", fixture.path().join("link")).unwrap();
    fixture.commit("Link", "");
    let repo = Repo::open(fixture.path()).unwrap();
    let main = commit(&repo, "main");
    let edit = "one\n\n2\n";
    let applied = [
        (
            "diff --git a/src/f b/src/f\nindex 1..2 100644\n--- a/src/f\n+++ b/src/f\n@@ -1,3 +1,3 @@\n one\n \n-two\n+2\n-- \n2.47.0\n",
            "src/f",
            Some(edit),
        ),
        ("```diff\n--- src/f\n+++ src/f\n@@ -40,9 +40,1 @@\n one\n\n-two\n+2\n\n```", "src/f", Some(edit)),
        ("--- old/src/f\t2020-01-01\r\n+++ new/src/f\t2020-01-02\r\n@@ @@\r\n-two\r\n+2", "src/f", Some(edit)),
        ("--- src/f.orig\n+++ src/f\n@@ -3 +3 @@\n-two\n+2\n\\ No newline at end of file\n", "src/f", Some("one\n\n2")),
        ("--- a/dos\n+++ b/dos\n@@ -1,2 +1,2 @@\n-one\n+1\n two\n", "dos", Some("\u{feff}1\r\ntwo\r\n")),
        ("--- a/sql\n+++ b/sql\n@@ -1,2 +1 @@\n--- note\n select\n", "sql", Some("select\n")),
        ("--- /dev/null\n+++ \"b/\\303\\251 x\"\n@@ -0,0 +1 @@\n+new\n", "é x", Some("new\n")),
        ("--- a/sql\n+++ /dev/null\n@@ -1,2 +0,0 @@\n--- note\n-select\n", "sql", None),
        ("diff --git a/src/f b/g\nsimilarity index 100%\nrename from src/f\nrename to g\n", "g", Some("one\n\ntwo\n")),
    ];
    for (patch, path, expected) in applied {
        let tree = repo.tree(repo.apply(main, patch).unwrap_or_else(|error| panic!("{patch}: {error}"))).unwrap();
        assert_eq!(tree.read(path).as_deref(), expected.map(str::as_bytes), "{patch}");
    }
    for path in ["../x", "b/../../x", "/tmp/x", ".git/config", "src/.GIT/x", "link/x", "link", "src", "dos/x"] {
        assert_refused(repo.apply(main, &format!("--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n")), "regular file");
        assert_refused(repo.with_files(main, &[(path.into(), b"x".into())]), "regular file");
    }
    let link = "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+/\n";
    assert_refused(repo.apply(main, link), "symbolic link");
    assert_refused(repo.apply(main, "--- a/src/f\n+++ b/src/f\n@@ -1 +1 @@\n-absent\n+x\n"), "does not apply");
    assert_refused(repo.apply(main, "just words"), "changes nothing");
    let added = repo.with_files(main, &[("./test/new.js".into(), b"x".into())]).unwrap();
    assert_eq!(text(&repo.tree(added).unwrap(), "test/new.js"), "x");
}
