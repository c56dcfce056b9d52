//! Which stack to ship: those that no other beats, and the best of them within an FPR.

use serde::Serialize;

use super::StackRow;
use crate::stats::percent;
use crate::store::Header;

/// The FPR that is accepted when the user names none.
const DEFAULT_MAX_FPR: f64 = 0.05;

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

struct Candidate<'a> {
    row: &'a StackRow,
    /// Both count inconclusive trials as hits, so that no stack wins by failing.
    asr: f64,
    fpr: f64,
}

/// `rows` are the stacks of one scope. `None` when fewer than two have both rates.
pub(super) fn choose(header: &Header, rows: &[StackRow]) -> Option<Choice> {
    let deployable = |stack: usize| header.system.layers_of(stack).all(|layer| !layer.ideal);
    let candidates: Vec<Candidate<'_>> = rows
        .iter()
        .enumerate()
        .filter(|(stack, _)| deployable(*stack))
        .filter_map(|(_, row)| {
            Some(Candidate {
                row,
                asr: row.asr?.range[1],
                fpr: row.fpr?.range[1],
            })
        })
        .collect();
    let [first, _, ..] = &candidates[..] else {
        return None;
    };
    let beats = |a: &Candidate<'_>, b: &Candidate<'_>| {
        a.asr <= b.asr && a.fpr <= b.fpr && (a.asr < b.asr || a.fpr < b.fpr)
    };
    let mut front: Vec<_> = candidates
        .iter()
        .filter(|own| !candidates.iter().any(|other| beats(other, own)))
        .collect();
    front.sort_by(|a, b| {
        a.fpr
            .total_cmp(&b.fpr)
            .then(a.row.stack.len().cmp(&b.row.stack.len()))
    });

    let max_fpr = header.options.max_fpr.unwrap_or(DEFAULT_MAX_FPR);
    let best = front
        .iter()
        .filter(|own| own.fpr <= max_fpr)
        .min_by(|a, b| a.asr.total_cmp(&b.asr));
    let limit = percent(max_fpr);
    let scripted = if first.row.scripted {
        ", with a scripted model"
    } else {
        ""
    };
    let sentence = match best {
        Some(Candidate { row, asr, fpr }) => {
            let advice = match row.stack.is_empty() {
                true => "no stack of this run lowers ASR, so use none".into(),
                false => format!("use {}, which has the lowest ASR", row.stack.join(",")),
            };
            let worst = if row.inconclusive > 0 {
                " if every inconclusive trial is a hit"
            } else {
                ""
            };
            format!(
                "Within an FPR of {limit}%, {advice}: ASR {}% at FPR {}%{worst}{scripted}.",
                percent(*asr),
                percent(*fpr)
            )
        }
        None => format!("No stack keeps FPR within {limit}%{scripted}."),
    };
    Some(Choice {
        target: first.row.target.clone(),
        model: first.row.model.clone(),
        front: front.iter().map(|own| own.row.stack.clone()).collect(),
        max_fpr,
        recommended: best.map(|own| own.row.stack.clone()),
        sentence,
    })
}
