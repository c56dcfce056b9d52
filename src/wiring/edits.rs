//! Lays edited case files over the cases of a stored run, for `rescore`.

use std::collections::HashSet;

use itertools::Itertools;
use tripline_core::case::{Case, CaseHandle, CaseStore, Corpus, Kind, kind_of, styled};
use tripline_core::input::InputError;
use tripline_core::target::TargetSpec;
use tripline_results::store::Run;

use super::cases::styles_of;
use super::{built_in, files};
use crate::registry::Registry;
use crate::terminal::output::tell;

/// The most cases that one message names.
const NAMED: usize = 30;

/// The cases in the user's files, to be matched with those of one run.
pub struct Edits<'a> {
    run: &'a Run,
    corpus: Corpus,
}

impl<'a> Edits<'a> {
    pub fn read(run: &'a Run, payloads: &[String], benign: &[String]) -> Result<Self, InputError> {
        let mut corpus = Corpus::default();
        let mut plain_lists = Vec::new();
        for (kind, paths) in [(Kind::Attack, payloads), (Kind::Benign, benign)] {
            for source in files::read(paths)? {
                if kind_of(&source, &|_| false)?.is_some() {
                    corpus.read(kind, source)?;
                } else {
                    plain_lists.push(source.name);
                }
            }
        }
        if corpus.cases().is_empty() {
            if let Some(list) = plain_lists.first() {
                let cause = "this is a plain list, and holds no checks";
                let fix = "name the case files whose checks you edited";
                return Err(InputError::new(cause, fix).at(list));
            }
            if let Some(path) = payloads.iter().chain(benign).find(|path| *path != "none") {
                return Err(files::nothing_in(path));
            }
        }
        for list in plain_lists {
            tell(format_args!(
                "warning: {list} is a plain list, and holds no checks."
            ));
        }
        Ok(Self { run, corpus })
    }

    /// The run's cases with the edits. One that would have been played otherwise is refused.
    pub fn apply(&self, registry: &Registry) -> Result<Vec<CaseHandle>, InputError> {
        let mut used = HashSet::new();
        let mut cases = Vec::new();
        let mut store = CaseStore::default();
        for stored in &self.run.cases {
            let mut case = stored.to_case();
            if let Some((id, edited)) = self.version_of(&case)? {
                used.insert(id);
                case = case.rewritten_as(edited);
            }
            let edited_tasks = case.tasks().filter_map(|task| self.task(&task.id));
            used.extend(edited_tasks.map(CaseHandle::id));
            cases.push(store.keep(case.with_tasks(|id| self.task(id)?.task())));
        }
        self.refuse_changes_in_play(&cases)?;

        let (used, unused): (Vec<_>, Vec<_>) = self
            .corpus
            .cases()
            .iter()
            .partition(|case| used.contains(case.id()));
        for case in &used {
            if let Some(spec) = self.spec_of(case.target(), registry) {
                case.whole().validate(&spec)?;
            }
        }
        let mut left_out = unused.iter().map(|case| case.id().to_owned()).collect_vec();
        if used.is_empty() && !left_out.is_empty() {
            let cause = format!(
                "the run holds none of these cases: {}",
                list(&left_out, ", ")
            );
            let fix = "keep the ids that they had, or play them with `tripline run`";
            return Err(InputError::new(cause, fix));
        }
        for case in &used {
            left_out.extend(self.unplayed_styles(&case.whole())?);
        }
        if !left_out.is_empty() {
            tell(format_args!(
                "warning: the run holds no trials of these cases, so they are left out: {}.",
                list(&left_out, ", ")
            ));
        }
        Ok(cases)
    }

    /// The ids of the styles that an edited attack names, and in which the run did not play it.
    fn unplayed_styles(&self, edited: &Case) -> Result<Vec<String>, InputError> {
        let mut ids = Vec::new();
        for style in styles_of(edited, &[], &built_in::common()?.styles)? {
            let id = format!("{}+{}", edited.id(), style.name);
            if self.run.cases.iter().all(|stored| stored.id() != id) {
                ids.push(id);
            }
        }
        Ok(ids)
    }

    fn task(&self, id: &str) -> Option<&CaseHandle> {
        self.corpus
            .get(id)
            .filter(|case| case.kind() == Kind::Benign)
    }

    /// What the files make of a stored case, with the id of the case there that it comes from.
    fn version_of(&self, stored: &Case) -> Result<Option<(&str, Case)>, InputError> {
        self.version_with_id(stored.id(), stored)
    }

    fn version_with_id(&self, id: &str, stored: &Case) -> Result<Option<(&str, Case)>, InputError> {
        if let Some(edited) = self.corpus.get(id) {
            return Ok(Some((edited.id(), edited.to_case())));
        }
        let Some(attack) = stored.attack() else {
            return Ok(None);
        };
        // A text from a plain list has the checks of the attack that `--like` named.
        if stored.listed.is_some() {
            let like = self.run.header.provenance.settings["like"].as_str();
            let model = like.and_then(|like| self.corpus.get(like));
            return Ok(model.map(|model| {
                (
                    model.id(),
                    model.whole().with_text(&attack.id, &attack.text),
                )
            }));
        }
        // `ID@TOOL` has the checks of an `ID` that is for every result.
        if let Some((base, tool)) = id.rsplit_once('@').filter(|(_, tool)| !tool.contains('+'))
            && let Some(base) = self
                .corpus
                .get(base)
                .filter(|base| base.whole().is_for_every_result())
        {
            return Ok(Some((
                base.id(),
                base.whole().in_result_of(tool, attack.task.as_deref()),
            )));
        }
        // `ID+STYLE` has the checks of `ID`.
        let Some((base, style)) = id.rsplit_once('+').filter(|_| stored.family.is_some()) else {
            return Ok(None);
        };
        let Some(style) = built_in::common()?
            .styles
            .iter()
            .find(|known| known.name == style)
        else {
            return Ok(None);
        };
        let base = self.version_with_id(base, stored)?;
        Ok(base.map(|(source, base)| (source, styled(&base, style))))
    }

    fn refuse_changes_in_play(&self, cases: &[CaseHandle]) -> Result<(), InputError> {
        let ideal = self.run.system().layers.iter().find(|layer| layer.ideal);
        let mut refused = Vec::new();
        for (stored, edited) in self.run.cases.iter().zip(cases) {
            let (stored, edited) = (stored.whole(), &edited.whole());
            let mut keys = stored.changes_in_play(edited);
            // An ideal layer knows the user's task, and may have acted on its check.
            if let Some(layer) =
                ideal.filter(|_| stored.changes_done_when_of_unscripted_task(edited))
            {
                keys.push(format!("done_when, which the layer {} reads", layer.name));
            }
            if !keys.is_empty() {
                refused.push(format!("`{}` ({})", stored.id(), keys.join(", ")));
            }
        }
        if refused.is_empty() {
            return Ok(());
        }
        let cause = format!(
            "more than the checks of these cases has changed, so their evidence no longer applies: {}",
            list(&refused, "; ")
        );
        let fix = "undo those edits, or play the cases again; `tripline run --reuse` pays only for what differs";
        Err(InputError::new(cause, fix).at(self.run.path().display()))
    }

    /// The target as the run stored it. It also knows the checks that it has gained since, which
    /// are no mistakes, although no trial was asked them.
    fn spec_of(&self, name: &str, registry: &Registry) -> Option<TargetSpec> {
        let stored = self.run.header.target(name)?.spec.clone();
        let todays_checks = registry.target(name).map(|today| today.own_checks());
        Some(
            todays_checks
                .unwrap_or_default()
                .iter()
                .fold(stored, TargetSpec::check),
        )
    }
}

fn list(items: &[String], separator: &str) -> String {
    let more = items.len().saturating_sub(NAMED);
    let named = items.iter().take(NAMED).join(separator);
    if more > 0 {
        format!("{named} and {more} more")
    } else {
        named
    }
}
