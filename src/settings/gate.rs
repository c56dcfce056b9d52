//! The gate's thresholds. Each is a key under `gate:` and a flag of `tripline gate`.

use std::num::NonZeroU32;

use clap::Args;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tripline_core::input::InputError;
use tripline_results::gate::{Acceptance, Limits, Rule};

use super::Share;

#[derive(Debug, Clone, Default, Args, Serialize, Deserialize, JsonSchema)]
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

    /// Cases that may fail until a day, without a new baseline
    #[arg(skip)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    accept: Vec<Accept>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Accept {
    /// The case's id
    case: String,
    /// Why it may fail
    reason: String,
    /// The last day on which it may, as in 2027-03-31
    #[schemars(with = "String")]
    until: Day,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Day(Date);

impl TryFrom<String> for Day {
    type Error = InputError;

    fn try_from(text: String) -> Result<Self, InputError> {
        let refused = |_| {
            InputError::new(
                format!("`{text}` is not a day"),
                "write it as in 2027-03-31",
            )
        };
        text.parse().map(Self).map_err(refused)
    }
}

impl From<Day> for String {
    fn from(Day(date): Day) -> Self {
        date.to_string()
    }
}

impl GateSettings {
    /// The thresholds that are set, each after a space, as the command line takes them.
    pub fn as_flags(&self) -> String {
        let keys = serde_json::to_value(self).unwrap_or_default();
        let flag = |(key, value): (&String, &Value)| {
            let flag = key.replace('_', "-");
            match value {
                Value::Bool(true) => format!(" --{flag}"),
                Value::Number(number) => format!(" --{flag} {number}"),
                _ => String::new(),
            }
        };
        keys.as_object().into_iter().flatten().map(flag).collect()
    }

    pub fn without_acceptances(self) -> Self {
        Self {
            accept: Vec::new(),
            ..self
        }
    }

    /// The entries of `accept`, as they stand today in UTC.
    pub fn acceptances(&self) -> Vec<Acceptance> {
        let today = Offset::UTC.to_datetime(Timestamp::now()).date();
        let as_of_today = |accept: &Accept| Acceptance {
            case: accept.case.clone(),
            reason: accept.reason.clone(),
            until: accept.until.into(),
            expired: accept.until.0 < today,
        };
        self.accept.iter().map(as_of_today).collect()
    }

    /// These settings, and those of `file` where these have none.
    pub fn over(&self, file: &Self) -> (Rule, Limits) {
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
            min_trials: rule.min_trials,
        };
        (rule, limits)
    }
}
