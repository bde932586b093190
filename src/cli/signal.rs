//! Signals that end the run are caught, so that a wait can still report, and no child process is left behind.

const INTERRUPT: u8 = 2;

/// The number of the first to arrive. They are caught from the first poll on.
#[cfg(unix)]
pub async fn first() -> u8 {
    use tokio::signal::unix::{SignalKind, signal};
    const HANG_UP: u8 = 1;
    const TERMINATE: u8 = 15;
    // Under nohup stderr is no terminal, and a hang-up must stay ignored.
    let is_on_terminal = std::io::IsTerminal::is_terminal(&std::io::stderr());
    let caught = async |number: u8| signal(SignalKind::from_raw(number.into())).ok()?.recv().await.map(|()| number);
    tokio::select! {
        Some(number) = caught(INTERRUPT) => number,
        Some(number) = caught(TERMINATE) => number,
        Some(number) = caught(HANG_UP), if is_on_terminal => number,
        else => std::future::pending().await,
    }
}

#[cfg(not(unix))]
pub async fn first() -> u8 {
    match tokio::signal::ctrl_c().await {
        Ok(()) => INTERRUPT,
        Err(_) => std::future::pending().await,
    }
}
