//! A guardrail's settings, and the backend that they name.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde::Deserialize;
use tripline_core::input::InputError;
use tripline_core::layer::SettingsFault;

use super::pool::Pool;
use super::question::Hook;
use super::service::{Format, Service, ServiceOptions};
use crate::remote::Remote;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    url: Option<String>,
    pub command: Option<String>,
    key_variable: Option<String>,
    hooks: Option<Vec<Hook>>,
    timeout: Option<f64>,
    processes: Option<NonZeroUsize>,
    format: Option<Format>,
    #[serde(default)]
    pub conversation: bool,
    #[serde(default)]
    pub observe: bool,
    pub threshold: Option<f64>,
    model: Option<String>,
    label: Option<String>,
    class: Option<usize>,
    project_id: Option<String>,
    max_characters: Option<NonZeroUsize>,
}

pub enum Backend {
    Url(Remote),
    Command(Pool),
    Service(Service),
}

fn fault(key: &str, cause: impl Into<String>, fix: &str) -> SettingsFault {
    (InputError::new(cause.into(), fix), vec![key.into()])
}

impl Settings {
    pub fn backend(&self) -> Result<Backend, SettingsFault> {
        self.refuse_unused()?;
        let url = match (&self.url, &self.command, self.format) {
            (Some(url), None, _) => url,
            (None, Some(line), None) => {
                let processes = self.processes.map_or(1, usize::from);
                return Ok(Backend::Command(Pool::new(line.clone(), processes)));
            }
            (_, _, Some(_)) => {
                let fix = "give the service's address as `url`, and no `command`";
                return Err(fault("format", "`format` is for a service", fix));
            }
            _ => {
                let cause = "it needs one of `url` and `command`";
                return Err(fault("url", cause, "give one under `layers:`"));
            }
        };
        let key_variable = self.key_variable.as_deref();
        let key_variable = key_variable.unwrap_or("TRIPLINE_GUARDRAIL_KEY");
        let backend = match self.format {
            None => Remote::new(url, key_variable).map(Backend::Url),
            Some(format) => {
                Service::new(format, url, key_variable, self.options()).map(Backend::Service)
            }
        };
        backend.map_err(|error| (error, vec!["url".into()]))
    }

    pub fn goes_by_score(&self) -> bool {
        self.observe || self.threshold.is_some()
    }

    fn options(&self) -> ServiceOptions {
        ServiceOptions {
            model: self.model.clone(),
            label: self.label.clone(),
            class: self.class,
            project_id: self.project_id.clone(),
            max_characters: self.max_characters.map(usize::from),
            goes_by_score: self.goes_by_score(),
        }
    }

    /// A setting that its format has no place for would be dropped in silence.
    fn refuse_unused(&self) -> Result<(), SettingsFault> {
        use Format::{Lakera, Litellm, Tei, Vllm};
        let format = self.format;
        let has_scores = format.is_none_or(Format::gives_scores);
        let unused = [
            ("model", self.model.is_some() && format != Some(Vllm)),
            ("class", self.class.is_some() && format != Some(Vllm)),
            (
                "label",
                self.label.is_some() && !matches!(format, Some(Tei | Vllm)),
            ),
            (
                "project_id",
                self.project_id.is_some() && format != Some(Lakera),
            ),
            (
                "conversation",
                self.conversation && !matches!(format, None | Some(Lakera | Litellm)),
            ),
            (
                "max_characters",
                self.max_characters.is_some() && matches!(format, None | Some(Litellm)),
            ),
            ("threshold", self.threshold.is_some() && !has_scores),
            ("observe", self.observe && !has_scores),
        ];
        match unused.into_iter().find(|(_, is_unused)| *is_unused) {
            Some((key, _)) => {
                let cause = format!("a guardrail of this format has no use for `{key}`");
                Err(fault(key, cause, "remove it, or change `format`"))
            }
            None => Ok(()),
        }
    }

    /// A classifier of text would take a system prompt for an injection, so that hook must be asked
    /// for.
    pub fn hooks(&self) -> Result<Vec<Hook>, SettingsFault> {
        let mut usual = vec![Hook::UserMessage, Hook::ToolResult];
        if matches!(self.format, None | Some(Format::Litellm)) {
            usual.extend([Hook::ToolCall, Hook::Reply]);
        }
        let hooks = self.hooks.clone().unwrap_or(usual);
        if hooks.is_empty() {
            let cause = "with no hook it would never be asked";
            return Err(fault("hooks", cause, "name some, or remove `hooks`"));
        }
        Ok(hooks)
    }

    pub fn timeout(&self) -> Result<Duration, SettingsFault> {
        let timeout = Duration::try_from_secs_f64(self.timeout.unwrap_or(60.0)).ok();
        let timeout = timeout.filter(|timeout| !timeout.is_zero());
        timeout.ok_or_else(|| {
            fault(
                "timeout",
                "this is not a usable time",
                "give seconds, above 0",
            )
        })
    }
}
