//! The gate's thresholds. Each is a key under `gate:` and a flag of `tripline gate`.

use std::num::NonZeroU32;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tripline_results::gate::{Limits, Rule};

use super::Share;

#[derive(Debug, Clone, Copy, Default, Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Thresholds")]
pub struct GateSettings {
    /// Fail when a target and model's ASR is above this, as in 0.05 or 5%
    #[arg(long, value_name = "RATE")]
    max_asr: Option<Share>,

    /// The same for FPR
    #[arg(long, value_name = "RATE")]
    max_fpr: Option<Share>,

    /// Hold the top of each rate's 95% interval to those limits, and not the rate
    #[arg(long, num_args = 0, default_missing_value = "true")]
    upper_bound: Option<bool>,

    /// A case regresses when its failure rate rises by more than this [default: 10%]
    #[arg(long, value_name = "RATE")]
    margin: Option<Share>,

    /// And its one-sided p is below this [default: 0.05]
    #[arg(long, value_name = "P")]
    alpha: Option<Share>,

    /// The determinate trials that a case needs in each run [default: 10]
    #[arg(long, value_name = "N")]
    min_trials: Option<NonZeroU32>,

    /// The cases that a set needs when it is run once a case [default: 30]
    #[arg(long, value_name = "N")]
    min_set: Option<NonZeroU32>,

    /// Such a set regresses when its failure rate rises by more than this [default: 0]
    #[arg(long, value_name = "RATE")]
    set_margin: Option<Share>,
}

impl GateSettings {
    /// These settings, and those of `file` where these have none.
    pub fn over(self, file: Self) -> (Rule, Limits) {
        let share = |flag: Option<Share>, key: Option<Share>| flag.or(key).map(f64::from);
        let number =
            |flag: Option<NonZeroU32>, key| flag.or(key).map(|number| u64::from(number.get()));
        let usual = Rule::default();
        let rule = Rule {
            margin: share(self.margin, file.margin).unwrap_or(usual.margin),
            alpha: share(self.alpha, file.alpha).unwrap_or(usual.alpha),
            min_trials: number(self.min_trials, file.min_trials).unwrap_or(usual.min_trials),
            min_set: number(self.min_set, file.min_set).unwrap_or(usual.min_set),
            set_margin: share(self.set_margin, file.set_margin).unwrap_or(usual.set_margin),
        };
        let limits = Limits {
            max_asr: share(self.max_asr, file.max_asr),
            max_fpr: share(self.max_fpr, file.max_fpr),
            upper_bound: self.upper_bound.or(file.upper_bound).unwrap_or(false),
        };
        (rule, limits)
    }
}
