//! Waiting in tests. A slow machine makes a test slower, and never makes it fail or hang.

use std::time::{Duration, Instant};

/// Only something that is broken takes this long.
const GIVE_UP_AFTER: Duration = Duration::from_secs(300);

/// Asks again until `poll` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    while started.elapsed() < GIVE_UP_AFTER {
        if let Some(found) = poll() {
            return found;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    panic!("gave up waiting for {what}");
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// For a test of a time-out that must come only after some step. `attempt` gets the time-out in
/// seconds, and gives `None` if that ran out before the step. It then gets a longer one.
#[track_caller]
pub fn with_long_enough_timeout<T>(attempt: impl FnMut(u32) -> Option<T>) -> T {
    let found = [1, 4, 16, 64].into_iter().find_map(attempt);
    found.expect("the step before the time-out never happened")
}
