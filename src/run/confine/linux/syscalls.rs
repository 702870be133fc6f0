//! The seccomp filter: system calls that reach past what Landlock covers.
//!
//! The program is assembled here because it needs a range test, and the child's own process id.

use std::io;
use std::sync::LazyLock;

use libc::*;

use super::files::landlock_version;
use crate::run::confine::{Profile, checked};

/// `AUDIT_ARCH_*`. Calls made under any other convention have other numbers, and are all denied.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xC000_003E } else { 0xC000_00B7 };
const FCHMODAT2: c_long = 452;
/// Later calls, and x32's, get ENOSYS, as on an older kernel.
const NEWEST_REVIEWED: u32 = 462;
/// Stands for the child's process id until it has one.
const OWN_ID: u32 = 0x7FFF_FFFE;
const SETOWN_EX: c_int = 15;
const SET_FILE_FLAGS: [c_int; 2] = [0x4008_6602, 0x401C_5820];
const LANDLOCK_WITH_UNIX_SOCKETS: i64 = 9;

#[rustfmt::skip]
const NEVER: &[c_long] = &[
    SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_getfd, SYS_process_madvise, SYS_unshare,
    SYS_setns, SYS_mount, SYS_umount2, SYS_mount_setattr, SYS_open_tree, SYS_fsopen, SYS_open_by_handle_at, SYS_bpf,
    SYS_perf_event_open, SYS_userfaultfd, SYS_keyctl, SYS_add_key, SYS_request_key, SYS_syslog,
];
/// Their arguments lie in memory, where a filter cannot look. On ENOSYS callers use the older calls.
const OPAQUE: &[c_long] = &[SYS_clone3, SYS_openat2, SYS_io_uring_setup];
#[rustfmt::skip]
const SHARED_WITH_HOST: &[c_long] = &[
    SYS_shmget, SYS_shmat, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl, SYS_msgget, SYS_msgsnd,
    SYS_msgrcv, SYS_msgctl, SYS_mq_open, SYS_mq_unlink, SYS_setpriority, SYS_ioprio_set,
];
#[rustfmt::skip]
const NOT_IN_PROBES: &[c_long] = &[
    SYS_connect, SYS_bind, SYS_pidfd_send_signal, SYS_memfd_create, SYS_truncate, SYS_fchmod, SYS_fchmodat, FCHMODAT2,
    SYS_fchown, SYS_fchownat, SYS_utimensat, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr,
    SYS_lremovexattr, SYS_fremovexattr, SYS_inotify_add_watch,
];
#[cfg(target_arch = "x86_64")]
const OLDER_NOT_IN_PROBES: &[c_long] =
    &[SYS_fork, SYS_vfork, SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_NOT_IN_PROBES: &[c_long] = &[];
#[rustfmt::skip]
const AIMED_AT_A_PROCESS: &[c_long] = &[
    SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo, SYS_sched_setaffinity,
    SYS_sched_setscheduler, SYS_sched_setparam, SYS_sched_setattr,
];

pub fn is_available() -> bool {
    static AVAILABLE: LazyLock<bool> = LazyLock::new(|| {
        // SAFETY: a kernel with seccomp filters faults on the null program, and installs nothing.
        let tried = checked(unsafe { prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER as c_ulong, 0usize) });
        tried.is_err_and(|error| error.raw_os_error() == Some(EFAULT))
    });
    cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) && *AVAILABLE
}

/// The low word of one argument, under a mask.
#[derive(Copy, Clone)]
struct Argument(u32, c_int);

enum Deny<'a> {
    If(Argument, &'a [c_int]),
    Unless(Argument, &'a [c_int]),
}

pub struct Filter(Vec<sock_filter>);

impl Filter {
    pub fn new(profile: Profile, has_namespaces: bool) -> Self {
        let first = Argument(0, !0);
        let mut filter = Self(vec![
            load(4),
            jump(BPF_JEQ, ARCHITECTURE, 1, 0),
            fail(ENOSYS),
            load(0),
            jump(BPF_JGT, NEWEST_REVIEWED, 0, 1),
            fail(ENOSYS),
        ]);
        filter.answer(NEVER, EPERM);
        filter.answer(OPAQUE, ENOSYS);
        filter.deny(SYS_ioctl, Deny::If(Argument(1, !0), &SET_FILE_FLAGS));
        // Landlock before its third version lets a read-only open truncate.
        filter.deny(SYS_openat, Deny::If(Argument(2, O_ACCMODE | O_TRUNC), &[O_TRUNC, O_ACCMODE | O_TRUNC]));
        #[cfg(target_arch = "x86_64")]
        filter.deny(SYS_open, Deny::If(Argument(1, O_ACCMODE | O_TRUNC), &[O_TRUNC, O_ACCMODE | O_TRUNC]));
        // A datagram pair could send to any named socket.
        filter.deny(SYS_socketpair, Deny::Unless(Argument(1, 0xF), &[SOCK_STREAM, SOCK_SEQPACKET]));
        if has_namespaces {
            let families = [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK];
            let skipped = usize::from(landlock_version() < LANDLOCK_WITH_UNIX_SOCKETS);
            filter.deny(SYS_socket, Deny::Unless(first, &families[skipped..]));
        } else {
            filter.answer(&[SYS_socket], EPERM);
            filter.answer(SHARED_WITH_HOST, EPERM);
            filter.deny(SYS_prlimit64, Deny::Unless(first, &[0]));
        }
        match profile {
            Profile::Probe => {
                filter.answer(NOT_IN_PROBES, EPERM);
                filter.answer(OLDER_NOT_IN_PROBES, EPERM);
                filter.deny(SYS_clone, Deny::If(Argument(0, CLONE_THREAD), &[0]));
                for &call in AIMED_AT_A_PROCESS {
                    filter.deny(call, Deny::Unless(first, &[0, OWN_ID as c_int]));
                }
                filter.deny(SYS_fcntl, Deny::If(Argument(1, !0), &[F_SETOWN, SETOWN_EX]));
                filter.deny(SYS_prctl, Deny::If(first, &[PR_SET_PDEATHSIG]));
                // The memory limit does not count shared pages.
                filter.deny(SYS_mmap, Deny::If(Argument(3, MAP_SHARED | MAP_ANONYMOUS), &[MAP_SHARED | MAP_ANONYMOUS]));
            }
            Profile::Suite if has_namespaces => {}
            Profile::Suite => {
                // These seem to succeed, and every descendant stays in the group that is killed at the end.
                filter.answer(&[SYS_setsid, SYS_setpgid], 0);
                filter.deny(SYS_kill, Deny::If(first, &[-1]));
            }
        }
        filter.0.push(allow());
        filter
    }

    fn answer(&mut self, calls: &[c_long], errno: c_int) {
        self.0.extend(calls.iter().flat_map(|&call| [jump(BPF_JEQ, call as u32, 0, 1), fail(errno)]));
    }

    /// Decides `call` for good, so each call may have one such rule.
    fn deny(&mut self, call: c_long, when: Deny) {
        let (Argument(index, mask), values, outcomes) = match when {
            Deny::If(argument, values) => (argument, values, [allow(), fail(EPERM)]),
            Deny::Unless(argument, values) => (argument, values, [fail(EPERM), allow()]),
        };
        let count = values.len() as u8;
        let masked = statement(BPF_ALU | BPF_AND | BPF_K, mask as u32);
        self.0.extend([jump(BPF_JEQ, call as u32, 0, count + 4), load(16 + 8 * index), masked]);
        self.0.extend(values.iter().zip(0..).map(|(&value, nth)| jump(BPF_JEQ, value as u32, count - nth, 0)));
        self.0.extend(outcomes);
    }

    /// Runs in the child.
    pub fn enforce(&mut self) -> io::Result<()> {
        self.0.iter_mut().filter(|step| step.k == OWN_ID).for_each(|step| step.k = std::process::id());
        let program = sock_fprog { len: self.0.len() as u16, filter: self.0.as_mut_ptr() };
        // SAFETY: the program outlives the call, which copies it.
        checked(unsafe { prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER as c_ulong, &raw const program) }).map(drop)
    }
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

/// Loads a word of `seccomp_data`: the call at 0, the architecture at 4, and the arguments from 16.
fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn jump(test: u32, value: u32, skip_if_true: u8, skip_if_false: u8) -> sock_filter {
    sock_filter { jt: skip_if_true, jf: skip_if_false, ..statement(BPF_JMP | test | BPF_K, value) }
}

fn fail(errno: c_int) -> sock_filter {
    statement(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | errno as u32)
}

fn allow() -> sock_filter {
    statement(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
}
