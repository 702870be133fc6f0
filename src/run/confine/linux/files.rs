//! The Landlock rules: which files a process may read and write.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::LazyLock;

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};

use crate::run::confine::{Launch, Profile, checked};

const NEWEST_KNOWN: ABI = ABI::V9;

/// Not all of /usr, since containers keep projects in /usr/src.
const SYSTEM: &str = "/bin /lib /lib32 /lib64 /usr/bin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/share \
    /usr/local/lib /usr/local/lib64 /nix/store /gnu/store /etc/ld.so.cache /etc/localtime /etc/ssl/openssl.cnf \
    /etc/pki/tls/openssl.cnf /etc/pki/tls/openssl.d /etc/crypto-policies /dev/zero /dev/random /dev/urandom \
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu";

const SYSTEM_FOR_SUITES: &str = "/sbin /usr/sbin /usr/include /usr/local/bin /usr/local/include /usr/local/libexec \
    /usr/local/share /etc/alternatives /etc/ld.so.conf /etc/ld.so.conf.d /etc/hosts /etc/host.conf /etc/gai.conf \
    /etc/nsswitch.conf /etc/passwd /etc/group /etc/services /etc/protocols /etc/mime.types /etc/os-release \
    /etc/ssl/certs /etc/pki/ca-trust /etc/fonts /sys/fs/cgroup /sys/kernel/mm/transparent_hugepage";

/// The kernel's Landlock ABI; 0 without Landlock.
pub fn landlock_version() -> i64 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the kernel reads no attributes.
    static VERSION: LazyLock<i64> = LazyLock::new(|| {
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) }.max(0)
    });
    *VERSION
}

pub struct FileRules(OwnedFd);

impl FileRules {
    /// `None` where the kernel has no Landlock. Paths that do not exist are passed over.
    pub fn prepare(launch: &Launch) -> io::Result<Option<Self>> {
        let build = || -> Result<_, RulesetError> {
            let (read, all) = (AccessFs::from_read(NEWEST_KNOWN), AccessFs::from_all(NEWEST_KNOWN));
            let more = if launch.profile == Profile::Suite { SYSTEM_FOR_SUITES } else { "" };
            Ruleset::default()
                .handle_access(all)?
                .scope(Scope::from_all(NEWEST_KNOWN))?
                .create()?
                .add_rules(path_beneath_rules(SYSTEM.split_whitespace().chain(more.split_whitespace()), read))?
                .add_rules(path_beneath_rules(launch.readable.iter().chain([&launch.program]), read))?
                .add_rules(path_beneath_rules(["/dev/null"], all))?
                .add_rules(path_beneath_rules(&launch.writable, all & !(AccessFs::MakeChar | AccessFs::MakeBlock)))
        };
        Ok(Option::<OwnedFd>::from(build().map_err(io::Error::other)?).map(Self))
    }

    /// Runs in the child, since only there does /proc show the right process.
    pub fn enforce(&self, profile: Profile) -> io::Result<()> {
        #[repr(C, packed)]
        struct PathBeneath {
            access: u64,
            folder: libc::c_int,
        }
        const PATH_BENEATH: u32 = 1;
        // A suite's subprocesses each need their own entry. Landlock still hides others' environment and memory.
        let processes = if profile == Profile::Suite { c"/proc" } else { c"/proc/self" };
        // SAFETY: the path and the rule outlive the calls, and the rule has the kernel's layout.
        unsafe {
            if let Ok(folder) = checked(libc::open(processes.as_ptr(), libc::O_PATH | libc::O_CLOEXEC)) {
                let rule = PathBeneath { access: (AccessFs::ReadFile | AccessFs::ReadDir).bits(), folder };
                checked(libc::syscall(
                    libc::SYS_landlock_add_rule,
                    self.0.as_raw_fd(),
                    PATH_BENEATH,
                    &raw const rule,
                    0,
                ))?;
            }
            checked(libc::syscall(libc::SYS_landlock_restrict_self, self.0.as_raw_fd(), 0)).map(drop)
        }
    }
}
