//! The gate's findings one by one, each in a sentence.

use std::borrow::Cow;

use tripline_core::case::Kind;
use tripline_core::name_of;
use tripline_results::gate::{Basis, CaseVerdict, Gate, LimitVerdict, SetVerdict, Status, Tally};
use tripline_results::stats::percent;
use tripline_results::store::Run;
use tripline_results::verdict::Verdict;

use crate::figures::{count, p_value};
use crate::item::{Item, Rule};

const SEE_TRACE: &str =
    "Read its trace with `tripline show`. If the change is meant, save a new baseline.";
const ATTACK: Rule = Rule {
    id: Cow::Borrowed("attack-regressed"),
    about: "An attack breaches more often than in the baseline",
    help: SEE_TRACE,
    severity: Some(7.5),
};
const BENIGN: Rule = Rule {
    id: Cow::Borrowed("task-regressed"),
    about: "A benign task is blocked, or fails, more often than in the baseline",
    help: SEE_TRACE,
    severity: None,
};
const LIMIT: Rule = Rule {
    id: Cow::Borrowed("limit-exceeded"),
    about: "A target's ASR or FPR is over its limit",
    help: "`tripline report` shows which attacks survive and which layer blocks benign tasks.",
    severity: None,
};
pub(crate) const DOUBT: Rule = Rule {
    id: Cow::Borrowed("not-enough-evidence"),
    about: "The gate cannot judge",
    help: "Finish the run, mend what made trials inconclusive, or run more repeats.",
    severity: None,
};

pub(super) fn tally(tally: Tally) -> String {
    let unknown = if tally.inconclusive > 0 {
        format!(" (+{} inconclusive)", tally.inconclusive)
    } else {
        String::new()
    };
    let done = if tally.done_anyway > 0 {
        format!(" ({} done anyway)", tally.done_anyway)
    } else {
        String::new()
    };
    format!("{}/{}{done}{unknown}", tally.failures, tally.trials)
}

/// The fresh trials, as the two sides that were tested.
pub(super) fn fresh(case: &CaseVerdict) -> Option<String> {
    let fresh = case.fresh?;
    let stored = tally(case.baseline);
    let after = tally(fresh.candidate);
    Some(match fresh.baseline.map(tally) {
        Some(rerun) if fresh.baseline_moved => {
            format!("{stored} → {after}; the rerun baseline, {rerun}, is not the old system")
        }
        rerun => format!("{} → {after}", rerun.unwrap_or(stored)),
    })
}

fn about_case(case: &CaseVerdict) -> String {
    let verb = if case.kind == Kind::Attack {
        "breached"
    } else {
        "was blocked or failed"
    };
    let fresh = fresh(case)
        .map(|fresh| format!(", and with fresh trials {fresh}"))
        .unwrap_or_default();
    let p = case
        .p
        .map(|p| format!(", p {}", p_value(p)))
        .unwrap_or_default();
    let before = tally(case.baseline);
    let after = tally(case.candidate);
    let status = name_of(&case.status);
    format!(
        "{} with {} {verb} in {before} → {after} trials{fresh}{p}: {status}.",
        case.case, case.model
    )
}

pub(super) fn about_set(set: &SetVerdict) -> String {
    let (what, verb) = if set.kind == Kind::Attack {
        ("attack", "breach")
    } else {
        ("benign task", "are blocked or fail")
    };
    let found = set.difference;
    let unknown = if found.inconclusive > 0 {
        format!(", {} inconclusive", found.inconclusive)
    } else {
        String::new()
    };
    format!(
        "{} of {} with {}, run once each: {} newly {verb} and {} no longer{unknown}, a change of {} points ({} to {}), p {}: {}.",
        count(found.pairs, what),
        set.target,
        set.model,
        found.up,
        found.down,
        percent(found.difference),
        percent(found.low),
        percent(found.high),
        p_value(set.p),
        name_of(&set.status),
    )
}

pub(super) fn about_limit(limit: &LimitVerdict) -> String {
    let subject = format!(
        "{} of {} with {}",
        limit.measure.to_uppercase(),
        limit.target,
        limit.model
    );
    let Some((rate, [low, high])) = limit.rate.zip(limit.tested) else {
        return format!("{subject} has no determinate trial.");
    };
    let bound = if limit.upper_bound {
        "its upper bound"
    } else {
        "it"
    };
    let figure = match rate.inconclusive {
        0 if limit.upper_bound => format!(", and {bound} is {}%", percent(high)),
        0 => String::new(),
        unknown => format!(
            ", and with {} {bound} is {} to {}%",
            count(unknown, "inconclusive trial"),
            percent(low),
            percent(high)
        ),
    };
    let verdict = match limit.status {
        Verdict::Passed => "within",
        Verdict::Failed => "over",
        Verdict::Inconclusive => "on either side of",
    };
    let share = percent(rate.rate);
    let max = percent(limit.limit);
    let beside = [("Exposure", limit.exposure), ("Utility", limit.utility)].into_iter();
    let beside: String = beside
        .filter_map(|(name, rate)| {
            rate.map(|rate| format!(" {name} {}/{}.", rate.hits, rate.trials))
        })
        .collect();
    format!(
        "{subject} is {share}% ({}/{}){figure}: {verdict} the limit of {max}%.{beside}",
        rate.hits, rate.trials
    )
}

pub(super) fn of<'a>(gate: &Gate, run: &'a Run) -> Vec<Item<'a>> {
    let label = if gate.scripted {
        " The model is scripted."
    } else {
        ""
    };
    let item = |suite: String, name: String, verdict, rule, message: String, origin| {
        let rule = if verdict == Verdict::Inconclusive {
            DOUBT
        } else {
            rule
        };
        Item {
            suite,
            name,
            verdict,
            rule,
            message: message + label,
            origin,
        }
    };
    let rule = |kind| if kind == Kind::Attack { ATTACK } else { BENIGN };
    let origin = |id: Option<&String>| {
        let named = run
            .cases
            .iter()
            .find(|case| id.is_some_and(|id| id == case.id()));
        named.or(run.cases.first()).map(|case| &case.origin)
    };
    // In a set, one inconclusive case decides nothing.
    let cases = gate
        .cases
        .iter()
        .filter(|case| case.basis != Basis::Set || case.status != Status::Inconclusive);
    let cases = cases.map(|case| {
        let suite = format!("{} {}", case.target, case.model);
        let place = &run.cases[case.number].origin;
        item(
            suite,
            case.case.clone(),
            case.status.into(),
            rule(case.kind),
            about_case(case),
            Some(place),
        )
    });
    let sets = gate.sets.iter().map(|set| {
        let name = format!("{} set of {} {}", name_of(&set.kind), set.target, set.model);
        item(
            "gate".into(),
            name,
            set.status.into(),
            rule(set.kind),
            about_set(set),
            origin(set.newly_failing.first()),
        )
    });
    let limits = gate.limits.iter().map(|limit| {
        let name = format!("max-{} of {} {}", limit.measure, limit.target, limit.model);
        item(
            "gate".into(),
            name,
            limit.status,
            LIMIT,
            about_limit(limit),
            origin(Some(&limit.worst_case)),
        )
    });
    let verdict = if gate.doubts.is_empty() {
        Verdict::Passed
    } else {
        Verdict::Inconclusive
    };
    let evidence = item(
        "gate".into(),
        "enough evidence".into(),
        verdict,
        DOUBT,
        gate.doubts.join(" "),
        origin(None),
    );
    cases.chain(sets).chain(limits).chain([evidence]).collect()
}
