//! Confinement on macOS, through `sandbox-exec`.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use super::{Confined, Launch, Profile, bounded_command, supervisor};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

const COMMON_RULES: &str = r#"(version 1)
(deny default)
(allow file-read-metadata sysctl-read process-exec)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* file-map-executable
  (literal "/" "/dev/random" "/dev/urandom" "/dev/zero" "/private/etc/localtime" "/private/etc/hosts")
  (subpath "/System/Library" "/System/Cryptexes" "/System/Volumes/Preboot/Cryptexes" "/Library/Apple"
    "/Library/Developer/CommandLineTools" "/Applications/Xcode.app" "/bin" "/usr/bin" "/usr/lib" "/usr/libexec"
    "/usr/share" "/private/var/db/dyld" "/private/var/db/timezone" "/private/var/select" "/private/etc/ssl"
    "/nix/store"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
"#;

pub fn is_available() -> bool {
    Path::new(SANDBOX_EXEC).exists()
}

pub fn confine(launch: &Launch) -> io::Result<Confined> {
    let (program, guards) =
        if is_available() { (Path::new(SANDBOX_EXEC), vec!["seatbelt"]) } else { (launch.program.as_path(), vec![]) };
    let mut command = bounded_command(program, launch.profile);
    if is_available() {
        command.args(arguments(launch));
    }
    let parent = std::process::id() as libc::pid_t;
    // SAFETY: the supervisor only makes system calls.
    unsafe { command.pre_exec(move || supervisor::stay_behind(parent)) };
    Ok(Confined { command, guards, supervised: true })
}

/// Paths go in as parameters, so that none is ever read as part of a rule.
fn arguments(launch: &Launch) -> Vec<OsString> {
    let mut rules = COMMON_RULES.to_owned();
    if launch.profile == Profile::Suite {
        rules += "(allow process-fork)\n";
    }
    let readable = launch.readable.iter().chain([&launch.program]).map(|path| (path, ""));
    let paths = readable.chain(launch.writable.iter().map(|path| (path, " file-write*")));
    let existing = paths.filter_map(|(path, more): (&PathBuf, _)| Some((path.canonicalize().ok()?, more)));
    let mut arguments = Vec::new();
    for (index, (path, more)) in existing.enumerate() {
        rules += &format!("(allow file-read* file-map-executable{more} (subpath (param \"PATH{index}\")))\n");
        let mut parameter = OsString::from(format!("PATH{index}="));
        parameter.push(path);
        arguments.extend(["-D".into(), parameter]);
    }
    arguments.extend(["-p".into(), rules.into(), launch.program.clone().into()]);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_never_part_of_the_rules() {
        let folder = tempfile::Builder::new().prefix("\")(allow default)").tempdir().unwrap();
        let (cwd, writable) = (PathBuf::from("/"), vec![folder.path().to_owned()]);
        let launch = Launch {
            program: "/bin/sh".into(),
            args: vec![],
            env: vec![],
            cwd,
            readable: vec![],
            writable,
            profile: Profile::Probe,
        };
        let arguments = arguments(&launch);
        let rules = arguments[arguments.len() - 2].to_str().unwrap();
        assert!(rules.ends_with("file-write* (subpath (param \"PATH1\")))\n") && !rules.contains("allow default"));
        assert!(arguments[3].to_str().unwrap().contains("allow default"));
    }
}
