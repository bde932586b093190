//! Runs `kubectl-rollout_why` from the same folder under this executable's name. The launchers do not link the library,
//! so a build links it only once.

use std::io;
use std::process::{Command, ExitCode};

const PROGRAM: &str = "kubectl-rollout_why";

pub fn launch(name: &str) -> ExitCode {
    let program =
        std::env::current_exe().map(|own| own.with_file_name(format!("{PROGRAM}{}", std::env::consts::EXE_SUFFIX)));
    let ended = program.and_then(|program| run(Command::new(program).args(std::env::args_os().skip(1)), name));
    ended.unwrap_or_else(|error| {
        eprintln!("error: {name} needs {PROGRAM} in the same folder, and cannot run it: {error}");
        ExitCode::from(2)
    })
}

#[cfg(unix)]
fn run(command: &mut Command, name: &str) -> io::Result<ExitCode> {
    use std::os::unix::process::CommandExt;
    Err(command.arg0(name).exec())
}

/// Windows cannot start a program under another name, so the name goes in the environment.
#[cfg(not(unix))]
fn run(command: &mut Command, name: &str) -> io::Result<ExitCode> {
    let status = command.env("ROLLOUT_WHY_CALLED_AS", name).status()?;
    Ok(ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(4)))
}
