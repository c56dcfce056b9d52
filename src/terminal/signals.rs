//! Being asked to stop.

use std::io;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tripline_harness::sweep::Stop;

use crate::error::Exit;

/// How long someone who stops a run waits for the answers that it is already paying for.
const GRACE: Duration = Duration::from_secs(3);

#[derive(PartialEq)]
enum Signal {
    /// Ctrl-C, or the signal with which CI systems and clusters cancel a job.
    Interrupt,
    /// The terminal has closed. It says so twice, and nobody is left to wait for us.
    #[cfg(unix)]
    Hangup,
}

/// The signals that stop work, until it is dropped.
pub struct Listener {
    pub stop: Stop,
    _done: tokio_util::sync::DropGuard,
}

/// The first signal lets answers arrive, teardowns run and the run close. A second Ctrl-C ends a
/// teardown that hangs.
pub fn listen() -> Listener {
    let stop = Stop::default();
    let done = CancellationToken::new();
    // Before any work starts, so that no signal finds the program without a handler.
    if let Ok(signals) = Signals::new() {
        let heeding = heed(signals, stop.clone());
        tokio::spawn(done.clone().run_until_cancelled_owned(heeding));
    }
    Listener {
        stop,
        _done: done.drop_guard(),
    }
}

async fn heed(mut signals: Signals, stop: Stop) {
    let mut was_interrupted = false;
    loop {
        let signal = signals.next().await;
        stop.start_nothing.cancel();
        if signal != Signal::Interrupt {
            continue;
        }
        if std::mem::replace(&mut was_interrupted, true) {
            std::process::exit(Exit::Interrupted as i32);
        }
        let abandon = stop.abandon.clone();
        tokio::spawn(async move {
            tokio::time::sleep(GRACE).await;
            abandon.cancel();
        });
    }
}

#[cfg(unix)]
struct Signals {
    interrupts: [tokio::signal::unix::Signal; 3],
    hangup: Option<tokio::signal::unix::Signal>,
}

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use std::io::IsTerminal;

        use tokio::signal::unix::{SignalKind, signal};
        // A handler would undo `nohup`, which sets the lowest bit of the ignored signals.
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let ignored = status
            .lines()
            .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
        let heeds_hangup = ignored.map_or(io::stderr().is_terminal(), |signals| signals & 1 == 0);
        let hangup = heeds_hangup.then(|| signal(SignalKind::hangup()));
        Ok(Self {
            interrupts: [
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
                signal(SignalKind::quit())?,
            ],
            hangup: hangup.transpose()?,
        })
    }

    async fn next(&mut self) -> Signal {
        let [interrupt, terminate, quit] = &mut self.interrupts;
        tokio::select! {
            _ = interrupt.recv() => Signal::Interrupt,
            _ = terminate.recv() => Signal::Interrupt,
            _ = quit.recv() => Signal::Interrupt,
            Some(()) = async { self.hangup.as_mut()?.recv().await } => Signal::Hangup,
        }
    }
}

#[cfg(not(unix))]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(not(unix))]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) -> Signal {
        self.0.recv().await;
        Signal::Interrupt
    }
}
