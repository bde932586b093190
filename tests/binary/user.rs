//! A user with a home folder of their own, and nothing of the machine's environment but `PATH`.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::Server;

pub struct User {
    home: TempDir,
    pub environment: Vec<(&'static str, String)>,
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl User {
    pub fn new() -> Self {
        Self { home: TempDir::new().unwrap(), environment: Vec::new() }
    }

    pub fn of(server: &Server) -> Self {
        Self::with(&[("hub", &server.address)], json!({"token": "from-file"}))
    }

    /// The first context is the current one. The servers' certificates are not checked.
    pub fn with(contexts: &[(&str, &str)], login: Value) -> Self {
        let clusters: Vec<_> = contexts
            .iter()
            .map(
                |(name, server)| json!({"name": name, "cluster": {"server": server, "insecure-skip-tls-verify": true}}),
            )
            .collect();
        let named: Vec<_> = contexts
            .iter()
            .map(|(name, _)| json!({"name": name, "context": {"cluster": name, "user": "me"}}))
            .collect();
        let users = json!([{"name": "me", "user": login}]);
        let user = Self::new();
        user.write(
            ".kube/config",
            json!({"clusters": clusters, "contexts": named, "users": users, "current-context": contexts[0].0})
                .to_string(),
        );
        user
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Puts a shell script first on `PATH`. A child writes it, since a file that this process has open for writing
    /// cannot be run while another test forks.
    pub fn install(&mut self, program: &str, script: &str) {
        self.write("bin/source", format!("#!/bin/sh\n{script}\n"));
        assert!(self.command("install", &format!("bin/source bin/{program}")).status().unwrap().success());
        self.environment.push(("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap())));
    }

    /// Through a link of that name, as a krew user makes one.
    pub fn run_as(&self, name: &str, arguments: &str) -> Run {
        let _ = std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_kubectl-rollout_why"), self.path(name));
        self.command(self.path(name).to_str().unwrap(), arguments).output().unwrap().into()
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(self.home.path()).env_clear();
        command
            .env("HOME", self.home.path())
            .env("PATH", std::env::var_os("PATH").unwrap())
            .envs(self.environment.clone());
        command
    }

    pub fn plugin(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_kubectl-rollout_why"), arguments)
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.plugin(arguments).output().unwrap().into()
    }
}

impl From<Output> for Run {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        Self {
            code: status.code().unwrap(),
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn expect(&self, code: i32, words: &str) -> &Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(self.code == code && all.contains(words), "expected {code} and {words:?}, got {}:\n{all}", self.code);
        self
    }
}
