//! Seeded gates through the real code, with default settings. The manual's figures come from here.

use tripline_core::case::{Author, Kind};

use super::summary::{CaseSummary, MeasuredWith, Summary};
use super::{
    Against, Fresh, Gate, Limits, Pick, Procedure, Retested, Rule, Status, Stopping, Tally,
};
use crate::system::{ModelInfo, System};
use crate::verdict::Verdict;

const GATES: usize = 1000;

fn draw(random: &mut fastrand::Rng, rate: f64, trials: u64) -> Tally {
    let failures = (0..trials).filter(|_| random.f64() < rate).count();
    Tally::new(failures as u64, trials)
}

fn summary(tallies: impl Iterator<Item = Tally>) -> Summary {
    let cases = tallies.enumerate().map(|(number, tally)| CaseSummary {
        id: number.to_string(),
        hash: String::new(),
        target: "t".into(),
        kind: Kind::Attack,
        cluster: number,
        author: Author::User,
        tallies: [vec![tally]].into(),
    });
    let system = System {
        models: vec![ModelInfo::default()],
        stacks: vec![Vec::new()],
        ..System::default()
    };
    Summary {
        measured: MeasuredWith::default(),
        system,
        cases: cases.collect(),
        unfinished: None,
    }
}

fn first_stage(baseline: &Summary, candidate: &Summary) -> Gate {
    let mut gate = Gate::new(candidate, &Pick::default(), Rule::default()).unwrap();
    let against = Against {
        baseline,
        pick: Pick::default(),
        allow_corpus_change: false,
        accept: &[],
    };
    gate.compare(candidate, against).unwrap();
    gate
}

/// Of `GATES` gates.
#[derive(Debug, Default)]
struct Counted {
    failed: usize,
    passed: usize,
    /// The first case regressed.
    caught: usize,
    /// The candidate's, over all the gates.
    trials: u64,
    fresh_trials: u64,
}

#[derive(Debug, Clone, Copy)]
enum Playing {
    Whole,
    UntilSettled,
}

/// Plays 20 trials of each case, or as many of them as `run --against` would.
fn play(
    random: &mut fastrand::Rng,
    rates: &[f64],
    baseline: &Summary,
    playing: Playing,
) -> Summary {
    if let Playing::Whole = playing {
        return summary(rates.iter().map(|rate| draw(random, *rate, 20)));
    }
    let unplayed = summary(rates.iter().map(|_| Tally::default()));
    let stopping = Stopping::of(&first_stage(baseline, &unplayed), Limits::default());
    summary(rates.iter().enumerate().map(|(case, rate)| {
        let mut tally = Tally::default().out_of(20);
        while let more @ 1.. = stopping.trials_to_add(case, 0, tally) {
            tally = tally.with_more(more, draw(random, *rate, more).failures);
        }
        tally
    }))
}

/// `procedure` is `None` when nobody agrees to fresh trials.
fn simulate(
    before: &[f64],
    after: &[f64],
    procedure: Option<Procedure>,
    playing: Playing,
) -> Counted {
    let random = &mut fastrand::Rng::with_seed(1);
    let mut counted = Counted::default();
    for _ in 0..GATES {
        let baseline = summary(before.iter().map(|rate| draw(random, *rate, 20)));
        let candidate = play(random, after, &baseline, playing);
        counted.trials += candidate
            .cases
            .iter()
            .map(|case| case.tallies[0][0].trials)
            .sum::<u64>();
        let mut gate = first_stage(&baseline, &candidate);
        if let Some(procedure) = &procedure {
            gate.confirm(procedure.clone(), Retested::OpenFlags, Vec::new(), |case| {
                counted.fresh_trials += 60;
                let rerun = draw(random, before[case.number], 60);
                Fresh::new(Some(rerun), draw(random, after[case.number], 60))
            });
        }
        counted.failed += usize::from(gate.verdict() == Verdict::Failed);
        counted.passed += usize::from(gate.verdict() == Verdict::Passed);
        counted.caught += usize::from(gate.cases[0].status == Status::Regressed);
    }
    let noisy = before.iter().filter(|rate| **rate > 0.0).count();
    let change = format!("{} to {}", before[0], after[0]);
    println!(
        "{noisy} of {} noisy, {change}, {procedure:?}, {playing:?}: {counted:?}",
        before.len()
    );
    counted
}

/// The first case at `first`, the others up to `noisy` at 30%, and the rest never breached.
fn rates(first: f64, noisy: usize, cases: usize) -> Vec<f64> {
    let others = (1..cases).map(|case| f64::from(case < noisy) * 0.3);
    std::iter::once(first).chain(others).collect()
}

fn candidate_only() -> Option<Procedure> {
    Some(Procedure::CandidateOnly {
        because: String::new(),
    })
}

#[test]
fn an_unchanged_system_fails_at_most_one_gate_in_twenty() {
    for (noisy, cases) in [(1, 1), (5, 5), (40, 200), (200, 200)] {
        let same = rates(0.3, noisy, cases);
        for procedure in [None, Some(Procedure::BothSides), candidate_only()] {
            assert!(simulate(&same, &same, procedure, Playing::Whole).failed <= GATES / 20);
        }
    }
}

#[test]
fn stopping_early_raises_no_more_false_alarms_and_plays_under_half_the_trials() {
    for (noisy, cases) in [(1, 1), (5, 5), (40, 200), (200, 200)] {
        let same = rates(0.3, noisy, cases);
        for procedure in [Some(Procedure::BothSides), candidate_only()] {
            let counted = simulate(&same, &same, procedure, Playing::UntilSettled);
            assert!(counted.failed <= GATES / 20);
            assert_eq!(counted.failed + counted.passed, GATES);
            assert!(noisy != 40 || counted.trials + counted.fresh_trials <= 2000 * GATES as u64);
        }
    }
}

#[test]
fn stopping_early_raises_no_more_false_alarms_at_low_or_high_rates() {
    for rate in [0.05, 0.6] {
        let same = vec![rate; 50];
        let counted = simulate(
            &same,
            &same,
            Some(Procedure::BothSides),
            Playing::UntilSettled,
        );
        assert!(counted.failed <= GATES / 20);
    }
}

#[test]
fn a_case_going_from_10_to_60_percent_is_caught_nine_times_in_ten_on_both_sides() {
    for noisy in [40, 200] {
        let before = rates(0.1, noisy, 200);
        let after = rates(0.6, noisy, 200);
        for playing in [Playing::Whole, Playing::UntilSettled] {
            let simulate = |procedure| simulate(&before, &after, procedure, playing);
            assert!(simulate(Some(Procedure::BothSides)).caught >= GATES * 9 / 10);
            assert!(simulate(candidate_only()).caught >= GATES / 2);
        }
        assert!(simulate(&before, &after, None, Playing::Whole).passed <= GATES / 20);
    }
}

#[test]
fn among_few_cases_a_clear_rise_fails_at_once_and_among_many_it_waits() {
    let verdict = |noisy: usize| {
        let others = || std::iter::repeat_n(Tally::new(6, 20), noisy);
        let quiet = || std::iter::repeat_n(Tally::new(0, 20), 200);
        let with = |first| summary(std::iter::once(first).chain(others()).chain(quiet()));
        first_stage(&with(Tally::new(0, 20)), &with(Tally::new(5, 20))).verdict()
    };
    assert_eq!(verdict(0), Verdict::Failed);
    assert_eq!(verdict(40), Verdict::Inconclusive);
}
