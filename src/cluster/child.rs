//! Child processes. One that is no longer waited for is killed, with whatever it has started.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use duct::{Expression, ReaderHandle};
use tokio::sync::mpsc;

use super::response::LARGEST_ANSWER;
use crate::snapshot::{Failure, FailureKind};

const CHUNK: usize = 64 * 1024;

pub struct Child {
    handle: Arc<ReaderHandle>,
    chunks: mpsc::Receiver<Bytes>,
    has_ended: bool,
}

pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    /// Empty unless the expression captures it.
    pub stderr: String,
}

impl Child {
    /// Starts the command with no stdin, and in a process group of its own, so that its children can be killed with it.
    pub fn start(command: &Expression) -> io::Result<Self> {
        #[cfg(unix)]
        let command = command.before_spawn(|command| {
            std::os::unix::process::CommandExt::process_group(command, 0);
            Ok(())
        });
        Self::start_interactive(&command.stdin_null())
    }

    /// Starts the command in our own process group, since only the foreground group may read from the terminal.
    pub fn start_interactive(command: &Expression) -> io::Result<Self> {
        let handle = Arc::new(command.unchecked().reader()?);
        let (reader, (sender, chunks)) = (handle.clone(), mpsc::channel(4));
        std::thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; CHUNK];
            while let Ok(length @ 1..) = (&*reader).read(&mut buffer) {
                if sender.blocking_send(Bytes::copy_from_slice(&buffer[..length])).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { handle, chunks, has_ended: false })
    }

    /// The next piece of stdout. `None` once the child has ended.
    pub async fn chunk(&mut self) -> Option<Bytes> {
        let chunk = self.chunks.recv().await;
        self.has_ended = chunk.is_none();
        chunk
    }

    /// Waits until the child exits. The output has the part of stdout that [`Self::chunk`] has not returned yet.
    pub async fn output(&mut self) -> io::Result<Output> {
        let mut stdout = Vec::new();
        while let Some(chunk) = self.chunk().await {
            stdout.extend_from_slice(&chunk);
            if stdout.len() > LARGEST_ANSWER {
                return Err(io::Error::other(super::response::too_large().why));
            }
        }
        let ended = self.handle.try_wait()?.ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(Output { code: ended.status.code(), stdout, stderr: String::from_utf8_lossy(&ended.stderr).into_owned() })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.has_ended {
            return;
        }
        #[cfg(unix)]
        for group in self.handle.pids().into_iter().filter_map(|id| rustix::process::Pid::from_raw(id.try_into().ok()?))
        {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        let _ = self.handle.kill();
    }
}

/// Runs a command to its end, capturing stderr too.
pub async fn run(command: &Expression) -> io::Result<Output> {
    Child::start(&command.stderr_capture())?.output().await
}

pub fn cannot_run_kubectl(error: impl ToString) -> Failure {
    Failure::new(FailureKind::Kubeconfig, format!("kubectl could not be run: {}", error.to_string()))
}
