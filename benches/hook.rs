//! Times PreToolUse hooks beside 20 live worktrees, and `post_decision` on a full ledger.

use std::error::Error;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use quietclash::ledger::{Ledger, Record};
use quietclash::meaning::Model;
use quietclash::report::Statement;
use quietclash::scratch::Scratch;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WORKTREES: usize = 20;
const MODULES: usize = 200;
const FUNCTIONS: usize = 25;
const ENTRIES: usize = 10_000;
const WORDS: &str = "cart price order invoice session cookie queue retry cache index email image search coupon \
    refund stock webhook token locale schema migration logging shipping tax";

#[derive(Parser)]
struct Options {
    /// The `clash` program of the clash-sh crate, to time in the same run
    #[arg(long, value_name = "PROGRAM")]
    clash: Option<PathBuf>,
    /// The program to time, such as plugin/launch
    #[arg(long, value_name = "PROGRAM", default_value = env!("CARGO_BIN_EXE_quietclash"))]
    hook: PathBuf,
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let mut options = Options::parse();
    options.hook = options.hook.canonicalize()?;
    let scratch = Scratch::new()?;
    println!("{:52}{:>10}{:>10}", "", "median ms", "p95 ms");
    let worktree = build(scratch.path(), &options.hook)?;
    hooks(&worktree, &options)?;
    decisions(&worktree, &options)
}

/// Every worktree commits a change to one module, and leaves a rename uncommitted in another. Returns the first.
fn build(folder: &Path, hook: &Path) -> Result<PathBuf> {
    let (main, module) = (folder.join("main"), |root: &Path, index: usize| root.join(format!("src/m{index}.ts")));
    fs::create_dir_all(main.join("src"))?;
    for index in 0..MODULES {
        let function = |number| {
            format!(
                "export function step{index}x{number}(items: number[], rate: number): number {{\n  let total = {number};\n  \
                 for (const item of items) {{\n    total += Math.round(item * rate);\n  }}\n  return total;\n}}\n\n"
            )
        };
        fs::write(module(&main, index), String::from_iter((0..FUNCTIONS).map(function)))?;
    }
    git(&main, &["init", "-qb", "main"])?;
    git(&main, &["add", "."])?;
    git(&main, &["commit", "-qm", "Start"])?;
    let replace =
        |file: PathBuf, old: &str, new: &str| fs::write(&file, fs::read_to_string(&file)?.replacen(old, new, 1));
    for index in 0..WORKTREES {
        let root = folder.join(format!("agent{index}"));
        git(&main, &["worktree", "add", "-q", &root.to_string_lossy()])?;
        replace(module(&root, index), "round", "floor")?;
        git(&root, &["commit", "-qam", "Round down"])?;
        replace(module(&root, WORKTREES + index), "x0(", "Renamed(")?;
        let after = json!({"hook_event_name": "PostToolUse", "session_id": index.to_string(), "cwd": root});
        time(Command::new(hook).arg("hook"), &after)?;
    }
    Ok(folder.join("agent0"))
}

/// The contenders take turns, so that all meet the same load.
fn hooks(root: &Path, options: &Options) -> Result<()> {
    let edit = |module: &str, old: &str, new: &str| {
        let input = json!({"file_path": root.join(module), "old_string": old, "new_string": new});
        json!({"hook_event_name": "PreToolUse", "session_id": "0", "cwd": root, "tool_name": "Edit", "tool_input": input})
    };
    let stale = "import { step21x0 } from './m21';\nexport const first = () => step21x0([], 1);\nexport";
    let cases = [
        ("an edit that concerns no other worktree", edit("src/m100.ts", "total = 9", "total = 0"), false),
        ("another function of a file that one changed", edit("src/m1.ts", "total = 9", "total = 0"), false),
        ("a call to a renamed function, denied", edit("src/m100.ts", "export", stale), true),
    ];
    let (mut ours, mut theirs) = (cases.each_ref().map(|_| Vec::new()), Vec::new());
    for run in 0..options.runs {
        for ((name, payload, is_denied), times) in cases.iter().zip(&mut ours) {
            let mut payload = payload.clone();
            // An agent is denied only once, so each denial needs a new one.
            if *is_denied {
                payload["session_id"] = format!("new {run}").into();
            }
            let (elapsed, said) = time(Command::new(&options.hook).arg("hook"), &payload)?;
            if if *is_denied { !said.contains("\"deny\"") } else { !said.is_empty() } {
                return Err(format!("{name}: the hook said {said:?}").into());
            }
            times.push(elapsed);
            for event in ["PostToolUse"].into_iter().chain(is_denied.then_some("SessionEnd")) {
                payload["hook_event_name"] = event.into();
                time(Command::new(&options.hook).arg("hook"), &payload)?;
            }
        }
        if let Some(clash) = &options.clash {
            theirs.push(time(Command::new(clash).args(["check", "src/m1.ts"]).current_dir(root), &Value::Null)?.0);
        }
    }
    let ours = Vec::from_iter(cases.iter().zip(ours).map(|((name, ..), times)| row(name, times)));
    if options.clash.is_some() {
        let theirs = row("clash check FILE", theirs);
        println!("times as fast, by median: {:.0?}", Vec::from_iter(ours.iter().map(|ours| theirs / ours)));
    }
    Ok(())
}

fn decisions(root: &Path, options: &Options) -> Result<()> {
    let (words, mut random) = (Vec::from_iter(WORDS.split_whitespace()), fastrand::Rng::with_seed(1));
    let mut phrase = |length| Vec::from_iter((0..length).map(|_| words[random.usize(..words.len())])).join(" ");
    let common_dir = root.with_file_name("main").join(".git");
    let ledger = Ledger::open(&common_dir)?;
    ledger.atomically(|| {
        (0..ENTRIES).try_for_each(|_| {
            let statement = Statement::Decision { topic: phrase(3), choice: phrase(6), rationale: phrase(10) };
            ledger.append(&Record::new("earlier".into(), None, statement, Vec::new())).map(drop)
        })
    })?;
    let model = Model::installed();
    if let Some(model) = &model {
        // A search reads every vector whatever it holds, so one batch is computed and the rest are copies.
        ledger.catch_up(model)?;
        let copy = "INSERT OR IGNORE INTO vectors SELECT seq, (SELECT passages FROM vectors) FROM events WHERE kind = 'decision'";
        rusqlite::Connection::open(common_dir.join("quietclash/ledger.sqlite"))?.execute(copy, [])?;
    }
    drop(ledger);

    let mut server = Command::new(&options.hook)
        .arg("serve")
        .current_dir(root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut input, output) = server.stdin.take().zip(server.stdout.take()).ok_or("no pipes")?;
    let mut replies = BufReader::new(output).lines();
    let mut call = |id: u16, method: &str, params: Value| -> Result<Duration> {
        let start = Instant::now();
        input.write_all(
            format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})).as_bytes(),
        )?;
        let reply = replies.next().ok_or("the server stopped")??;
        if id > 0 && !reply.contains("Recorded as") { Err(reply.into()) } else { Ok(start.elapsed()) }
    };
    let client = json!({"name": "bench", "version": "1"});
    call(0, "initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}))?;
    let post = |id| {
        let decision = json!({"topic": phrase(3), "choice": phrase(6), "rationale": phrase(10)});
        call(id, "tools/call", json!({"name": "post_decision", "arguments": decision}))
    };
    let mut times = (1..=options.runs + 1).map(post).collect::<Result<Vec<_>>>()?;
    row("a server's first post_decision", vec![times.remove(0)]);
    row(
        &format!("post_decision, {ENTRIES} entries, {} the model", if model.is_some() { "with" } else { "without" }),
        times,
    );
    drop(input);
    Ok(server.wait().map(drop)?)
}

fn git(folder: &Path, arguments: &[&str]) -> Result<()> {
    let identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"];
    let status = Command::new("git").current_dir(folder).args(identity).args(arguments).status()?;
    if status.success() { Ok(()) } else { Err(format!("git {arguments:?} failed").into()) }
}

/// From before the process starts until it has ended.
fn time(command: &mut Command, payload: &Value) -> Result<(Duration, String)> {
    let start = Instant::now();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().ok_or("no standard input")?.write_all(payload.to_string().as_bytes())?;
    let output = child.wait_with_output()?;
    Ok((start.elapsed(), String::from_utf8(output.stdout)?))
}

/// Prints one line, and returns its median.
fn row(name: &str, mut times: Vec<Duration>) -> f64 {
    times.sort();
    let [median, p95] = [50, 95].map(|percent| times[times.len() * percent / 100].as_secs_f64() * 1e3);
    println!("{name:52}{median:>10.1}{p95:>10.1}");
    median
}
