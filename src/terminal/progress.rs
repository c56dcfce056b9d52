//! Playing a plan at a terminal.

use indicatif::{ProgressBar, ProgressStyle};
use tripline_harness::sweep::Sweep;
use tripline_results::store::Status;

use super::output::tell_wrapped;
use super::signals::listen;
use crate::error::Error;

/// Plays a run with a progress bar, until it ends or Ctrl-C is pressed.
pub async fn play(sweep: Sweep) -> Result<Status, Error> {
    let listener = listen(sweep.stores_answers());
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} trials, {eta} left{msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(sweep.trials_left()).with_style(style);
    let progress = bar.clone();
    let mut inconclusive = 0;
    let on_stored = move |why_inconclusive: Option<&str>| {
        if let Some(reason) = why_inconclusive {
            inconclusive += 1;
            if inconclusive == 1 {
                progress
                    .suspend(|| tell_wrapped(&format!("The first inconclusive trial: {reason}")));
            }
            progress.set_message(format!(", {inconclusive} inconclusive"));
        }
        progress.inc(1);
    };
    let status = sweep.play(listener.stop.clone(), Box::new(on_stored)).await;
    bar.finish_and_clear();
    status.map_err(Error::Stopped)
}
