//! The GitHub Action: its files under actionlint, and its script on a shallow clone.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::formats::shop;
use crate::support::clients::PROJECT;
use crate::support::program::{BINARY, assert_holds, finish};
use crate::support::repo::{TestRepo, git_command};

const ACTION: &str = include_str!("../../action.yml");

#[test]
fn the_action_and_the_workflows_pass_the_linters() {
    let sample = include_str!("../../docs/workflow.yml").replace("OWNER/quietclash@main", "./");
    // actionlint reads the steps only of a workflow, so the action's are put into one.
    let (inputs, steps) = (ACTION.split("\n\n").nth(1).unwrap(), ACTION.split_once("  steps:\n").unwrap().1);
    let inputs = inputs.replace("    default:", "    type: string\n    default:").replace('\n', "\n    ");
    let steps =
        format!("on:\n  workflow_call:\n    {inputs}\njobs:\n  all:\n    runs-on: ubuntu-latest\n    steps:\n{steps}");
    let workflows = ".github/workflows";
    let repo = TestRepo::new(&format!(
        "//- action.yml\n{ACTION}//- {workflows}/a.yml\n{sample}//- {workflows}/b.yml\n{steps}"
    ));
    let path = format!("{}:{PROJECT}/target/tools/bin", std::env::var("PATH").unwrap());
    for folder in [repo.path(), PROJECT.as_ref()] {
        finish(Command::new("actionlint").env("PATH", &path).current_dir(folder)).exits(0);
    }
    finish(Command::new("shellcheck").arg("scripts/action").current_dir(PROJECT)).exits(0);
}

#[test]
fn the_script_deepens_a_shallow_checkout_and_gates_on_its_own_pull_request() {
    let origin = shop();
    origin.branch_from("receipt", "stacked", "//- more.md\nmore");
    for (number, branch) in ["cents", "receipt", "docs", "stacked"].iter().enumerate() {
        origin.git(&["update-ref", &format!("refs/pull/{}/head", number + 1), branch]);
    }
    let pull = |number, draft| format!(r#"{{"number": {number}, "isDraft": {draft}, "isCrossRepository": false}}"#);
    let open = [pull(9, true), pull(4, false), pull(3, false), pull(2, false), pull(1, false)].join(",");
    let gh = origin.beside("gh");
    fs::write(&gh, format!("#!/bin/bash\necho '[{open}]' | jq -r \"${{@: -1}}\"\n")).unwrap();
    fs::set_permissions(&gh, fs::Permissions::from_mode(0o755)).unwrap();

    let job = |pull_request: &str, others: &str, fail_on: &str| {
        let runner = tempfile::tempdir().unwrap();
        let (url, checkout) = (format!("file://{}", origin.path().display()), runner.path().join("checkout"));
        origin.git(&["clone", "-q", "--depth", "1", "--branch", "receipt", &url, checkout.to_str().unwrap()]);
        let path = format!("{}:{}", gh.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let files = ["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"].map(|name| (name, runner.path().join(name)));
        let mut script = Command::new(format!("{PROJECT}/scripts/action"));
        script.current_dir(checkout).env_clear().envs(files.clone()).env("RUNNER_TEMP", runner.path());
        script.envs([("PATH", &*path), ("QUIETCLASH_BIN", BINARY), ("BASE", "main"), ("TESTS", "related")]);
        let finished =
            finish(script.envs([("PULL_REQUEST", pull_request), ("MOST_OTHERS", others), ("FAIL_ON", fail_on)]));
        let [output, summary] = files.map(|(_, file)| fs::read_to_string(file).unwrap_or_default());
        let sarif =
            output.split_once("reports=").map(|(_, it)| fs::read_to_string(format!("{}/report.sarif", it.trim())));
        (
            finished.status,
            finished.stdout + &finished.stderr + &output + &summary + &sarif.map(Result::unwrap).unwrap_or_default(),
        )
    };
    let expect = |(status, text): (i32, String), expected: i32, parts: &[&str]| {
        assert_holds(&text, parts);
        assert_eq!(status, expected, "{text}");
    };
    expect(job("2", "0", "conflict"), 0, &["verdict=clean", "✓ quietclash: clean"]);
    expect(
        job("2", "5", "conflict"),
        1,
        &["verdict=conflict", "### ✗ `total`", "changed by pr/1", r#""level": "error""#],
    );
    expect(job("3", "5", "conflict"), 0, &["verdict=clean", "pr/3 has no part in them"]);
    expect(job("2", "many", "conflict"), 2, &["::error::"]);
    origin.git(&["merge", "-q", "cents"]);
    expect(job("2", "0", "never"), 0, &["verdict=conflict", "::warning::", "changed by origin/main"]);
    expect(job("", "0", "conflict"), 1, &["verdict=conflict"]);
    expect(job("1", "5", "conflict"), 0, &["verdict=clean"]);
}

#[test]
fn the_documented_hook_stops_only_the_merge_that_breaks() {
    let repo = shop();
    let script = include_str!("../../docs/ci.md").rsplit("```").nth(1).unwrap().trim_start_matches("sh\n");
    let hook = repo.path().join(".git/hooks/pre-merge-commit");
    fs::write(&hook, script.replace("quietclash", BINARY)).unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    let merge = |branch| finish(git_command(repo.path()).args(["merge", "--no-ff", "--no-edit", branch]));
    merge("cents").exits(0);
    merge("docs").exits(0);
    assert_holds(&merge("receipt").exits(1).stderr, &["CONFLICT", "Not committing merge"]);
}
