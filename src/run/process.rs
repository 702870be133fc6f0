//! Talking to a confined process, with bounds on time and output.

use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::process::{ChildStderr, ChildStdin, ChildStdout};
use std::time::{Duration, Instant};

use super::child::{Ending, Group};
use super::confine::{Launch, confine};
use crate::control::Control;
use crate::error::{Error, Result};

const MAX_LINE: usize = 16 << 20;
const MAX_OUTPUT: usize = 64 << 20;
const KEPT_STDERR: usize = 1 << 20;
const QUOTED_LINES: usize = 12;
const QUOTED_LINE_LENGTH: usize = 240;
/// How soon a cancellation, or an exit that leaves the pipes open, is noticed.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const SEND_PATIENCE: Duration = Duration::from_secs(5);
const OUT_OF_MEMORY: [&str; 5] = ["out of memory", "allocation failed", "bad_alloc", "memoryerror", "process oom"];

/// Why a process gave no answer.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Stop {
    TimedOut,
    Cancelled,
    Flooded,
    /// How it ended, and its last words.
    Exited(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::TimedOut => "did not finish in time",
            Self::Cancelled => "was cancelled",
            Self::Flooded => "wrote too much output",
            Self::Exited(how) => how,
        })
    }
}

/// A confined process. It dies with its descendants on drop, and when quietclash does.
pub struct Process {
    group: Group,
    guards: Vec<&'static str>,
    stdin: Option<ChildStdin>,
    stdout: Stream<ChildStdout>,
    stderr: Stream<ChildStderr>,
    /// What stderr has lost from its start since the last line was read.
    stderr_dropped: usize,
}

struct Stream<Pipe> {
    /// `None` once it has ended.
    pipe: Option<Pipe>,
    bytes: Vec<u8>,
}

impl<Pipe: Read> Stream<Pipe> {
    fn take_available(&mut self) {
        const BURST: u64 = 1 << 20;
        let Some(pipe) = &mut self.pipe else { return };
        match pipe.take(BURST).read_to_end(&mut self.bytes) {
            Ok(count) if count as u64 == BURST => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.pipe = None,
        }
    }
}

impl Process {
    pub fn spawn(launch: &Launch) -> Result<Self> {
        let start = || -> io::Result<Self> {
            let confined = confine(launch)?;
            let (group, stdin, stdout, stderr) = Group::spawn(confined.command, confined.supervised)?;
            for pipe in [stdin.as_raw_fd(), stdout.as_raw_fd(), stderr.as_raw_fd()] {
                // SAFETY: the descriptor is open. The child's ends are separate, and stay blocking.
                unsafe { libc::fcntl(pipe, libc::F_SETFL, libc::O_NONBLOCK) };
            }
            Ok(Self {
                group,
                guards: confined.guards,
                stdin: Some(stdin),
                stdout: Stream { pipe: Some(stdout), bytes: Vec::new() },
                stderr: Stream { pipe: Some(stderr), bytes: Vec::new() },
                stderr_dropped: 0,
            })
        };
        start().map_err(Error::io(format!("could not start {}", launch.program.display())))
    }

    /// The kernel's guards that are in force.
    pub fn guards(&self) -> Vec<String> {
        self.guards.iter().map(|guard| guard.to_string()).collect()
    }

    /// Writes to stdin. Gives up on a child that takes nothing for five seconds.
    pub fn send(&mut self, mut bytes: &[u8]) -> Result<(), Stop> {
        let mut deadline = Instant::now() + SEND_PATIENCE;
        while !bytes.is_empty() {
            match self.stdin.as_mut().map(|stdin| stdin.write(bytes)) {
                Some(Ok(count)) => (bytes, deadline) = (&bytes[count..], Instant::now() + SEND_PATIENCE),
                blocked => {
                    if !matches!(blocked, Some(Err(error)) if error.kind() == ErrorKind::WouldBlock) {
                        self.stdin = None;
                    }
                    if let Some(ending) = self.wait_for_activity(deadline, true)? {
                        return Err(self.exited(ending));
                    }
                }
            }
        }
        Ok(())
    }

    /// The next line of stdout, without its newline. The control's deadline counts as a timeout too.
    pub fn read_line(&mut self, timeout: Duration, control: &Control) -> Result<Vec<u8>, Stop> {
        let deadline = Instant::now() + timeout.min(control.remaining());
        let (mut searched, mut ending) = (0, None);
        loop {
            if control.is_cancelled() {
                return Err(Stop::Cancelled);
            }
            let unread = &mut self.stdout.bytes;
            let newline = unread[searched..].iter().position(|&byte| byte == b'\n').map(|offset| searched + offset);
            searched = newline.unwrap_or(unread.len());
            if searched > MAX_LINE {
                return Err(Stop::Flooded);
            }
            if newline.is_some() {
                let line = unread[..searched].to_vec();
                unread.drain(..=searched);
                self.stderr_dropped = 0;
                return Ok(line);
            }
            if let Some(ending) = ending {
                return Err(self.exited(ending));
            }
            ending = self.wait_for_activity(deadline, false)?;
        }
    }

    /// Waits briefly and takes what was written. Returns an ending only once the output before it has been taken.
    fn wait_for_activity(&mut self, deadline: Instant, is_sending: bool) -> Result<Option<Ending>, Stop> {
        let watch = |fd: Option<i32>, events| libc::pollfd { fd: fd.unwrap_or(-1), events, revents: 0 };
        let mut watched = [
            watch(self.stdout.pipe.as_ref().map(AsRawFd::as_raw_fd), libc::POLLIN),
            watch(self.stderr.pipe.as_ref().map(AsRawFd::as_raw_fd), libc::POLLIN),
            watch(self.stdin.as_ref().filter(|_| is_sending).map(AsRawFd::as_raw_fd), libc::POLLOUT),
        ];
        let left = deadline.saturating_duration_since(Instant::now());
        // A closed stdout usually means that the exit is a moment away.
        let interval = if self.stdout.pipe.is_some() { left.min(POLL_INTERVAL).as_millis().max(1) } else { 1 };
        // SAFETY: the count is the array's own.
        unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as libc::nfds_t, interval as libc::c_int) };
        let ending = self.group.ending();
        if ending.is_some() || watched[0].revents != 0 {
            self.stdout.take_available();
        }
        if ending.is_some() || watched[1].revents != 0 {
            self.stderr.take_available();
        }
        if self.stderr.bytes.len() > 2 * KEPT_STDERR {
            self.stderr_dropped += self.stderr.bytes.drain(..self.stderr.bytes.len() - KEPT_STDERR).len();
        }
        if self.stdout.bytes.len().max(self.stderr_dropped) > MAX_OUTPUT {
            return Err(Stop::Flooded);
        }
        if ending.is_none() && left.is_zero() { Err(Stop::TimedOut) } else { Ok(ending) }
    }

    fn exited(&self, ending: Ending) -> Stop {
        let stderr = String::from_utf8_lossy(&self.stderr.bytes);
        let last_words = last_words(&stderr);
        let lowercase = last_words.to_lowercase();
        let how = match ending {
            _ if OUT_OF_MEMORY.iter().any(|sign| lowercase.contains(sign)) => {
                return Stop::Exited("ran out of memory".into());
            }
            Ending::Code(code) => format!("exited with status {code}"),
            Ending::Signal(libc::SIGXFSZ) => "wrote too large a file".into(),
            Ending::Signal(signal) => format!("was killed by signal {signal}"),
        };
        Stop::Exited(if last_words.is_empty() { how } else { format!("{how}: {last_words}") })
    }
}

/// The end of a program's output, without stack frames.
pub(super) fn last_words(output: &str) -> String {
    let is_frame = |line: &str| {
        line.starts_with("at ")
            || line.starts_with("Node.js v")
            || line.split_once(": 0x").is_some_and(|(number, _)| number.parse::<u32>().is_ok())
    };
    let telling = output.lines().rev().map(str::trim).filter(|line| !line.is_empty() && !is_frame(line));
    let mut lines: Vec<&str> =
        telling.map(|line| &line[..line.floor_char_boundary(QUOTED_LINE_LENGTH)]).take(QUOTED_LINES).collect();
    lines.reverse();
    lines.join("\n")
}

/// A whole run of a program.
#[derive(Debug)]
pub struct Finished {
    pub success: bool,
    /// `None` when the program exited by itself, with whatever status.
    pub stop: Option<Stop>,
    pub stdout: String,
    /// The last megabyte or more.
    pub stderr: String,
    pub guards: Vec<String>,
}

/// Runs a program with an empty stdin until it exits or is stopped, and then kills its descendants.
pub fn run_to_end(launch: &Launch, timeout: Duration, control: &Control) -> Result<Finished> {
    let deadline = Instant::now() + timeout.min(control.remaining());
    let mut process = Process::spawn(launch)?;
    process.stdin = None;
    let (success, stop) = loop {
        match process.wait_for_activity(deadline, false) {
            Ok(Some(Ending::Code(code))) => break (code == 0, None),
            Ok(Some(crash)) => break (false, Some(process.exited(crash))),
            _ if control.is_cancelled() => break (false, Some(Stop::Cancelled)),
            Ok(None) => {}
            Err(stop) => break (false, Some(stop)),
        }
    };
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok(Finished {
        success,
        stop,
        stdout: text(&process.stdout.bytes),
        stderr: text(&process.stderr.bytes),
        guards: process.guards(),
    })
}
