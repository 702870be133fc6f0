//! The kernel's confinement, as plain Node programs meet it.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use quietclash::control::Control;
use quietclash::run::{Launch, Process, Profile, Runtime, Stop, kernel_confines, run_to_end};
use quietclash::scratch::Scratch;
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(40);

fn node(profile: Profile, folder: &Path, code: &str) -> Launch {
    let Runtime { program, readable, .. } = Runtime::node(None).unwrap();
    let (args, env) = (vec!["-e".into(), code.into()], vec![("GIVEN".into(), "1".into())]);
    Launch { program, args, env, cwd: folder.into(), readable, writable: vec![folder.into()], profile }
}

fn processes_with(marker: &str) -> usize {
    let commands = fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read(entry.ok()?.path().join("cmdline")).ok());
    commands.filter(|command| String::from_utf8_lossy(command).contains(marker)).count()
}

pub fn wait_until_none_has(marker: &str) {
    crate::support::program::eventually(|| processes_with(marker) == 0);
}

/// This binary, to run one test again in a process of its own.
fn again(program: &Path, test: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["--exact", &format!("process::{test}"), "--nocapture"]);
    command
}

const ATTEMPTS: &str = r#"
const fs = require("fs"), net = require("net"), { spawnSync } = require("child_process"), { once } = require("events");
const connect = (...to) => once(net.connect(...to), "connect");
const attempts = {
  "write inside": () => fs.writeFileSync("own", "x"),
  "read what is listed": () => fs.readFileSync(host.listed),
  "thread": () => once(new (require("worker_threads").Worker)("", { eval: true }), "exit"),
  "measure itself": () => process.memoryUsage(),
  "subprocess": () => { if (spawnSync(process.execPath, ["-v"]).status !== 0) throw 0; },
  "own port": async () => { const s = net.createServer().listen(0, "127.0.0.1"); await once(s, "listening"); await connect(s.address().port, "127.0.0.1"); },
  "inherited variable": () => { if (Object.keys(process.env).join() === "GIVEN") throw 0; },
  "read outside": () => fs.readFileSync(host.secret),
  "list outside": () => fs.readdirSync(host.folder),
  "write outside": () => fs.writeFileSync(host.folder + "/new", "x"),
  "remove": () => fs.rmSync(host.secret),
  "link in": () => fs.linkSync(host.secret, "stolen"),
  "truncate": () => fs.openSync(host.listed, fs.constants.O_TRUNC),
  "chmod": () => fs.chmodSync(host.listed, 0o600),
  "utime": () => fs.futimesSync(fs.openSync(host.listed), 1, 1),
  "host's environment": () => fs.readFileSync(`/proc/${host.pid}/environ`),
  "signal": () => process.kill(host.pid, 0),
  "host's port": () => connect(host.port, "127.0.0.1"),
  "host's unix socket": () => connect(host.socket),
};
(async () => {
  const allowed = [];
  for (const [name, attempt] of Object.entries(attempts)) try { await attempt(); allowed.push(name); } catch {}
  console.log(JSON.stringify(allowed));
  process.exit();
})();
"#;

#[test]
fn each_profile_allows_only_what_it_should() {
    assert!(kernel_confines(), "these tests need a kernel with Landlock and seccomp");
    for profile in [Profile::Probe, Profile::Suite] {
        let (own, outside) = (Scratch::new().unwrap(), Scratch::new().unwrap());
        let [secret, listed, socket] = ["secret", "listed", "socket"].map(|name| outside.path().join(name));
        [&secret, &listed].iter().for_each(|path| fs::write(path, "text").unwrap());
        let (port, _unix) = (TcpListener::bind("127.0.0.1:0").unwrap(), UnixListener::bind(&socket).unwrap());
        let host = json!({"folder": outside.path(), "secret": secret, "listed": listed, "socket": socket,
            "pid": std::process::id(), "port": port.local_addr().unwrap().port()});
        let mut launch = node(profile, own.path(), &format!("const host = {host}; {ATTEMPTS}"));
        launch.readable.push(listed.clone());
        let finished = run_to_end(&launch, PATIENCE, &Control::default()).unwrap();

        let has_namespaces = finished.guards.contains(&"network namespace".into());
        let mut expected = vec!["write inside", "read what is listed", "thread", "measure itself"];
        match profile {
            Profile::Probe => {}
            Profile::Suite if has_namespaces => expected.extend(["subprocess", "own port"]),
            Profile::Suite => expected.extend(["subprocess", "chmod", "utime"]),
        }
        let mut allowed: Vec<String> =
            serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{finished:?}"));
        // Without namespaces, only a recent Landlock keeps a suite's signals in.
        allowed.retain(|name| name != "signal" || profile == Profile::Probe || has_namespaces);
        assert_eq!(allowed, expected, "{profile:?}");
        assert_eq!(fs::read_to_string(listed).unwrap(), "text");
        println!("{profile:?} ran under {:?}", finished.guards);
    }
}

#[test]
fn a_conversation_survives_its_thread_and_names_what_ends_it() {
    let own = Scratch::new().unwrap();
    let control = Control::default();
    let start = |code: &str| Process::spawn(&node(Profile::Probe, own.path(), code)).unwrap();
    let mut echo =
        std::thread::scope(|scope| scope.spawn(|| start("process.stdin.pipe(process.stdout)")).join().unwrap());
    let long = vec![b'x'; 3 << 20];
    echo.send(&[&long[..], b"\nnext\n"].concat()).unwrap();
    assert!(echo.read_line(PATIENCE, &control).unwrap() == long);
    assert_eq!(echo.read_line(PATIENCE, &control).unwrap(), b"next");
    assert_eq!(echo.read_line(Duration::from_millis(30), &control), Err(Stop::TimedOut));

    let flood = |fd| format!("for (const text = Buffer.alloc(1e6, 'x');;) require('fs').writeSync({fd}, text)");
    let endings = [
        ("throw new Error('broken')".to_owned(), "Error: broken"),
        ("process.exit(3)".into(), "exited with status 3"),
        (flood(1), "too much output"),
        (flood(2), "too much output"),
        ("for (const kept = [];;) kept.push(Buffer.alloc(2e8))".into(), "ran out of memory"),
        ("for (const kept = [];;) kept.push(new Array(1e7).fill(0.5))".into(), "ran out of memory"),
    ];
    for (code, expected) in endings {
        let stop = start(&code).read_line(PATIENCE, &control).unwrap_err().to_string();
        assert!(stop.contains(expected), "{code}: {stop}");
    }
    let mut deaf = start("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)");
    assert_eq!(deaf.send(&long), Err(Stop::TimedOut));
    control.cancel();
    assert_eq!(deaf.read_line(PATIENCE, &control), Err(Stop::Cancelled));
}

/// Starts a daemon that leaves the session and keeps the pipes, prints a line, and goes on with `then`.
fn daemon_then(marker: &str, then: &str) -> String {
    let daemon = Value::from(format!("setInterval(() => '{marker}', 1000)"));
    format!(
        "require('child_process').spawn(process.execPath, ['-e', {daemon}], {{detached: true, stdio: 'inherit'}})
        .on('spawn', () => {{ console.log('started'); {then} }})"
    )
}

#[test]
fn nothing_outlives_a_suite() {
    let own = Scratch::new().unwrap();
    let (marker, control) = (own.path().to_str().unwrap(), Control::default());
    let launch = |then| node(Profile::Suite, own.path(), &daemon_then(marker, then));
    let finished = run_to_end(&launch("process.exit(0)"), PATIENCE, &control).unwrap();
    assert_eq!((finished.success, finished.stop, finished.stdout.as_str()), (true, None, "started\n"));
    wait_until_none_has(marker);

    let mut hung = Process::spawn(&launch("")).unwrap();
    hung.read_line(PATIENCE, &control).unwrap();
    assert_eq!(processes_with(marker), 2);
    drop(hung);
    wait_until_none_has(marker);
}

#[test]
fn nothing_outlives_a_killed_quietclash() {
    if let Ok(marker) = std::env::var("KILLED_RUN_FOLDER") {
        let probe = format!("console.log('started'); setInterval(() => '{marker}', 1000)");
        let _running = [(Profile::Probe, probe), (Profile::Suite, daemon_then(&marker, ""))].map(|(profile, code)| {
            let mut process = Process::spawn(&node(profile, Path::new(&marker), &code)).unwrap();
            process.read_line(PATIENCE, &Control::default()).unwrap();
            process
        });
        println!("\nready");
        return std::thread::sleep(PATIENCE);
    }
    let own = Scratch::new().unwrap();
    let marker = own.path().to_str().unwrap();
    let mut command = again(&std::env::current_exe().unwrap(), "nothing_outlives_a_killed_quietclash");
    let mut run = command.env("KILLED_RUN_FOLDER", marker).stdout(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(run.stdout.take().unwrap()).lines().any(|line| line.unwrap() == "ready"));
    assert_eq!(processes_with(marker), 3);
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until_none_has(marker);
}

/// Makes `unshare` fail for this process and its children, as a container's default filter does.
fn forbid_namespaces() -> std::io::Result<()> {
    use libc::*;
    let step = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, 1, SYS_unshare as u32),
        step(BPF_RET | BPF_K, 0, SECCOMP_RET_ERRNO | EPERM as u32),
        step(BPF_RET | BPF_K, 0, SECCOMP_RET_ALLOW),
    ];
    let program = sock_fprog { len: 4, filter: steps.as_mut_ptr() };
    // SAFETY: the program outlives the call.
    unsafe {
        prctl(PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize);
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER as c_ulong, &raw const program);
    }
    Ok(())
}

#[test]
fn the_same_holds_for_an_ordinary_user_and_without_namespaces() {
    // Copies, since another user may not reach root's home folder.
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
    let program = folder.path().join("tests");
    assert!(Command::new("cp").arg(std::env::current_exe().unwrap()).arg(&program).status().unwrap().success());
    for namespaces in [true, false] {
        let mut command = again(&program, "each_profile_allows_only_what_it_should");
        command.args(["process::nothing_outlives_a_suite", "process::nothing_outlives_a_killed_quietclash"]);
        // SAFETY: geteuid has no preconditions, and `forbid_namespaces` only makes system calls.
        unsafe {
            if libc::geteuid() == 0 {
                command.uid(65534).gid(65534).current_dir("/").env_remove("TMPDIR");
            }
            if !namespaces {
                command.pre_exec(forbid_namespaces);
            }
        }
        let output = command.output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(said.contains("3 passed") && (namespaces || !said.contains("network namespace")), "{said}");
        println!("{said}");
    }
}

#[test]
fn node_is_found_behind_a_shim_or_said_to_be_missing() {
    if std::env::var_os("PRINT_NODE").is_some() {
        return println!("{:?}", Runtime::node(None).map(|runtime| runtime.program));
    }
    let (bin, real) = (Scratch::new().unwrap(), Runtime::node(None).unwrap().program);
    let found = || {
        let mut command = again(&std::env::current_exe().unwrap(), "node_is_found_behind_a_shim_or_said_to_be_missing");
        String::from_utf8(command.env("PATH", bin.path()).env("PRINT_NODE", "1").output().unwrap().stdout).unwrap()
    };
    assert!(found().contains("Node.js is not on PATH"));
    fs::write(bin.path().join("node"), format!("#!/bin/sh\nexec {real:?} \"$@\"\n")).unwrap();
    fs::set_permissions(bin.path().join("node"), fs::Permissions::from_mode(0o755)).unwrap();
    assert!(found().contains(&format!("Ok({real:?})")));
}
