//! The life of a confined child: started from a thread that never ends, killed with its group, and reaped.

use std::io;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

const REAP_INTERVAL: Duration = Duration::from_millis(50);
/// How long a supervisor gets to see its descendants out.
const SUPERVISOR_GRACE: Duration = Duration::from_secs(1);

enum Chore {
    Spawn(Box<Command>, mpsc::Sender<io::Result<Child>>),
    Reap(Child),
}

/// The kernel signals a child when the thread that started it ends, so one lasting thread starts them all.
static KEEPER: LazyLock<mpsc::Sender<Chore>> = LazyLock::new(|| {
    let (sender, chores) = mpsc::channel();
    std::thread::spawn(move || {
        let mut dying: Vec<Child> = Vec::new();
        loop {
            match chores.recv_timeout(if dying.is_empty() { Duration::MAX } else { REAP_INTERVAL }) {
                Ok(Chore::Spawn(mut command, reply)) => drop(reply.send(command.spawn())),
                Ok(Chore::Reap(child)) => dying.push(child),
                Err(_) => {}
            }
            dying.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        }
    });
    sender
});

#[derive(Copy, Clone, PartialEq, Eq)]
pub enum Ending {
    Code(i32),
    Signal(i32),
}

/// A child and its process group, killed on drop.
pub struct Group {
    /// Not reaped before the drop, so that its id cannot pass to another process.
    leader: Option<Child>,
    id: libc::pid_t,
    supervised: bool,
}

impl Group {
    /// Starts a command whose three streams are pipes.
    pub fn spawn(command: Command, supervised: bool) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        let (reply, spawned) = mpsc::channel();
        let _ = KEEPER.send(Chore::Spawn(Box::new(command), reply));
        let mut child = spawned.recv().map_err(io::Error::other)??;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let group = Self { id: child.id() as libc::pid_t, leader: Some(child), supervised };
        match pipes {
            (Some(stdin), Some(stdout), Some(stderr)) => Ok((group, stdin, stdout, stderr)),
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    /// How the program ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        // SAFETY: a zeroed siginfo is valid, and waitid fills in the fields that are read.
        let (code, status) = unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_PID, self.id as libc::id_t, &mut info, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT);
            (info.si_pid() == self.id).then(|| (info.si_code, info.si_status()))?
        };
        Some(match (code, status) {
            (libc::CLD_EXITED, 129..160) if self.supervised => Ending::Signal(status - 128),
            (libc::CLD_EXITED, _) => Ending::Code(status),
            _ => Ending::Signal(status),
        })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: kill has no preconditions, and the id is still this child's.
        let signal = |target, signal| unsafe { libc::kill(target, signal) };
        if self.supervised {
            // A suite that is still writing would get in the way of removing its folder.
            signal(self.id, libc::SIGTERM);
            let asked = Instant::now();
            while self.ending().is_none() && asked.elapsed() < SUPERVISOR_GRACE {
                std::thread::sleep(Duration::from_micros(500));
            }
        }
        signal(-self.id, libc::SIGKILL);
        if let Some(leader) = self.leader.take() {
            let _ = KEEPER.send(Chore::Reap(leader));
        }
    }
}
