//! A real PostgreSQL on loopback, which takes only TLS and passwords, and clones that join its rooms.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::program::{Finished, command, eventually, finish};
use super::repo::TestRepo;

pub const PASSWORD: &str = "made-up-password";

pub struct Postgres {
    folder: tempfile::TempDir,
    pub port: u16,
    server: Option<Child>,
}

impl Postgres {
    /// With the logins `shop` and `bank`.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        if folder.path().metadata().unwrap().uid() == 0 {
            // PostgreSQL refuses to run as root.
            let nobody = |flag| finish(Command::new("id").args([flag, "nobody"])).stdout.trim().parse().ok();
            chown(&folder, nobody("-u"), nobody("-g")).unwrap();
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut postgres = Self { folder, port, server: None };
        let run = |program, arguments: &str| finish(postgres.command(program).args(arguments.split(' '))).exits(0);
        run("initdb", "-D data -U admin -E UTF8 --no-locale --no-sync");
        let key = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        run("openssl", &format!("{key} -subj /CN=authority -keyout ca.key -out ca.crt"));
        let names = "-subj /CN=server -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        run("openssl", &format!("{key} {names} -CA ca.crt -CAkey ca.key -keyout data/server.key -out data/server.crt"));
        fs::set_permissions(postgres.path("data/server.key"), fs::Permissions::from_mode(0o600)).unwrap();
        let rules = "local all admin trust\nhostssl all shop,bank 127.0.0.1/32 scram-sha-256\n";
        fs::write(postgres.path("data/pg_hba.conf"), rules).unwrap();
        postgres.start();
        for login in ["shop", "bank"] {
            postgres.sql(&format!(
                "CREATE ROLE {login} LOGIN PASSWORD '{PASSWORD}'; GRANT CREATE ON DATABASE postgres TO {login}"
            ));
        }
        postgres
    }

    pub fn start(&mut self) {
        // After a crash it refuses to start until the last of its old processes has gone.
        eventually(|| {
            if self.server.as_mut().is_none_or(|server| server.try_wait().unwrap().is_some()) {
                let mut server = self.command("postgres");
                server
                    .args(["-D", "data", "-h", "127.0.0.1", "-l", "-c", "shared_buffers=16MB", "-k"])
                    .arg(self.folder.path());
                self.server = Some(server.stderr(Stdio::null()).spawn().unwrap());
            }
            self.try_sql("admin", "SELECT").status == 0
        });
    }

    /// As a power cut would: SIGKILL to the server and to each of its children.
    pub fn kill(&mut self) {
        let mut server = self.server.take().unwrap();
        let children = finish(Command::new("pgrep").args(["-P", &server.id().to_string()])).stdout;
        server.kill().unwrap();
        for child in children.lines() {
            // SAFETY: kill has no preconditions.
            unsafe { libc::kill(child.parse().unwrap(), libc::SIGKILL) };
        }
        server.wait().unwrap();
    }

    pub fn url(&self, login: &str) -> String {
        format!("postgres://{login}@127.0.0.1:{}/postgres?sslrootcert={}", self.port, self.path("ca.crt").display())
    }

    pub fn sql(&self, statement: &str) -> String {
        self.try_sql("admin", statement).exits(0).stdout.trim().into()
    }

    pub fn try_sql(&self, login: &str, statement: &str) -> Finished {
        let host = if login == "admin" { self.folder.path() } else { Path::new("127.0.0.1") };
        let mut psql = self.command("psql");
        finish(
            psql.args(["-XAt", "-U", login, "-c", statement, "postgres"])
                .env("PGHOST", host)
                .env("PGPASSWORD", PASSWORD),
        )
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, program: &str) -> Command {
        // Debian keeps the server's programs off the PATH.
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let installed = versions.map(|version| version.path().join("bin").join(program)).filter(|it| it.exists()).max();
        let owner = self.folder.path().metadata().unwrap();
        let mut command = Command::new(installed.unwrap_or(program.into()));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("PGPORT", self.port.to_string());
        command.current_dir(&self.folder).uid(owner.uid()).gid(owner.gid());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            // SAFETY: kill has no preconditions.
            unsafe { libc::kill(server.id().cast_signed(), libc::SIGQUIT) };
            let _ = server.wait();
        }
    }
}

/// A clone with a home folder of its own. Its relay ends when it is deleted.
pub struct Machine {
    pub root: PathBuf,
    pub home: tempfile::TempDir,
}

impl Machine {
    pub fn new(origin: &TestRepo, name: &str) -> Self {
        let root = origin.beside(name);
        origin.git(&["clone", "-q", ".", root.to_str().unwrap()]);
        super::repo::git_in(&root, &["switch", "-q", "-c", name]);
        Self { root, home: tempfile::tempdir().unwrap() }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(&self.root, arguments);
        command.env("HOME", self.home.path());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        finish(&mut self.command(arguments))
    }

    pub fn join(&self, url: &str, room: &str) -> Finished {
        finish(self.command(&["join", url, "--room", room]).env("PGPASSWORD", PASSWORD))
    }

    pub fn ledger(&self) -> quietclash::ledger::Ledger {
        quietclash::ledger::Ledger::open(&self.root.join(".git")).unwrap()
    }
}
