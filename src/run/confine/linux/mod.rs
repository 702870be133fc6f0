//! Confinement on Linux: Landlock for files, seccomp for the rest, and namespaces around test suites.
//!
//! Everything is prepared before the fork, since the child of a threaded process may not allocate.

mod files;
mod namespaces;
mod syscalls;

use std::io;
use std::os::unix::process::CommandExt;

use self::files::FileRules;
use self::namespaces::Namespaces;
use self::syscalls::Filter;
use super::{Confined, Launch, Profile, bounded_command, checked, supervisor};

pub fn is_available() -> bool {
    files::landlock_version() > 0 && syscalls::is_available()
}

pub fn confine(launch: &Launch) -> io::Result<Confined> {
    let profile = launch.profile;
    let supervised = profile == Profile::Suite;
    let namespaces = if supervised { Namespaces::prepare(launch)? } else { None };
    let files = FileRules::prepare(launch)?;
    let mut filter = syscalls::is_available().then(|| Filter::new(profile, namespaces.is_some()));
    let in_force = [
        ("landlock", files.is_some()),
        ("seccomp", filter.is_some()),
        ("network namespace", namespaces.is_some()),
        ("process namespace", namespaces.is_some()),
    ];
    let parent = std::process::id() as libc::pid_t;
    let restrict = move || {
        signal_when_orphaned(if supervised { supervisor::WAKE_SIGNAL } else { libc::SIGKILL }, parent)?;
        match &namespaces {
            Some(namespaces) => namespaces.enter(parent)?,
            None if supervised => supervisor::stay_behind(parent)?,
            None => {}
        }
        drop_privileges()?;
        files.as_ref().map_or(Ok(()), |files| files.enforce(profile))?;
        filter.as_mut().map_or(Ok(()), Filter::enforce)
    };
    let mut command = bounded_command(&launch.program, profile);
    // SAFETY: `restrict` only makes system calls.
    unsafe { command.pre_exec(restrict) };
    let guards = in_force.into_iter().filter_map(|(guard, applies)| applies.then_some(guard)).collect();
    Ok(Confined { command, guards, supervised })
}

fn signal_when_orphaned(signal: libc::c_int, parent: libc::pid_t) -> io::Result<()> {
    // SAFETY: neither call takes a pointer.
    unsafe {
        checked(libc::prctl(libc::PR_SET_PDEATHSIG, signal as libc::c_ulong))?;
        if libc::getppid() == parent { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::ESRCH)) }
    }
}

/// Root keeps only its way past file modes, which Landlock bounds, since a container's project often has another owner.
fn drop_privileges() -> io::Result<()> {
    const CAPABILITY_VERSION_3: u32 = 0x2008_0522;
    const DAC_OVERRIDE: u32 = 1 << 1;
    let mut header = [CAPABILITY_VERSION_3, 0];
    // The effective, permitted and inheritable sets: low words, then high words.
    let mut sets = [0u32; 6];
    // SAFETY: both arrays have the kernel's layout, and outlive the calls.
    unsafe {
        checked(libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()))?;
        let kept = if libc::geteuid() == 0 { sets[1] & DAC_OVERRIDE } else { 0 };
        checked(libc::syscall(libc::SYS_capset, header.as_mut_ptr(), [kept, kept, 0, 0, 0, 0].as_ptr()))?;
        checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize))?;
        // Whoever started quietclash may have left it descriptors that survive an exec.
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC);
    }
    Ok(())
}
