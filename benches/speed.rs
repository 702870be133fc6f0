//! Times whole processes, as a user meets them. `cargo bench -- --help` lists the options.

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use quietclash::scratch::Scratch;
use quietclash::suite::Demo;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const OURS: &str = env!("CARGO_BIN_EXE_quietclash");

#[derive(Parser)]
struct Options {
    /// Repositories to time as well as the demo, each as DIR or DIR:BASE:A,B
    repositories: Vec<String>,
    /// Another checker that takes `check --base REF --branches A,B --cwd DIR --json`; split at spaces
    #[arg(long, value_name = "COMMAND")]
    vs: Option<String>,
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    println!("{:44}{:>12}{:>12}{:>12}  verdict", "", "median ms", "fastest ms", "peak MB");
    let scratch = Scratch::new()?;
    let demo = |index: u16| -> Result<PathBuf> {
        let dir = scratch.path().join(index.to_string());
        if !dir.exists() {
            Demo::PRICE.case()?.build(&dir)?;
        }
        Ok(dir)
    };
    // Each first check of the demo gets a repository that has never been checked.
    compare("demo", &options, &["--base", "main", "--branches", "agent-a,agent-b"], &[], demo)?;
    for repository in &options.repositories {
        let mut parts = repository.splitn(3, ':');
        let dir = parts.next().unwrap_or_default();
        let refs: Vec<_> = ["--base", "--branches"].into_iter().zip(parts).flat_map(<[_; 2]>::from).collect();
        compare(dir, &options, &refs, &["--no-cache"], |_| Ok(dir.into()))?;
    }
    let starts = (0..options.runs).map(|_| time_to_tools(scratch.path())).collect::<Result<_>>()?;
    row("server start to tools/list", starts, None, "");
    Ok(())
}

/// The two checkers take turns, so that both meet the same load.
fn compare(
    name: &str,
    options: &Options,
    refs: &[&str],
    fresh: &[&str],
    dir: impl Fn(u16) -> Result<PathBuf>,
) -> Result<()> {
    let mut contenders = vec![("first check", vec![OURS], fresh), ("repeated check", vec![OURS], &[][..])];
    contenders
        .extend(options.vs.iter().map(|command| ("the other checker", command.split_whitespace().collect(), &[][..])));
    let command = |(_, words, flags): &(&str, Vec<&str>, &[&str]), dir: &Path| {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).arg("check").args(refs).arg("--cwd").arg(dir).arg("--json").args(*flags);
        command
    };
    let mut results = vec![(Vec::new(), String::new()); contenders.len()];
    for index in 0..options.runs {
        let dir = dir(index)?;
        for (contender, (times, verdict)) in contenders.iter().zip(&mut results) {
            let start = Instant::now();
            let output = command(contender, &dir).output()?;
            times.push(start.elapsed());
            let report: Value = serde_json::from_slice(&output.stdout)
                .map_err(|_| format!("{} gave no report: {}", contender.0, String::from_utf8_lossy(&output.stderr)))?;
            *verdict = report["verdict"]
                .as_str()
                .map_or_else(|| format!("{} conflicts", report["summary"]["conflicts"]), String::from);
        }
    }
    let mut medians = Vec::new();
    for (contender, (times, verdict)) in contenders.iter().zip(results) {
        let peak = peak_memory(command(contender, &dir(options.runs)?))?;
        medians.push(row(&format!("{name}: {}", contender.0), times, peak, &verdict));
    }
    if let [ours, _, theirs] = medians[..] {
        println!("{name}: a first check is {:.1} times as fast as the other checker", theirs / ours);
    }
    time_running_server(name, options, refs, &dir(0)?)
}

/// Prints one line, and returns its median.
fn row(name: &str, mut times: Vec<Duration>, peak_kb: Option<u64>, verdict: &str) -> f64 {
    times.sort();
    let [median, fastest] = [times[times.len() / 2], times[0]].map(|time| time.as_secs_f64() * 1e3);
    let peak = peak_kb.map_or("-".into(), |kb| (kb / 1024).to_string());
    println!("{name:44}{median:>12.1}{fastest:>12.1}{peak:>12}  {verdict}");
    median
}

/// The highest sum of resident memory over the process tree, sampled in a run of its own. Linux only.
fn peak_memory(mut command: Command) -> Result<Option<u64>> {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let mut peak = 0;
    while child.try_wait()?.is_none() {
        peak = peak.max(resident_kb(child.id().into()));
    }
    Ok((peak > 0).then_some(peak))
}

fn resident_kb(root: u64) -> u64 {
    let mut children: HashMap<u64, Vec<u64>> = HashMap::new();
    let mut resident = HashMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(id) = entry.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
        let status = fs::read_to_string(entry.path().join("status")).unwrap_or_default();
        let field =
            |name| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
        children.entry(field("PPid:").unwrap_or(0)).or_default().push(id);
        resident.insert(id, field("VmRSS:").unwrap_or(0));
    }
    let (mut total, mut pending) = (0, vec![root]);
    while let Some(id) = pending.pop() {
        total += resident.get(&id).unwrap_or(&0);
        pending.extend(children.remove(&id).unwrap_or_default());
    }
    total
}

/// A running MCP server.
struct Server {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Server {
    fn start(cwd: &Path) -> Result<Self> {
        let mut process =
            Command::new(OURS).arg("serve").current_dir(cwd).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(process.stdout.take().ok_or("no output")?).lines();
        let mut server = Self { process, output };
        let client = json!({"name": "speed", "version": "1"});
        server.ask("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}))?;
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(server)
    }

    fn send(&mut self, message: Value) -> Result<()> {
        Ok(self.process.stdin.as_mut().ok_or("no input")?.write_all(format!("{message}\n").as_bytes())?)
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))?;
        let answer: Value = serde_json::from_str(&self.output.next().transpose()?.unwrap_or_default())?;
        let result = answer.get("result").filter(|result| result["isError"] != true);
        result.cloned().ok_or_else(|| format!("{method} failed: {answer}").into())
    }

    fn time(&mut self, tool: &str, arguments: &Value) -> Result<(Duration, Value)> {
        let start = Instant::now();
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}))?;
        Ok((start.elapsed(), result["structuredContent"].clone()))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}

fn time_to_tools(cwd: &Path) -> Result<Duration> {
    let start = Instant::now();
    let mut server = Server::start(cwd)?;
    server.ask("tools/list", json!({}))?;
    Ok(start.elapsed())
}

/// A check that was made before, and `explain` of its first conflict.
fn time_running_server(name: &str, options: &Options, refs: &[&str], dir: &Path) -> Result<()> {
    let mut server = Server::start(dir)?;
    let branches = refs.get(3).map(|list| list.split(',').collect::<Vec<_>>());
    let check = json!({"base": refs.get(1), "branches": branches});
    let (_, report) = server.time("check", &check)?;
    let explain = report["conflicts"][0].get("symbol").map(|symbol| ("explain", json!({"symbol": symbol})));
    for (tool, arguments) in [("check", check)].into_iter().chain(explain) {
        let times = (0..options.runs).map(|_| Ok(server.time(tool, &arguments)?.0)).collect::<Result<_>>()?;
        row(&format!("{name}: {tool} on a running server"), times, None, "");
    }
    Ok(())
}
