//! Being asked to stop.

use std::io;

use tokio_util::sync::CancellationToken;

use crate::error::Exit;

/// Ctrl-C, a terminal that closes, or the signal with which CI systems and clusters cancel a job.
#[cfg(unix)]
pub async fn asked_to_stop() -> io::Result<()> {
    use std::io::IsTerminal;

    use tokio::signal::unix::{SignalKind, signal};
    // A handler would undo `nohup`, which sets the lowest bit of the ignored signals.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let heeds_hangup = ignored.map_or(io::stderr().is_terminal(), |signals| signals & 1 == 0);
    let mut terminate = signal(SignalKind::terminate())?;
    let mut quit = signal(SignalKind::quit())?;
    let mut hangup = heeds_hangup
        .then(|| signal(SignalKind::hangup()))
        .transpose()?;
    tokio::select! {
        result = tokio::signal::ctrl_c() => result,
        _ = terminate.recv() => Ok(()),
        _ = quit.recv() => Ok(()),
        Some(()) = async { hangup.as_mut()?.recv().await } => Ok(()),
    }
}

#[cfg(not(unix))]
pub async fn asked_to_stop() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

/// The first Ctrl-C lets teardowns run and the run close. A second one ends a teardown that hangs.
pub async fn listen(interrupt: CancellationToken) {
    while asked_to_stop().await.is_ok() {
        if interrupt.is_cancelled() {
            std::process::exit(Exit::Interrupted as i32);
        }
        interrupt.cancel();
    }
}
