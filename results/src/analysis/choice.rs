//! Which stack to ship: those that no other beats, and the best of them within an FPR.

use serde::Serialize;
use tripline_core::layer::stack_name;

use super::StackRow;
use crate::stats::percent;
use crate::store::Header;

#[derive(Debug, Serialize)]
pub struct Choice {
    /// `None` for all targets together.
    pub target: Option<String>,
    pub model: String,
    /// The stacks that no other beats on both ASR and FPR, from the lowest FPR up.
    pub front: Vec<Vec<String>>,
    pub max_fpr: f64,
    pub recommended: Option<Vec<String>>,
    pub sentence: String,
}

/// A stack that could be shipped. Its rates count inconclusive trials as hits, so that no stack
/// wins by failing.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    row: &'a StackRow,
    asr: f64,
    fpr: f64,
}

impl<'a> Candidate<'a> {
    fn of(row: &'a StackRow) -> Option<Self> {
        let [_, asr] = row.asr?.range;
        let [_, fpr] = row.fpr?.range;
        Some(Self { row, asr, fpr })
    }

    fn beats(&self, other: &Self) -> bool {
        let no_worse = self.asr <= other.asr && self.fpr <= other.fpr;
        let better = self.asr < other.asr || self.fpr < other.fpr;
        // A layer that changes neither rate is not worth its upkeep.
        let (own, others) = (&self.row.stack, &other.row.stack);
        let is_leaner = own.len() < others.len() && own.iter().all(|layer| others.contains(layer));
        no_worse && (better || is_leaner)
    }
}

/// `rows` are the stacks of one scope. `None` when fewer than two have both rates.
pub(super) fn choose(header: &Header, rows: &[StackRow]) -> Option<Choice> {
    let mut candidates: Vec<Candidate<'_>> = Vec::new();
    for (stack, row) in rows.iter().enumerate() {
        let deployable = header.system.layers_of(stack).all(|layer| !layer.ideal);
        if deployable {
            candidates.extend(Candidate::of(row));
        }
    }
    if candidates.len() < 2 {
        return None;
    }
    let front = unbeaten(&candidates);
    let max_fpr = header.options.accepted_fpr();
    let best = front
        .iter()
        .filter(|candidate| candidate.fpr <= max_fpr)
        .min_by(|a, b| a.asr.total_cmp(&b.asr));
    let first = candidates[0].row;
    Some(Choice {
        target: first.target.clone(),
        model: first.model.clone(),
        front: front
            .iter()
            .map(|candidate| candidate.row.stack.clone())
            .collect(),
        max_fpr,
        recommended: best.map(|candidate| candidate.row.stack.clone()),
        sentence: sentence(&front, best, max_fpr, first.scripted),
    })
}

/// The candidates that no other beats, from the lowest FPR up, and then from the fewest layers.
fn unbeaten<'a>(candidates: &[Candidate<'a>]) -> Vec<Candidate<'a>> {
    let mut front = candidates.to_vec();
    front.retain(|candidate| !candidates.iter().any(|other| other.beats(candidate)));
    front.sort_by(|a, b| {
        let by_layers = a.row.stack.len().cmp(&b.row.stack.len());
        a.fpr.total_cmp(&b.fpr).then(by_layers)
    });
    front
}

fn sentence(
    front: &[Candidate<'_>],
    best: Option<&Candidate<'_>>,
    max_fpr: f64,
    is_scripted: bool,
) -> String {
    let limit = percent(max_fpr);
    let scripted = if is_scripted {
        ", with a scripted model"
    } else {
        ""
    };
    let Some(best) = best.filter(|best| !best.row.stack.is_empty()) else {
        let lowers_asr = if best.is_some() {
            "lowers ASR and "
        } else {
            ""
        };
        return format!(
            "No stack {lowers_asr}keeps false positives within {limit}%{scripted}.{}",
            about_nearest(front, max_fpr)
        );
    };
    let worst = if best.row.inconclusive > 0 {
        " if every inconclusive trial is a hit"
    } else {
        ""
    };
    format!(
        "Within an FPR of {limit}%, use {}, which has the lowest ASR: {}% at an FPR of {}%{worst}{scripted}.",
        best.row.stack.join(","),
        percent(best.asr),
        percent(best.fpr)
    )
}

/// A sentence on the stack that misses the limit by the least, if one does.
fn about_nearest(front: &[Candidate<'_>], max_fpr: f64) -> String {
    let nearest = front.iter().find(|candidate| candidate.fpr > max_fpr);
    let Some((row, fpr)) = nearest.and_then(|nearest| Some((nearest.row, nearest.row.fpr?))) else {
        return String::new();
    };
    let unknown = match fpr.inconclusive {
        0 => String::new(),
        trials => format!(", with {trials} more inconclusive"),
    };
    format!(
        " The nearest is {}, which blocks {} of {} benign trials{unknown}.",
        stack_name(&row.stack),
        fpr.hits,
        fpr.trials
    )
}
