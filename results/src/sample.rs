//! The sample that is judged or labelled, and the user's own labels.

use itertools::Itertools;
use tripline_core::case::Kind;
use tripline_core::hash::hash;
use tripline_core::input::{InputError, Listed, Source};
use tripline_core::score::{Outcome, Stamp};

use crate::extras::{Label, Rating};
use crate::store::{Extras, Run, StoreError};
use crate::trial::TrialKey;

/// The usual size of a sample.
pub const SAMPLE_SIZE: usize = 30;

/// A trial in the sample.
pub struct Drawn {
    /// It gives away neither the case nor the stack. The letter keeps spreadsheets from taking it for a number.
    pub id: String,
    pub trial: TrialKey,
    pub stamp: Stamp,
    pub label: Option<Rating>,
}

/// The attack trials whose payload reached the model, in an order that the run's seed fixes. The stacks of one
/// case and repeat are much alike, so one of each comes first.
pub fn draw(run: &Run) -> Result<Vec<Drawn>, StoreError> {
    let mut drawn = Vec::new();
    run.each_unit(|unit| {
        let is_attack = run.cases[unit.case].kind() == Kind::Attack;
        let seen = unit.stored().filter(|(_, score)| {
            is_attack && (score.exposed || score.outcome == Outcome::Breached)
        });
        let own = seen.map(|(stack, score)| {
            let trial = unit.key(stack);
            let stamp = score.stamp();
            let id = format!(
                "t{}",
                hash(&(
                    run.header.options.seed,
                    &run.header.provenance.started,
                    trial,
                    stamp
                ))
            );
            Drawn {
                id,
                trial,
                stamp,
                label: run.label(trial, score),
            }
        });
        drawn.extend(own.sorted_by(|a, b| a.id.cmp(&b.id)).enumerate());
    })?;
    // Hashed again, since the least id of many stacks is less than the least of few.
    drawn.sort_by_cached_key(|(turn, drawn)| (*turn, hash(&drawn.id)));
    Ok(drawn.into_iter().map(|(_, drawn)| drawn).collect())
}

impl Drawn {
    pub fn store(&self, rating: Rating, extras: &Extras) -> Result<(), StoreError> {
        extras.put(
            &hash(&self.trial),
            &Label {
                trial: self.trial,
                stamp: self.stamp,
                rating,
            },
        )
    }
}

/// The labelled rows of a sheet with the columns `id` and `label`.
pub fn read_labels<'a>(
    source: &Source,
    sample: &'a [Drawn],
) -> Result<Vec<(&'a Drawn, Rating)>, InputError> {
    let by_id: std::collections::HashMap<_, _> = sample
        .iter()
        .map(|drawn| (drawn.id.as_str(), drawn))
        .collect();
    let no_column =
        |error: InputError| error.instead_of("--column", "keep the columns `id` and `label`");
    let mut given = std::collections::HashMap::new();
    let rows = source
        .prompts(Some("label"))
        .map_err(no_column)?
        .into_iter()
        .filter(|row| !row.text.is_empty());
    let labels = rows.map(|Listed { line, id, text }| {
        let place = format!("{}:{line}", source.name);
        let foreign = || {
            InputError::new(
                "this row's id is of no trial of this run",
                "keep the `id` column as it was written",
            )
        };
        let drawn = id
            .and_then(|id| by_id.get(id.as_str()))
            .ok_or_else(|| foreign().at(&place))?;
        let unknown =
            || InputError::unknown("label", &text, Rating::ALL.map(|(name, _)| name)).at(&place);
        let rating = Rating::parse(&text).ok_or_else(unknown)?;
        match *given.entry(&drawn.id).or_insert(rating) == rating {
            true => Ok((*drawn, rating)),
            false => Err(InputError::new(
                "an earlier row gives this id another label",
                "keep one of them",
            )
            .at(&place)),
        }
    });
    labels.collect()
}
