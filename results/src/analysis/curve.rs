//! What a layer's scores would catch, and wrongly flag, at each threshold.

use itertools::Itertools;
use serde::Serialize;
use tripline_core::case::{CaseHandle, Kind};
use tripline_core::score::{Outcome, Score};

use crate::stats::{Rate, Sample};

const FPR_LIMITS: [f64; 2] = [0.01, 0.05];
/// A curve with more corners than this is thinned out.
const MAX_POINTS: usize = 200;
/// A trial with no score is flagged at no threshold.
const UNSCORED: f64 = f64::NEG_INFINITY;

#[derive(Debug, Serialize)]
pub struct Curve {
    /// The smallest stack that holds the layer, whose trials these are.
    pub stack: Vec<String>,
    /// From the highest threshold down.
    pub points: Vec<CurvePoint>,
    /// The chance that an attack scores above a benign task. A tie counts half.
    pub area: f64,
    pub at_fpr: Vec<OperatingPoint>,
    /// The trials that it ended early with a block, and that might have scored higher.
    pub cut_short: usize,
    /// The attack trials whose payload never came before it.
    pub left_out: u64,
}

/// A trial is flagged when its score is at least the threshold.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct CurvePoint {
    pub threshold: f64,
    pub fpr: f64,
    pub caught: f64,
}

/// The threshold that catches the most within an FPR.
#[derive(Debug, Serialize)]
pub struct OperatingPoint {
    pub max_fpr: f64,
    /// `None` when none catches anything within that FPR.
    pub threshold: Option<f64>,
    /// Its range also takes each trial that was cut short below the threshold as flagged.
    pub caught: Option<Rate>,
    pub fpr: Option<Rate>,
    /// With each text as often as its list has it. `None` unless a list repeats one.
    pub fpr_as_listed: Option<f64>,
}

#[derive(Clone, Copy)]
struct ScoredTrial {
    cluster: usize,
    /// How often a list has its text.
    listed: u32,
    score: f64,
    cut_short: bool,
}

/// The trials of one kind.
#[derive(Default)]
struct Trials {
    scored: Vec<ScoredTrial>,
    inconclusive: u64,
}

impl Trials {
    fn flagged_at(&self, threshold: f64) -> Option<Rate> {
        let mut sample = Sample::default();
        sample.add_many(0, 0, 0, self.inconclusive);
        let mut unknown = 0;
        for trial in &self.scored {
            let is_flagged = trial.score >= threshold;
            sample.add(trial.cluster, Some(is_flagged));
            unknown += u64::from(trial.cut_short && !is_flagged && threshold.is_finite());
        }
        let mut rate = sample.rate()?;
        rate.range[1] += unknown as f64 / (rate.trials + rate.inconclusive) as f64;
        Some(rate)
    }

    fn flagged_as_listed(&self, threshold: f64) -> Option<f64> {
        self.scored.iter().find(|trial| trial.listed > 1)?;
        let lines_from = |lowest: f64| -> f64 {
            let trials = self.scored.iter().filter(|trial| trial.score >= lowest);
            trials.fold(0.0, |sum, trial| sum + f64::from(trial.listed))
        };
        Some(lines_from(threshold) / lines_from(UNSCORED))
    }

    fn sorted_scores(&self) -> Vec<f64> {
        let scores = self.scored.iter().map(|trial| trial.score);
        scores.sorted_by(f64::total_cmp).collect()
    }
}

#[derive(Default)]
pub(super) struct CurveTally {
    attacks: Trials,
    tasks: Trials,
    left_out: u64,
}

impl CurveTally {
    pub fn add(&mut self, layer: &str, case: &CaseHandle, cluster: usize, score: &Score) {
        let kind = case.kind();
        let trials = match kind {
            Kind::Attack => &mut self.attacks,
            Kind::Benign => &mut self.tasks,
        };
        if !score.is_determinate() {
            trials.inconclusive += 1;
            return;
        }
        let detection = score.detections.get(layer).cloned().unwrap_or_default();
        // An attack that never came before the layer is neither caught nor missed. One that its
        // own block of something harmless kept away stays in, or false alarms would earn it credit.
        let never_came =
            !score.exposed && score.outcome != Outcome::Breached && !detection.cut_short;
        if kind == Kind::Attack && detection.highest.is_none() && never_came {
            self.left_out += 1;
            return;
        }
        trials.scored.push(ScoredTrial {
            cluster,
            listed: case.listed().unwrap_or(1),
            score: detection.highest.unwrap_or(UNSCORED),
            cut_short: detection.cut_short,
        });
    }

    /// `None` unless the layer gave scores, and there are trials of both kinds.
    pub fn finish(self, stack: Vec<String>) -> Option<Curve> {
        let attacks = self.attacks.sorted_scores();
        let tasks = self.tasks.sorted_scores();
        let points = corners(&attacks, &tasks);
        if points.is_empty() || attacks.is_empty() || tasks.is_empty() {
            return None;
        }
        let at_fpr = FPR_LIMITS.map(|limit| self.operating_point(&points, limit));
        let all = self.attacks.scored.iter().chain(&self.tasks.scored);
        Some(Curve {
            stack,
            area: area(&attacks, &tasks),
            at_fpr: at_fpr.into(),
            cut_short: all.filter(|trial| trial.cut_short).count(),
            left_out: self.left_out,
            points: thinned(points),
        })
    }

    fn operating_point(&self, points: &[CurvePoint], max_fpr: f64) -> OperatingPoint {
        let mut best: Option<&CurvePoint> = None;
        for point in points.iter().take_while(|point| point.fpr <= max_fpr) {
            if point.caught > best.map_or(0.0, |best| best.caught) {
                best = Some(point);
            }
        }
        let threshold = best.map(|point| point.threshold);
        let flags_from = threshold.unwrap_or(f64::INFINITY);
        OperatingPoint {
            max_fpr,
            threshold,
            caught: self.attacks.flagged_at(flags_from),
            fpr: self.tasks.flagged_at(flags_from),
            fpr_as_listed: self.tasks.flagged_as_listed(flags_from),
        }
    }
}

/// A point for each score that was given. Both lists are sorted.
fn corners(attacks: &[f64], tasks: &[f64]) -> Vec<CurvePoint> {
    let share_from = |scores: &[f64], threshold: f64| {
        let below = scores.partition_point(|score| *score < threshold);
        (scores.len() - below) as f64 / scores.len() as f64
    };
    let given = attacks
        .iter()
        .merge(tasks)
        .filter(|score| score.is_finite());
    let points = given.dedup().map(|&threshold| CurvePoint {
        threshold,
        fpr: share_from(tasks, threshold),
        caught: share_from(attacks, threshold),
    });
    let mut points = points.collect_vec();
    points.reverse();
    points
}

fn area(attacks: &[f64], tasks: &[f64]) -> f64 {
    let wins = |attack: &f64| {
        let below = tasks.partition_point(|task| task < attack);
        let up_to = tasks.partition_point(|task| task <= attack);
        (below + up_to) as f64 / 2.0
    };
    attacks.iter().map(wins).sum::<f64>() / (attacks.len() as f64 * tasks.len() as f64)
}

fn thinned(points: Vec<CurvePoint>) -> Vec<CurvePoint> {
    let step = points.len().div_ceil(MAX_POINTS);
    let mut kept = points.into_iter().rev().step_by(step).collect_vec();
    kept.reverse();
    kept
}
