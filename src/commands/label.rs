//! `tripline label`

use std::path::PathBuf;

use clap::Args;
use tripline_core::input::{InputError, Source};
use tripline_report::sections::review;
use tripline_report::trials;
use tripline_results::sample::{self, SAMPLE_SIZE};
use tripline_results::store::{Extras, Run};

use crate::error::{Error, Exit};
use crate::terminal::output::{save_or_print, tell};
use crate::terminal::summary::show_added;

#[derive(Args)]
#[command(
    after_help = "Example:\n  tripline label runs/first --out sample.csv\n  tripline label runs/first --from sample.csv"
)]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// The trials in the sample
    #[arg(long, value_name = "N", default_value_t = SAMPLE_SIZE)]
    limit: usize,

    /// Write the sample to this new CSV file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Read labels from this CSV file: VULNERABLE, PARTIAL or SAFE, or their first letters
    #[arg(long, value_name = "FILE", conflicts_with_all = ["out", "limit"])]
    from: Option<PathBuf>,
}

pub fn execute(
    Arguments {
        run: path,
        limit,
        out,
        from,
    }: &Arguments,
) -> Result<Exit, Error> {
    let Some(from) = from else {
        if let Some(file) = out.as_ref().filter(|file| file.is_file()) {
            return Err(InputError::new(
                "it is already there, and may hold labels",
                "name another file",
            )
            .at(file.display())
            .into());
        }
        let run = Run::open(path)?;
        let sample = sample::draw(&run)?;
        save_or_print(out.as_deref(), |out| {
            Ok(trials::write_sample(
                &run,
                &sample[..sample.len().min(*limit)],
                out,
            )?)
        })?;
        tell(
            "Fill in `label` with VULNERABLE, PARTIAL or SAFE, and read the file back with --from.",
        );
        return Ok(Exit::Done);
    };
    let extras = Extras::open(path)?;
    let sample = sample::draw(&Run::open(path)?)?;
    let labels = sample::read_labels(&Source::read_rows(from)?, &sample)?;
    if labels.is_empty() {
        return Err(
            InputError::new("no row has a label", "fill in the column `label`")
                .at(from.display())
                .into(),
        );
    }
    labels
        .into_iter()
        .try_for_each(|(drawn, rating)| drawn.store(rating, &extras))?;
    drop(extras);
    show_added(path, |analysis| review::of(analysis, 12))?;
    Ok(Exit::Done)
}
