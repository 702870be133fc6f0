//! What a process may touch, and the kernel's means of holding it to that. See `docs/confinement.md`.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(not(target_os = "linux"), test))]
#[cfg_attr(target_os = "linux", allow(dead_code))]
mod seatbelt;
mod supervisor;

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

#[cfg(target_os = "linux")]
use linux as platform;
#[cfg(not(target_os = "linux"))]
use seatbelt as platform;

#[derive(Copy, Clone, PartialEq, Eq, Debug)]
pub enum Profile {
    /// One process, with no network.
    Probe,
    /// A test run: subprocesses and a private loopback.
    Suite,
}

/// A program to run, and all that it may touch besides the system's libraries.
#[derive(Clone, Debug)]
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// The whole environment.
    pub env: Vec<(OsString, OsString)>,
    pub cwd: PathBuf,
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    pub profile: Profile,
}

/// A command that confines itself between fork and exec.
pub(super) struct Confined {
    pub command: Command,
    pub guards: Vec<&'static str>,
    /// Whether the child is a supervisor, which stops on SIGTERM and exits with 128 plus its program's signal.
    pub supervised: bool,
}

/// Whether the kernel restricts both files and the network here.
pub fn kernel_confines() -> bool {
    platform::is_available()
}

pub(super) fn confine(launch: &Launch) -> io::Result<Confined> {
    let mut confined = platform::confine(launch)?;
    confined.command.args(&launch.args).env_clear().envs(launch.env.iter().cloned()).current_dir(&launch.cwd);
    confined.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(confined)
}

/// A command in a session of its own, so with no terminal, and within the profile's resource limits.
fn bounded_command(program: &std::path::Path, profile: Profile) -> Command {
    const MIB: libc::rlim_t = 1 << 20;
    // V8 reserves far more address space than it uses, so the limit is on writable memory.
    let (memory, file_size) = match profile {
        Profile::Probe => (1536 * MIB, 256 * MIB),
        Profile::Suite => (8192 * MIB, 4096 * MIB),
    };
    let mut command = Command::new(program);
    // SAFETY: the closure only makes system calls.
    unsafe {
        command.pre_exec(move || {
            for (resource, most) in
                [(libc::RLIMIT_DATA, memory), (libc::RLIMIT_FSIZE, file_size), (libc::RLIMIT_CORE, 0)]
            {
                // This fails only where the limit is lower already.
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most });
            }
            checked(libc::setsid()).map(drop)
        });
    }
    command
}

/// A system call's result, or its error.
fn checked<T: Copy + Into<i64>>(result: T) -> io::Result<T> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
