//! A suite's own network, process table and view of the disks, where the system allows namespaces.

use std::ffi::{CStr, CString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::null;
use std::sync::LazyLock;

use libc::{CLONE_NEWIPC, CLONE_NEWNET, CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWUSER};

use crate::run::confine::{Launch, checked, supervisor};

const MAX_TASKS: libc::rlim_t = 4096;

pub struct Namespaces {
    identity: &'static Identity,
    writable: Vec<CString>,
    cwd: CString,
}

/// The user and group maps of a user namespace, which root does without.
struct Identity(Option<[String; 2]>);

/// Found by trial, since some systems let a user make a namespace and then deny every use of it.
static IDENTITY: LazyLock<Option<Identity>> = LazyLock::new(|| {
    // SAFETY: these calls have no preconditions.
    let ids = unsafe { [libc::geteuid(), libc::getegid()] };
    let as_root = (ids[0] == 0).then_some(Identity(None));
    as_root.into_iter().chain([Identity(Some(ids.map(|id| format!("{id} {id} 1"))))]).find(Identity::can_unshare)
});

impl Identity {
    fn can_unshare(&self) -> bool {
        let mut status = 0;
        // SAFETY: the child only makes system calls, and then exits.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(i32::from(self.unshare().is_err())),
                child => child > 0 && libc::waitpid(child, &mut status, 0) == child && status == 0,
            }
        }
    }

    fn unshare(&self) -> io::Result<()> {
        let user = if self.0.is_some() { CLONE_NEWUSER } else { 0 };
        // SAFETY: the strings are terminated, and the other pointers may be null.
        unsafe {
            checked(libc::unshare(user | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC))?;
            if let Some([user_map, group_map]) = &self.0 {
                write_setting(c"/proc/self/setgroups", "deny")?;
                write_setting(c"/proc/self/uid_map", user_map)?;
                write_setting(c"/proc/self/gid_map", group_map)?;
                // In a user namespace this counts the suite's own tasks alone.
                libc::setrlimit(libc::RLIMIT_NPROC, &libc::rlimit { rlim_cur: MAX_TASKS, rlim_max: MAX_TASKS });
            }
            // Without this, the mounts made later would show on the host.
            checked(libc::mount(null(), c"/".as_ptr(), null(), libc::MS_REC | libc::MS_PRIVATE, null()))?;
        }
        // Landlock does not cover modes, owners or times, and a read-only mount does.
        set_read_only(c"/", libc::AT_RECURSIVE, true)?;
        raise_loopback()
    }
}

impl Namespaces {
    pub fn prepare(launch: &Launch) -> io::Result<Option<Self>> {
        let Some(identity) = IDENTITY.as_ref() else { return Ok(None) };
        let c_path = |path: &PathBuf| CString::new(path.as_os_str().as_bytes());
        let writable = launch.writable.iter().filter(|path| path.exists()).map(c_path).collect::<Result<_, _>>()?;
        Ok(Some(Self { identity, writable, cwd: c_path(&launch.cwd)? }))
    }

    /// Returns in a grandchild. Its parent is the namespace's first process, whose end kills all the others.
    pub fn enter(&self, parent: libc::pid_t) -> io::Result<()> {
        self.identity.unshare()?;
        supervisor::stay_behind(parent)?;
        self.mount_writable()?;
        // SAFETY: the strings are terminated, and the last pointer may be null.
        unsafe {
            // A container may refuse this. The host's process list then stays visible.
            let flags = libc::MS_RDONLY | libc::MS_NOSUID | libc::MS_NODEV | libc::MS_NOEXEC;
            libc::mount(c"proc".as_ptr(), c"/proc".as_ptr(), c"proc".as_ptr(), flags, null());
            checked(libc::chdir(self.cwd.as_ptr()))?;
            checked(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong))?;
        }
        // Seen from inside, a parent outside the namespace has the id 0.
        supervisor::stay_behind(0)
    }

    fn mount_writable(&self) -> io::Result<()> {
        for path in &self.writable {
            // SAFETY: the path is terminated, and a bind mount takes no type or data.
            checked(unsafe {
                libc::mount(path.as_ptr(), path.as_ptr(), null(), libc::MS_BIND | libc::MS_REC, null())
            })?;
            set_read_only(path, 0, false)?;
        }
        Ok(())
    }
}

fn set_read_only(path: &CStr, flags: libc::c_int, read_only: bool) -> io::Result<()> {
    // The attributes to set and to clear, then two that are unused. Bit 0 is "read-only".
    let change: [u64; 4] = [read_only.into(), (!read_only).into(), 0, 0];
    let size = size_of_val(&change);
    // SAFETY: `change` has the kernel's layout and the size given.
    checked(unsafe { libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, &change, size) })
        .map(drop)
}

fn write_setting(path: &CStr, value: &str) -> io::Result<()> {
    // SAFETY: the path is terminated, and the length is the value's own.
    unsafe {
        let file = checked(libc::open(path.as_ptr(), libc::O_WRONLY | libc::O_CLOEXEC))?;
        checked(libc::write(file, value.as_ptr().cast(), value.len()) as i64)?;
        // A mount cannot become read-only while a file on it is open for writing.
        checked(libc::close(file)).map(drop)
    }
}

fn raise_loopback() -> io::Result<()> {
    // SAFETY: a zeroed request is valid, and outlives the call.
    unsafe {
        let socket = checked(libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0))?;
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_RUNNING) as libc::c_short;
        checked(libc::ioctl(socket, libc::SIOCSIFFLAGS as _, &request)).map(drop)
    }
}
