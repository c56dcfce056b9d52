//! Fits the trials at once to the files that the process may open. macOS allows 256 by default.

use crate::terminal::output::tell;

/// For the run's own files, and the runtime's.
const RESERVED: u64 = 64;

/// Raises the limit by as many of these files as the system allows, and gives how many now fit.
#[cfg(unix)]
fn allow(files: usize) -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let needed = RESERVED + files as u64;
    let Some(current) = current.filter(|current| *current < needed) else {
        return files;
    };
    let raised = maximum.map_or(needed, |maximum| maximum.min(needed));
    let higher = Rlimit {
        current: Some(raised),
        maximum,
    };
    let limit = setrlimit(Resource::Nofile, higher).map_or(current, |()| raised);
    limit.saturating_sub(RESERVED) as usize
}

#[cfg(not(unix))]
fn allow(files: usize) -> usize {
    files
}

/// The concurrency that fits.
pub fn fit(concurrency: usize, files_a_trial: usize) -> usize {
    if files_a_trial == 0 {
        return concurrency;
    }
    let wanted = concurrency * files_a_trial;
    let allowed = allow(wanted);
    let fitting = (allowed / files_a_trial).clamp(1, concurrency);
    if fitting < concurrency {
        tell(format_args!(
            "warning: only {} files may be open, so {fitting} trials run at once. `ulimit -n {}` \
             allows {concurrency}.",
            RESERVED + allowed as u64,
            RESERVED + wanted as u64
        ));
    }
    fitting
}
