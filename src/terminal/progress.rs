//! Playing a plan at a terminal.

use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};
use tokio_util::sync::CancellationToken;
use tripline_harness::plan::Plan;
use tripline_harness::store::{Earlier, Status, Writer};
use tripline_harness::sweep::sweep;

use super::output::tell;
use super::signals::listen;
use crate::error::Error;

/// Plays what `earlier` leaves of a plan, with a progress bar, until it ends or Ctrl-C is pressed.
pub async fn play(plan: Plan, writer: Writer, earlier: Earlier) -> Result<Status, Error> {
    let interrupt = CancellationToken::new();
    let listener = tokio::spawn(listen(interrupt.clone()));
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} trials, {eta} left{msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(earlier.to_do(&plan)).with_style(style);
    let progress = bar.clone();
    let mut inconclusive = 0;
    let status = sweep(
        Arc::new(plan),
        writer,
        earlier,
        interrupt,
        Box::new(move |reason| {
            if let Some(reason) = reason {
                inconclusive += 1;
                if inconclusive == 1 {
                    progress
                        .suspend(|| tell(format_args!("The first inconclusive trial: {reason}")));
                }
                progress.set_message(format!(", {inconclusive} inconclusive"));
            }
            progress.inc(1);
        }),
    );
    let status = status.await;
    bar.finish_and_clear();
    listener.abort();
    status.map_err(Error::Stopped)
}
