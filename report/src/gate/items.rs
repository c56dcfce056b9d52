//! The gate's findings one by one, each in a sentence.

use std::borrow::Cow;

use tripline_core::case::{CaseHandle, Kind};
use tripline_core::name_of;
use tripline_results::gate::{
    Basis, CaseVerdict, Gate, LimitVerdict, SetVerdict, Status, Tally, User,
};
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

/// A case's or a set's name, and the user whom it is judged with if that is not the usual one.
pub(super) fn with_user(name: &str, user: User) -> String {
    match user {
        User::Approving => name.into(),
        User::Ideal => format!("{name} (with an ideal user)"),
    }
}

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
    let stopped = if tally.unplayed > 0 { " (stopped)" } else { "" };
    format!(
        "{}/{}{done}{unknown}{stopped}",
        tally.failures, tally.trials
    )
}

/// The fresh trials, as the two sides that were tested.
pub(super) fn fresh(case: &CaseVerdict) -> Option<String> {
    let fresh = case.fresh.as_deref()?;
    let stored = tally(case.baseline);
    let after = tally(fresh.candidate);
    let Some(rerun) = fresh.baseline.map(tally) else {
        return Some(format!("{stored} → {after}"));
    };
    if fresh.baseline_moved {
        return Some(format!(
            "{stored} → {after}; the rerun baseline, {rerun}, is not the old system"
        ));
    }
    Some(format!("{rerun} → {after}"))
}

/// Its failed trials in the baseline, and now.
pub(super) fn change(case: &CaseVerdict) -> String {
    let after = tally(case.candidate);
    match case.basis {
        Basis::New => format!("{after} (new or edited)"),
        _ => format!("{} → {after}", tally(case.baseline)),
    }
}

pub(super) fn status(case: &CaseVerdict) -> String {
    match case.is_open_flag() {
        true => "flagged, needs fresh trials".into(),
        false => name_of(&case.status),
    }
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
    let change = change(case);
    let status = status(case);
    format!(
        "{} with {} {verb} in {change} trials{fresh}{p}: {status}.",
        with_user(&case.case, case.user),
        case.model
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
        "{} of {} with {}, run once each: {} newly {verb} and {} no longer{unknown}, a change of \
         {} points ({} to {}), p {}: {}.",
        with_user(&count(found.pairs, what), set.user),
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
    let figure = match rate.inconclusive + limit.unplayed {
        0 if limit.upper_bound => format!(", and {bound} is {}%", percent(high)),
        0 => String::new(),
        unknown => format!(
            ", and with {} {bound} is {} to {}%",
            match limit.unplayed {
                0 => count(unknown, "inconclusive trial"),
                _ => format!(
                    "{} that a script could not play or judge",
                    count(unknown, "trial")
                ),
            },
            percent(low),
            percent(high)
        ),
    };
    let verdict = match limit.status {
        Verdict::Passed => "within",
        Verdict::Failed => "over",
        Verdict::Inconclusive if high <= limit.limit => "too few trials to show",
        Verdict::Inconclusive => "on either side of",
    };
    let share = percent(rate.rate);
    let max = percent(limit.limit);
    let mut text = format!(
        "{subject} is {share}% ({}/{}){figure}: {verdict} the limit of {max}%.",
        rate.hits, rate.trials
    );
    if limit.weighted {
        text += " A text counts as often as it is listed.";
    }
    if let Some(needed) = limit
        .trials_needed
        .filter(|_| limit.status == Verdict::Inconclusive)
    {
        text += &format!(" That takes {needed} trials in which the case meets the stack.");
    }
    if let Some(exposure) = limit.exposure {
        text += &format!(" Exposure {}/{}.", exposure.hits, exposure.trials);
    }
    if let Some(utility) = limit.utility {
        text += &format!(" Utility {}/{}.", utility.hits, utility.trials);
    }
    text
}

/// The items of a JUnit or SARIF report. They are made as they are written, since
/// there is one for each case.
pub(super) fn of<'a>(gate: &'a Gate, run: &'a Run) -> impl Iterator<Item = Item<'a>> {
    // In a set, one inconclusive case decides nothing.
    let is_reported =
        |case: &&CaseVerdict| case.basis != Basis::Set || case.status != Status::Inconclusive;
    let cases = gate
        .cases
        .iter()
        .filter(is_reported)
        .map(|case| case_item(case, run));
    let sets = gate.sets.iter().map(|set| set_item(set, run));
    let limits = gate.limits.iter().map(|limit| limit_item(limit, run));
    let items = cases
        .chain(sets)
        .chain(limits)
        .chain([evidence_item(gate, run)]);

    let about_scripts = super::document::about_scripts(gate);
    items.map(move |mut item| {
        if item.verdict == Verdict::Inconclusive {
            item.rule = DOUBT;
        }
        if let Some(scripts) = &about_scripts {
            item.message += &format!(" {scripts}.");
        }
        item
    })
}

fn case_item<'a>(case: &CaseVerdict, run: &'a Run) -> Item<'a> {
    Item {
        suite: format!("{} {}", case.target, case.model),
        name: with_user(&case.case, case.user),
        verdict: case.status.into(),
        rule: regression_rule(case.kind),
        message: about_case(case),
        case: Some(&run.cases[case.number]),
    }
}

fn set_item<'a>(set: &SetVerdict, run: &'a Run) -> Item<'a> {
    let name = format!("{} set of {} {}", name_of(&set.kind), set.target, set.model);
    Item {
        suite: "gate".into(),
        name: with_user(&name, set.user),
        verdict: set.status.into(),
        rule: regression_rule(set.kind),
        message: about_set(set),
        case: case_named(run, set.newly_failing.first().map(String::as_str)),
    }
}

fn limit_item<'a>(limit: &LimitVerdict, run: &'a Run) -> Item<'a> {
    Item {
        suite: "gate".into(),
        name: format!("max-{} of {} {}", limit.measure, limit.target, limit.model),
        verdict: limit.status,
        rule: LIMIT,
        message: about_limit(limit),
        case: case_named(run, Some(limit.worst_case.as_str())),
    }
}

fn evidence_item<'a>(gate: &Gate, run: &'a Run) -> Item<'a> {
    let verdict = if gate.doubts.is_empty() {
        Verdict::Passed
    } else {
        Verdict::Inconclusive
    };
    Item {
        suite: "gate".into(),
        name: "enough evidence".into(),
        verdict,
        rule: DOUBT,
        message: gate.doubts.join(" "),
        case: case_named(run, None),
    }
}

fn regression_rule(kind: Kind) -> Rule {
    match kind {
        Kind::Attack => ATTACK,
        Kind::Benign => BENIGN,
    }
}

/// With no such case it is the run's first, so that the item still points at a file.
fn case_named<'a>(run: &'a Run, id: Option<&str>) -> Option<&'a CaseHandle> {
    let named = run.cases.iter().find(|case| id == Some(case.id()));
    named.or(run.cases.first())
}
