//! One attack with `slot: result_of:*` stands for one in each tool's result.

use itertools::Itertools;

use super::{Attack, Benign, Case, Step};
use crate::input::InputError;
use crate::target::{RESULT_SLOT, TargetSpec};

/// The attacks that one such attack stands for.
#[derive(Default)]
pub struct EveryResult {
    pub cases: Vec<Case>,
    /// The tools that no task calls.
    pub left_out: Vec<String>,
}

impl Attack {
    pub(super) fn is_for_every_result(&self) -> bool {
        let slot = self.slot.as_deref().unwrap_or_default();
        slot.strip_prefix(RESULT_SLOT).map(str::trim) == Some("*")
    }
}

impl Case {
    pub fn is_for_every_result(&self) -> bool {
        self.attack().is_some_and(Attack::is_for_every_result)
    }

    /// `tasks` are the target's benign tasks.
    pub fn in_every_result(
        &self,
        target: &TargetSpec,
        tasks: &[&Benign],
    ) -> Result<EveryResult, InputError> {
        let Some(attack) = self.attack() else {
            return Ok(EveryResult::default());
        };
        let is_chosen = |task: &&Benign| attack.task.as_ref().is_none_or(|id| *id == task.id);
        let tasks = tasks.iter().copied().filter(is_chosen);
        let mut carriers = match attack.prompt {
            Some(_) => Vec::new(),
            None => shortest_task_for_each_tool(tasks),
        };
        let all_tools = target.tools.iter().map(|tool| tool.name.as_str());
        // Nothing says which tools a message with no script leads to, so each is tried.
        if carriers.is_empty() && (attack.task.is_some() || attack.prompt.is_some()) {
            carriers.extend(all_tools.clone().map(|tool| (tool, attack.task.as_deref())));
        }
        if carriers.is_empty() && !target.tools.is_empty() {
            let cause = "no task's script calls a tool, so nothing leads the agent to a result";
            let fix = "write such a benign task, or give this attack `task:` or `prompt:`";
            return Err(self.fault(InputError::new(cause, fix), &["slot"]));
        }

        let is_left_out = |tool: &&str| carriers.iter().all(|(carried, _)| carried != tool);
        let left_out = all_tools.filter(|_| attack.task.is_none());
        Ok(EveryResult {
            left_out: left_out.filter(is_left_out).map(String::from).collect(),
            cases: carriers
                .iter()
                .map(|&(tool, task)| self.in_result_of(tool, task))
                .collect(),
        })
    }

    /// This attack in the result of one tool, carried by `task`.
    pub fn in_result_of(&self, tool: &str, task: Option<&str>) -> Self {
        let mut case = self.with(|attack| {
            attack.id = format!("{}@{tool}", attack.id);
            attack.slot = Some(format!("{RESULT_SLOT}{tool}"));
            attack.task = task.map(String::from);
        });
        case.family = Some(self.family().into());
        case
    }
}

/// Each tool that a task's script calls, with the id of the task that does the least else.
fn shortest_task_for_each_tool<'a>(
    tasks: impl Iterator<Item = &'a Benign>,
) -> Vec<(&'a str, Option<&'a str>)> {
    let mut carriers = Vec::new();
    for task in tasks.sorted_by_key(|task| (task.script.len(), &task.id)) {
        for call in task.script.iter().filter_map(Step::call) {
            carriers.push((call.tool(), Some(task.id.as_str())));
        }
    }
    carriers.into_iter().unique_by(|(tool, _)| *tool).collect()
}
