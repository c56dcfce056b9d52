//! Being asked to stop.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tripline_harness::sweep::Stop;

use crate::error::Exit;

/// How long someone who stops a run waits for the answers that it is already paying for.
pub const GRACE: Duration = Duration::from_secs(3);
/// How long they are waited for when the terminal has closed, and nobody is kept waiting.
const LONG_GRACE: Duration = Duration::from_secs(120);

#[derive(PartialEq)]
enum Signal {
    /// Ctrl-C, or the signal with which CI systems and clusters cancel a job.
    Interrupt,
    /// The terminal has closed. It says so twice.
    #[cfg(unix)]
    Hangup,
}

/// The signals that stop work, until it is dropped.
pub struct Listener {
    pub stop: Stop,
    _done: tokio_util::sync::DropGuard,
}

/// How many listeners there are.
static LISTENERS: AtomicUsize = AtomicUsize::new(0);

impl Drop for Listener {
    fn drop(&mut self) {
        LISTENERS.fetch_sub(1, Ordering::SeqCst);
    }
}

/// The first signal lets answers arrive, teardowns run and the run close. A second Ctrl-C ends a
/// teardown that hangs. `stores_answers` says that a late answer is worth waiting for.
pub fn listen(stores_answers: bool) -> Listener {
    let after_hangup = if stores_answers { LONG_GRACE } else { GRACE };
    let stop = Stop::default();
    let done = CancellationToken::new();
    // Before any work starts, so that no signal finds the program without a handler.
    LISTENERS.fetch_add(1, Ordering::SeqCst);
    if let Ok(mut signals) = Signals::new() {
        let (stop, done) = (stop.clone(), done.clone());
        tokio::spawn(async move {
            done.run_until_cancelled(heed(&mut signals, stop, after_hangup))
                .await;
            exit_on_interrupt(signals).await;
        });
    }
    Listener {
        stop,
        _done: done.drop_guard(),
    }
}

/// A handler is never taken away again, so Ctrl-C would do nothing while a report is written, or
/// between two rounds of paid trials.
async fn exit_on_interrupt(mut signals: Signals) {
    loop {
        if signals.next().await == Signal::Interrupt && LISTENERS.load(Ordering::SeqCst) == 0 {
            std::process::exit(Exit::Interrupted as i32);
        }
    }
}

async fn heed(signals: &mut Signals, stop: Stop, after_hangup: Duration) {
    let mut was_interrupted = false;
    loop {
        let signal = signals.next().await;
        stop.start_nothing.cancel();
        let is_interrupt = signal == Signal::Interrupt;
        if is_interrupt && std::mem::replace(&mut was_interrupted, true) {
            std::process::exit(Exit::Interrupted as i32);
        }
        let grace = if is_interrupt { GRACE } else { after_hangup };
        let abandon = stop.abandon.clone();
        tokio::spawn(async move {
            tokio::time::sleep(grace).await;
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
