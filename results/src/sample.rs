//! The sample that is judged or labelled, and the user's own labels.

use std::collections::HashMap;

use tripline_core::case::Kind;
use tripline_core::hash::hash;
use tripline_core::input::{InputError, Source};
use tripline_core::list::{self, Choice, Listed, Request};
use tripline_core::score::{Outcome, Score, Stamp};

use crate::extras::{Label, Rating};
use crate::store::{Extras, Run, ScoredUnit, StoreError};
use crate::trial::TrialKey;

/// The usual size of a sample.
pub const SAMPLE_SIZE: usize = 30;

/// A trial in the sample.
pub struct Drawn {
    /// It gives away neither the case nor the stack. The letter keeps spreadsheets from taking it
    /// for a number.
    pub id: String,
    pub trial: TrialKey,
    pub stamp: Stamp,
    pub label: Option<Rating>,
}

/// The attack trials whose payload reached the model, in an order that the run's seed fixes. The
/// stacks of one case and repeat are much alike, so one of each comes first.
pub fn draw(run: &Run) -> Result<Vec<Drawn>, StoreError> {
    // Each trial, after its rank among the trials of its unit.
    let mut ranked: Vec<(usize, Drawn)> = Vec::new();
    run.each_unit(|unit| ranked.extend(draw_from(run, unit).into_iter().enumerate()))?;
    // Hashed again, since the least id of many stacks is less than the least of few.
    ranked.sort_by_cached_key(|(rank, drawn)| (*rank, hash(&drawn.id)));
    Ok(ranked.into_iter().map(|(_, drawn)| drawn).collect())
}

/// The trials of one case, model and repeat that belong in the sample, by id.
fn draw_from(run: &Run, unit: &ScoredUnit) -> Vec<Drawn> {
    if run.cases[unit.case].kind() != Kind::Attack {
        return Vec::new();
    }
    let mut drawn = Vec::new();
    for (stack, score) in unit.stored() {
        if score.exposed || score.outcome == Outcome::Breached {
            drawn.push(Drawn::new(run, unit.key(stack), score));
        }
    }
    drawn.sort_by(|a, b| a.id.cmp(&b.id));
    drawn
}

impl Drawn {
    fn new(run: &Run, trial: TrialKey, score: &Score) -> Self {
        let seed = run.header.options.seed;
        let started = &run.header.provenance.started;
        let stamp = score.stamp();
        Self {
            id: format!("t{}", hash(&(seed, started, trial, stamp))),
            trial,
            stamp,
            label: run.label(trial, score),
        }
    }

    pub fn store(&self, rating: Rating, extras: &Extras) -> Result<(), StoreError> {
        let label = Label {
            trial: self.trial,
            stamp: self.stamp,
            rating,
        };
        extras.put(&hash(&self.trial), &label)
    }

    pub fn remove_label(&self, extras: &Extras) -> Result<(), StoreError> {
        extras.remove::<Label>(&hash(&self.trial))
    }
}

/// The labelled rows of a sheet with the columns `id` and `label`.
pub fn read_labels<'a>(
    source: &Source,
    sample: &'a [Drawn],
) -> Result<Vec<(&'a Drawn, Rating)>, InputError> {
    let by_id: HashMap<&str, &'a Drawn> = sample
        .iter()
        .map(|drawn| (drawn.id.as_str(), drawn))
        .collect();
    let request = Request {
        column: Some("label"),
        roles: Choice {
            columns: &["none"],
            values: &[],
        },
        ..Request::default()
    };
    let (rows, _) = list::read_all(source, request).map_err(|error| {
        InputError::from(error).instead_of("--column", "keep the columns `id` and `label`")
    })?;

    let mut first_ratings: HashMap<&str, Rating> = HashMap::new();
    let mut labels = Vec::new();
    for Listed { line, id, text } in rows {
        let place = format!("{}:{line}", source.name);
        let Some(drawn) = id.and_then(|id| by_id.get(id.as_str()).copied()) else {
            let cause = "this row's id is of no trial of this run";
            let fix = "keep the `id` column as it was written, and name the run that the sheet \
                       came from; `rescore` carries labels over";
            return Err(InputError::new(cause, fix).at(&place));
        };
        let Some(rating) = Rating::parse(&text) else {
            let known = Rating::ALL.map(|(name, _)| name);
            return Err(InputError::unknown("label", &text, known).at(&place));
        };
        let first_rating = *first_ratings.entry(drawn.id.as_str()).or_insert(rating);
        if rating != first_rating {
            let cause = "an earlier row gives this id another label";
            return Err(InputError::new(cause, "keep one of them").at(&place));
        }
        labels.push((drawn, rating));
    }
    Ok(labels)
}
