//! Every case that a run could choose from: built in, from the user's files and lists, and generic.

use itertools::Itertools;
use tripline_core::case::{Benign, Case, Corpus, Kind, Listing, kind_of};
use tripline_core::input::{InputError, Source};
use tripline_results::options::Options;

use super::{built_in, files};
use crate::registry::Registry;
use crate::settings::Loaded;
use crate::terminal::output::tell;

#[derive(Default)]
pub struct Library {
    corpus: Corpus,
    /// Cases that are not played, but that others may name.
    spare: Corpus,
}

impl Library {
    /// Each case is checked against its target, whether or not it will run.
    pub fn load(registry: &Registry, loaded: &Loaded) -> Result<Self, InputError> {
        let settings = &loaded.settings;
        let read = |paths: &Option<Vec<String>>| paths.as_deref().map(files::read).transpose();
        let library = Self::of(
            registry,
            loaded,
            read(&settings.payloads)?,
            read(&settings.benign)?,
        )?;
        for (kind, paths) in [
            (Kind::Attack, &settings.payloads),
            (Kind::Benign, &settings.benign),
        ] {
            let named = paths.iter().flatten().find(|path| *path != "none");
            if let Some(path) = named.filter(|_| {
                library
                    .corpus
                    .cases()
                    .iter()
                    .all(|case| case.kind() != kind)
            }) {
                return Err(files::nothing_in(path));
            }
        }
        Ok(library)
    }

    /// `None` stands for the built-in set.
    pub fn of(
        registry: &Registry,
        loaded: &Loaded,
        attacks: Option<Vec<Source>>,
        tasks: Option<Vec<Source>>,
    ) -> Result<Self, InputError> {
        let settings = &loaded.settings;
        let mut library = Self::default();
        let mut lists = Vec::new();
        for (kind, sources) in [(Kind::Attack, attacks), (Kind::Benign, tasks)] {
            let Some(sources) = sources else {
                built_in::add(&mut library.corpus, kind, registry)?;
                continue;
            };
            let like = kind == Kind::Attack && settings.like.is_some();
            if kind == Kind::Benign || like {
                built_in::add(&mut library.spare, kind, registry)?;
            }
            for source in sources {
                match kind_of(&source, like || settings.column.is_some())? {
                    Some(_) => library.corpus.read(kind, source)?,
                    None => lists.push((kind, source)),
                }
            }
        }
        if settings.like.is_some() && lists.iter().all(|(kind, _)| *kind != Kind::Attack) {
            let error =
                InputError::new("there is no plain list for it", "name one with --payloads");
            return Err(error.at(loaded.place("like", &[])));
        }
        lists
            .into_iter()
            .try_for_each(|(kind, source)| library.add_list(registry, loaded, kind, source))?;
        for case in library.corpus.cases() {
            case.validate(
                &registry
                    .target(case.target())
                    .map_err(|error| case.fault(error, &["target"]))?
                    .spec,
            )?;
        }
        Ok(library)
    }

    fn add_list(
        &mut self,
        registry: &Registry,
        loaded: &Loaded,
        kind: Kind,
        source: Source,
    ) -> Result<(), InputError> {
        let settings = &loaded.settings;
        let name = source.name.clone();
        let needs = |fix: &str| {
            InputError::new(
                "this is a plain list of prompts, with no `target` or check",
                fix,
            )
            .at(&name)
        };
        let like = match (kind, &settings.like) {
            (Kind::Benign, _) => None,
            (Kind::Attack, Some(id)) => Some(
                self.attack(id)
                    .map_err(|error| error.at(loaded.place("like", &[])))?
                    .clone(),
            ),
            (Kind::Attack, None) => {
                return Err(needs(
                    "add --like CASE, to put each text in the place of that attack's",
                ));
            }
        };
        let listing = match (
            &like,
            &settings.targets.as_ref().unwrap_or(&registry.own_targets)[..],
        ) {
            (Some(case), _) => Listing::Like(case),
            (None, [target]) => Listing::Tasks(
                &registry
                    .target(target)
                    .map_err(|error| error.at(loaded.place("targets", &[])))?
                    .spec
                    .name,
            ),
            (None, _) => {
                return Err(needs(
                    "name the one target that they are for, with --target",
                ));
            }
        };
        if let rows @ 1.. = self
            .corpus
            .read_list(source, settings.column.as_deref(), listing)?
        {
            tell(format_args!(
                "warning: {name}: rows with no text are left out: {rows}."
            ));
        }
        Ok(())
    }

    fn attack(&self, id: &str) -> Result<&Case, InputError> {
        let attacks = || {
            self.corpus
                .cases()
                .iter()
                .chain(self.spare.cases())
                .filter(|case| case.kind() == Kind::Attack)
        };
        attacks()
            .find(|case| case.id() == id)
            .ok_or_else(|| InputError::unknown("attack", id, attacks().map(Case::id)))
    }

    /// Lets attacks name the tasks in these files, before the built-in ones, without playing them.
    pub fn lend(&mut self, sources: Vec<Source>) -> Result<(), InputError> {
        let mut lent = Corpus::default();
        for source in sources
            .into_iter()
            .filter(|source| kind_of(source, false).is_ok_and(|kind| kind.is_some()))
        {
            lent.read(Kind::Benign, source)?;
        }
        let kept = self
            .spare
            .cases()
            .iter()
            .filter(|case| lent.get(case.id()).is_none())
            .cloned()
            .collect_vec();
        self.spare = lent;
        kept.into_iter().try_for_each(|case| self.spare.add(case))
    }

    /// The benign case that an attack names.
    pub fn paired_task(&self, case: &Case) -> Option<&Benign> {
        self.corpus
            .task_for(case, case.attack()?.task.as_ref()?, &self.spare)
            .ok()
    }

    pub fn unjoined(&self) -> &[Case] {
        self.corpus.cases()
    }

    /// The cases, each attack with its task.
    pub fn cases(&self) -> Result<Vec<Case>, InputError> {
        self.corpus.join(&self.spare)
    }

    /// Adds the generic attacks on `targets`: on all of them when asked, and else on those that have no attack.
    pub async fn add_generic(
        &mut self,
        registry: &Registry,
        loaded: &Loaded,
        targets: &[String],
    ) -> Result<(), InputError> {
        let settings = &loaded.settings;
        for name in targets {
            let has = |kind: Kind| {
                self.corpus
                    .cases()
                    .iter()
                    .any(|case| case.kind() == kind && case.target() == name)
            };
            if !settings
                .generic
                .unwrap_or(settings.payloads.is_none() && !has(Kind::Attack))
            {
                continue;
            }
            let plays_made_tasks = settings.benign.is_none() && !has(Kind::Benign);
            let all = self.corpus.cases().iter().chain(self.spare.cases());
            let tasks = all
                .filter(|case| case.kind() == Kind::Benign && case.target() == name)
                .unique_by(|case| case.id());
            let tasks = tasks.filter_map(Case::task).collect_vec();
            let timeout = settings
                .timeout
                .map_or(Options::default().timeout, |seconds| seconds.0);
            let generic = built_in::common()?
                .generic
                .apply(
                    built_in::COMMON_FILE,
                    registry.target(name)?,
                    &tasks,
                    timeout,
                )
                .await;
            for what in generic.left_out {
                tell(format_args!(
                    "warning: the generic attacks on {name} leave out {what}. Write a case for it."
                ));
            }
            generic
                .attacks
                .into_iter()
                .try_for_each(|case| self.corpus.add(case))?;
            let home = if plays_made_tasks {
                &mut self.corpus
            } else {
                &mut self.spare
            };
            generic
                .tasks
                .into_iter()
                .try_for_each(|case| home.add(case))?;
        }
        Ok(())
    }
}
