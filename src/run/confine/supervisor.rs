//! A small process that stands between quietclash and a program, to end the program's descendants.
//!
//! It runs in the forked copy of a threaded process, so it may only make system calls.

use std::io;
use std::sync::atomic::{AtomicI32, Ordering};

use super::checked;

static SUPERVISED: AtomicI32 = AtomicI32::new(0);
static PARENT: AtomicI32 = AtomicI32::new(0);

/// Makes the supervisor look for its parent, as it also does every second.
pub const WAKE_SIGNAL: libc::c_int = libc::SIGALRM;

/// Forks, and returns in the child alone. The parent stays behind, and exits when that child does.
///
/// It kills the child on SIGTERM, and its whole process group once `parent` is gone.
pub fn stay_behind(parent: libc::pid_t) -> io::Result<()> {
    // SAFETY: every call here is async-signal-safe, and the handlers are too.
    unsafe {
        let child = checked(libc::fork())?;
        if child == 0 {
            return Ok(());
        }
        SUPERVISED.store(child, Ordering::Relaxed);
        PARENT.store(parent, Ordering::Relaxed);
        libc::signal(libc::SIGTERM, kill_supervised as *const () as libc::sighandler_t);
        libc::signal(WAKE_SIGNAL, end_if_orphaned as *const () as libc::sighandler_t);
        close_descriptors();
        end_if_orphaned(WAKE_SIGNAL);
        loop {
            let mut status = 0;
            let ended = libc::wait(&mut status);
            if ended == child {
                libc::_exit(if libc::WIFEXITED(status) {
                    libc::WEXITSTATUS(status)
                } else {
                    128 + libc::WTERMSIG(status)
                });
            }
            if ended < 0 && io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                libc::_exit(127);
            }
        }
    }
}

extern "C" fn kill_supervised(_: libc::c_int) {
    // SAFETY: kill has no preconditions.
    unsafe { libc::kill(SUPERVISED.load(Ordering::Relaxed), libc::SIGKILL) };
}

extern "C" fn end_if_orphaned(_: libc::c_int) {
    // SAFETY: these calls have no preconditions, and the process group is the one made for this program.
    unsafe {
        if libc::getppid() != PARENT.load(Ordering::Relaxed) {
            libc::kill(0, libc::SIGKILL);
        }
        libc::alarm(1);
    }
}

/// A supervisor never execs, so it would hold every pipe and lock of quietclash open.
unsafe fn close_descriptors() {
    // SAFETY: the caller uses no descriptor afterwards.
    unsafe {
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, 0, u32::MAX, 0) == 0 {
            return;
        }
        for descriptor in 0..libc::getdtablesize().min(65536) {
            libc::close(descriptor);
        }
    }
}
