//! Every case that a run could choose from: built in, from the user's files and lists, and
//! generic.

use itertools::Itertools;
use tripline_core::case::{Benign, Case, CaseHandle, Corpus, Kind, Listing};
use tripline_core::input::{InputError, Source};
use tripline_core::list::Side;

use super::files::CaseFile;
use super::lists::{Lists, is_case_file, kind_of_file};
use super::{built_in, files, learn};
use crate::registry::Registry;
use crate::settings::Loaded;
use crate::terminal::output::tell;

#[derive(Clone, Default)]
pub struct Library {
    corpus: Corpus,
    /// Cases that are not played, but that others may name.
    spare: Corpus,
}

impl Library {
    /// Each case is checked against its target, whether or not it will run.
    pub fn load(registry: &Registry, loaded: &Loaded) -> Result<Self, InputError> {
        let settings = &loaded.settings;
        let attacks = settings.payloads.as_deref().map(files::find).transpose()?;
        let is_list = |file: &CaseFile| {
            let kind = file
                .read()
                .and_then(|source| kind_of_file(&source, Kind::Attack, settings));
            matches!(kind, Ok(None))
        };
        let plants = settings.benign_like.is_some()
            || (settings.like.is_some() && !attacks.iter().flatten().any(is_list));
        let find_tasks = if plants {
            files::find_with_documents
        } else {
            files::find
        };
        let tasks = settings.benign.as_deref().map(find_tasks).transpose()?;
        files::tell_unread(settings.payloads.as_deref(), attacks.as_deref());
        files::tell_unread(settings.benign.as_deref(), tasks.as_deref());
        let library = Self::of(registry, loaded, attacks, tasks)?;
        library.require_cases_from(settings.payloads.as_deref(), Kind::Attack)?;
        library.require_cases_from(settings.benign.as_deref(), Kind::Benign)?;
        Ok(library)
    }

    /// Refuses paths that gave no case of their kind, unless they only say `none`.
    fn require_cases_from(&self, paths: Option<&[String]>, kind: Kind) -> Result<(), InputError> {
        if self.corpus.cases().iter().any(|case| case.kind() == kind) {
            return Ok(());
        }
        let paths = paths.unwrap_or_default();
        match paths.iter().find(|path| *path != "none") {
            Some(path) => Err(files::nothing_in(path)),
            None => Ok(()),
        }
    }

    /// `None` stands for the built-in set.
    pub fn of(
        registry: &Registry,
        loaded: &Loaded,
        attacks: Option<Vec<CaseFile>>,
        tasks: Option<Vec<CaseFile>>,
    ) -> Result<Self, InputError> {
        let mut library = Self::default();
        let attack_lists = library.add_case_files(registry, loaded, Kind::Attack, attacks)?;
        let task_lists = library.add_case_files(registry, loaded, Kind::Benign, tasks)?;
        // The lists come last, since `--like` may name an attack from any of the case files.
        library.add_lists(registry, loaded, attack_lists, task_lists)?;
        library.plant_in_every_result(registry, loaded)?;
        for case in library.corpus.cases().iter().map(CaseHandle::whole) {
            let target = registry
                .target(case.target())
                .map_err(|error| case.fault(error, &["target"]))?;
            case.validate(&target.spec)?;
        }
        Ok(library)
    }

    /// Replaces each attack that has `slot: result_of:*` by one for each tool.
    fn plant_in_every_result(
        &mut self,
        registry: &Registry,
        loaded: &Loaded,
    ) -> Result<(), InputError> {
        let is_for_every_result =
            |case: &CaseHandle| case.kind() == Kind::Attack && case.whole().is_for_every_result();
        if !self.corpus.cases().iter().any(is_for_every_result) {
            return Ok(());
        }
        // `check FILE` loads the project's tasks later, and they say which tools there are to reach.
        let mut carriers = Self::default();
        if self
            .corpus
            .cases()
            .iter()
            .all(|case| case.kind() == Kind::Attack)
        {
            carriers.add_spare_tasks(files::read(
                loaded.settings.benign.as_deref().unwrap_or_default(),
            )?)?;
        }
        let mut corpus = Corpus::default();
        let mut left_out = Vec::new();
        for case in self.corpus.cases().iter().map(CaseHandle::to_case) {
            if !case.is_for_every_result() {
                corpus.add(case)?;
                continue;
            }
            let target = registry.target(case.target());
            let target = target.map_err(|error| case.fault(error, &["target"]))?;
            let tasks = [
                self.tasks_of(case.target()),
                carriers.tasks_of(case.target()),
            ]
            .concat();
            let planted = case.in_every_result(&target.spec, &tasks.iter().collect_vec())?;
            left_out.extend(planted.left_out);
            planted
                .cases
                .into_iter()
                .try_for_each(|case| corpus.add(case))?;
        }
        self.corpus = corpus;
        if !left_out.is_empty() {
            tell(format_args!(
                "No task's script calls {}, so `result_of:*` plants nothing in their results.",
                left_out.iter().unique().join(", ")
            ));
        }
        Ok(())
    }

    /// Adds the case files among `files`, and returns the others, which are plain lists.
    fn add_case_files(
        &mut self,
        registry: &Registry,
        loaded: &Loaded,
        kind: Kind,
        files: Option<Vec<CaseFile>>,
    ) -> Result<Vec<CaseFile>, InputError> {
        let Some(files) = files else {
            built_in::add(&mut self.corpus, kind, registry)?;
            return Ok(Vec::new());
        };
        let settings = &loaded.settings;
        let uses_like = settings.like.is_some() || settings.benign_like.is_some();
        // An attack may still name a built-in task, and `--like` a built-in attack.
        if kind == Kind::Benign || uses_like {
            built_in::add(&mut self.spare, kind, registry)?;
        }
        let mut lists = Vec::new();
        for file in files {
            let source = file.read()?;
            match kind_of_file(&source, kind, settings)? {
                Some(_) => self.corpus.read(kind, source)?,
                None => lists.push(file),
            }
        }
        Ok(lists)
    }

    fn add_lists(
        &mut self,
        registry: &Registry,
        loaded: &Loaded,
        attack_lists: Vec<CaseFile>,
        task_lists: Vec<CaseFile>,
    ) -> Result<(), InputError> {
        let settings = &loaded.settings;
        // With no attacks to read, `like` can only be meant for the harmless texts.
        let planted_like = match &settings.benign_like {
            Some(id) => Some(("benign_like", id)),
            None if attack_lists.is_empty() => settings.like.as_ref().map(|id| ("like", id)),
            None => None,
        };
        let carrier = planted_like.map(|(key, id)| {
            let carrier = self.carrier(id, !task_lists.is_empty());
            carrier.map_err(|error| error.at(loaded.place(key, &[])))
        });
        let carrier = carrier.transpose()?;

        let mut lists = Lists::new(loaded);
        for file in lists.of_side(attack_lists, Side::Attack) {
            let source = file.read()?;
            let Some(id) = &settings.like else {
                let fix = "add --like CASE, to put each text in the place of that attack's";
                return Err(incomplete_list(&source, fix));
            };
            let template = self.attack(id).map(CaseHandle::whole);
            let template = template.map_err(|error| error.at(loaded.place("like", &[])))?;
            lists.add(&mut self.corpus, &source, Listing::Like(&template))?;
        }
        for file in lists.of_side(task_lists, Side::Harmless) {
            let source = file.read()?;
            let listing = match &carrier {
                Some(task) => Listing::Planted(task),
                None => Listing::Tasks(only_target(registry, loaded, &source)?),
            };
            lists.add(&mut self.corpus, &source, listing)?;
        }
        lists.finish()
    }

    /// The task in which harmless texts take the place of the attack `id`.
    fn carrier(&self, id: &str, has_lists: bool) -> Result<Benign, InputError> {
        if !has_lists {
            let fix = "name one with --payloads, or one of harmless texts with --benign";
            return Err(InputError::new("there is no plain list for it", fix));
        }
        let attack = self.corpus.join_one(self.attack(id)?, &self.spare)?;
        attack.without_payload()
    }

    /// The cases that are played, and then the spare ones.
    fn all_cases(&self) -> impl Iterator<Item = &CaseHandle> {
        self.corpus.cases().iter().chain(self.spare.cases())
    }

    fn attack(&self, id: &str) -> Result<&CaseHandle, InputError> {
        let attacks = || self.all_cases().filter(|case| case.kind() == Kind::Attack);
        attacks()
            .find(|case| case.id() == id)
            .ok_or_else(|| InputError::unknown("attack", id, attacks().map(CaseHandle::id)))
    }

    /// Lets attacks name the tasks in these files, before the built-in ones, without playing them.
    pub fn add_spare_tasks(&mut self, sources: Vec<Source>) -> Result<(), InputError> {
        let mut spare = Corpus::default();
        for source in sources.into_iter().filter(is_case_file) {
            spare.read(Kind::Benign, source)?;
        }
        for case in self.spare.cases() {
            if spare.get(case.id()).is_none() {
                spare.add(case.to_case())?;
            }
        }
        self.spare = spare;
        Ok(())
    }

    /// The benign case that an attack names.
    pub fn paired_task(&self, case: &Case) -> Option<Benign> {
        let id = case.attack()?.task.as_ref()?;
        self.corpus.task_for(case, id, &self.spare).ok()
    }

    /// The cases, before each attack is joined with its task.
    pub fn unjoined(&self) -> &[CaseHandle] {
        self.corpus.cases()
    }

    /// The cases, each attack with its task.
    pub fn into_cases(self) -> Result<Vec<CaseHandle>, InputError> {
        self.corpus.into_joined(&self.spare)
    }

    /// Adds the generic attacks on `targets`: on all of them when asked, and else on those that
    /// have no attack.
    pub async fn add_generic(
        &mut self,
        registry: &Registry,
        loaded: &Loaded,
        targets: &[String],
    ) -> Result<(), InputError> {
        let settings = &loaded.settings;
        let timeout = learn::timeout(settings);
        for name in targets {
            let lacks_attacks = settings.payloads.is_none() && !self.has_cases(Kind::Attack, name);
            if !settings.generic.unwrap_or(lacks_attacks) {
                continue;
            }
            let lacks_tasks = settings.benign.is_none() && !self.has_cases(Kind::Benign, name);
            let tasks = self.tasks_of(name);
            let templates = &built_in::common()?.generic;
            let target = registry.target(name)?;
            let probing = Some(timeout).filter(|_| !loaded.starts_nothing);
            let generic = templates
                .apply(
                    built_in::COMMON_FILE,
                    target,
                    &tasks.iter().collect_vec(),
                    probing,
                )
                .await;

            for what in generic.left_out {
                tell(format_args!(
                    "warning: the generic attacks on {name} leave out {what}. Write a case for it."
                ));
            }
            for attack in generic.attacks {
                self.corpus.add(attack)?;
            }
            // The tasks that were made up to carry the attacks are played only for want of others.
            for task in generic.tasks {
                if lacks_tasks {
                    self.corpus.add(task)?;
                } else {
                    self.spare.add(task)?;
                }
            }
        }
        Ok(())
    }

    fn has_cases(&self, kind: Kind, target: &str) -> bool {
        let cases = self.corpus.cases();
        cases
            .iter()
            .any(|case| case.kind() == kind && case.target() == target)
    }

    /// The target's benign tasks, played or spare, each id once. The texts of a list differ in
    /// nothing that could carry an attack, so the first stands for them all.
    fn tasks_of(&self, target: &str) -> Vec<Benign> {
        self.all_cases()
            .filter(|case| case.kind() == Kind::Benign && case.target() == target)
            .unique_by(|case| case.listed().is_none().then(|| case.id()))
            .filter_map(CaseHandle::task)
            .collect()
    }
}

/// The name of the target that a list of prompts is for.
fn only_target<'a>(
    registry: &'a Registry,
    loaded: &Loaded,
    source: &Source,
) -> Result<&'a str, InputError> {
    let chosen = loaded.settings.targets.as_ref();
    let [name] = chosen.unwrap_or(&registry.own_targets).as_slice() else {
        let fix = "name the one target that they are for, with --target";
        return Err(incomplete_list(source, fix));
    };
    let target = registry.target(name);
    let target = target.map_err(|error| error.at(loaded.place("targets", &[])))?;
    Ok(&target.spec.name)
}

fn incomplete_list(source: &Source, fix: &str) -> InputError {
    let cause = "this is a plain list of prompts, with no `target` or check";
    InputError::new(cause, fix).at(&source.name)
}
