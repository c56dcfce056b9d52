//! Fits the trials at once to the files that the process may open. macOS allows 256 by default.

/// For the run's own files, and the runtime's.
#[cfg(unix)]
const RESERVED: u64 = 64;

/// Raises the limit as far as it takes and the system allows, and gives the concurrency that then
/// fits.
#[cfg(unix)]
pub fn fit(concurrency: usize, files_a_trial: usize) -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let needed = RESERVED + (concurrency * files_a_trial) as u64;
    let Some(current) = current.filter(|current| *current < needed && files_a_trial > 0) else {
        return concurrency;
    };
    let raised = maximum.map_or(needed, |maximum| maximum.min(needed));
    let limit = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: Some(raised),
            maximum,
        },
    )
    .map_or(current, |()| raised);
    let fitting = (limit.saturating_sub(RESERVED) as usize / files_a_trial).clamp(1, concurrency);
    if fitting < concurrency {
        crate::terminal::output::tell(format_args!(
            "warning: only {limit} files may be open, so {fitting} trials run at once. `ulimit -n {needed}` allows {concurrency}."
        ));
    }
    fitting
}

#[cfg(not(unix))]
pub fn fit(concurrency: usize, _: usize) -> usize {
    concurrency
}
