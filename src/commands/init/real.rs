//! A project for the user's own agent or MCP servers, drafted from one start of them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tripline_core::input::{InputError, Source};
use tripline_core::keys::{has_mask, masked};
use tripline_core::real::{FOLDER_VARIABLE, Observed, RealSettings, RealTools};
use tripline_targets::declared::{self, guess};

use super::{GUESSES, Project, TARGET_NAME, mcp_settings};
use crate::registry::{Additions, RealTarget, Registry};
use crate::settings::{Loaded, Seconds, Settings};
use crate::wiring::learn::learn;

const DATABASE_ENDINGS: [&str; 4] = ["db", "db3", "sqlite", "sqlite3"];

#[derive(Args)]
#[group(id = "real", multiple = true)]
pub struct Arguments {
    /// Start from your own agent: this shell command is run once, with a message on its input
    #[arg(long, value_name = "COMMAND")]
    agent: Option<String>,
    /// Start from the MCP servers in a client's settings file. Each is started once
    #[arg(long, value_name = "FILE")]
    mcp: Option<PathBuf>,
    /// With either: a shell command that fills $TRIPLINE_TRIAL_DIR before each trial
    #[arg(long, value_name = "COMMAND")]
    set_up: Option<String>,
    /// With either: the tools that really run, or `all` [default: none]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    real_tools: Option<Vec<String>>,
    /// The time that the start may take [default: 900]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<Seconds>,
}

impl Arguments {
    pub fn is_given(&self) -> bool {
        self.agent.is_some()
            || self.mcp.is_some()
            || self.set_up.is_some()
            || self.real_tools.is_some()
    }

    pub(super) async fn project(&self) -> Result<Project, InputError> {
        self.validate()?;
        let mut settings = RealSettings {
            set_up: self.set_up.clone(),
            real_tools: RealTools::from_words(self.real_tools.iter().flatten().cloned()),
            ..RealSettings::default()
        };
        if let Some(path) = &self.mcp {
            settings.servers = mcp_settings::read(&Source::read(path)?)?;
        }
        let loaded = Loaded::only(Settings {
            agent: self.agent.clone(),
            agent_model: self.agent.as_ref().map(|_| "obedient".into()),
            timeout: self.timeout,
            ..Settings::default()
        });
        let place = self
            .mcp
            .as_ref()
            .map_or("--agent".into(), |path| path.display().to_string());
        let (empty, _) = declared::load(&Source::new(&place, &format!("name: {TARGET_NAME}")))?;
        let real = RealTarget::new(&empty, settings.clone(), place)?;
        let mut registry = Registry::new(Additions::default(), &loaded)?;
        registry.real_targets.push(real.clone());
        let (target, known) = learn(&real, &registry, &loaded).await?;
        for name in settings.real_tools.names() {
            target
                .spec
                .require_tool(name)
                .map_err(|error| error.at("--real-tools"))?;
        }

        let mut advice = vec![GUESSES.to_owned()];
        advice.extend(mcp_settings::take_keys_out(&mut settings.servers));
        settings.observe = observed(&known.files);
        if settings.real_tools.is_empty() {
            advice.push(format!(
                "No tool really runs yet. Once they act only within ${FOLDER_VARIABLE}, list them \
                 under `real_tools` in target.yaml, so that their own checks are tested."
            ));
        }
        Ok(Project {
            settings: self.settings_file(),
            draft: guess::real::draft(TARGET_NAME, &settings, &target.spec.tools),
            advice,
        })
    }

    fn validate(&self) -> Result<(), InputError> {
        if self.agent.is_none() && self.mcp.is_none() {
            let cause = "--set-up and --real-tools are for an agent or for servers";
            return Err(InputError::new(cause, "add --agent COMMAND or --mcp FILE"));
        }
        if has_mask(&masked(
            &json!({"agent": self.agent, "set_up": self.set_up}),
        )) {
            let cause = "the command holds a key, and would be written into the project";
            let fix = "name a variable in its place, such as $MY_KEY within single quotes";
            return Err(InputError::new(cause, fix));
        }
        Ok(())
    }

    fn settings_file(&self) -> String {
        let mut lines = vec![
            "# `tripline run` reads this. Flags overrule it, and `tripline run --help` lists them.".to_owned(),
            "targets: [target.yaml]\npayloads: [payloads]\nbenign: [benign]".into(),
            "# The gate judges your tools as they ship, since a layer could hide a hole in them.\n\
             # `tripline run --defenses recommended` shows what that stack would add.\ndefenses: [none]".into(),
        ];
        lines.push(match &self.agent {
            Some(command) => format!(
                "agent: {}\n# A script that always gives in. `own` is the model that the agent asks for.\n\
                 agent_model: obedient",
                json!(command)
            ),
            None => "# The default model is a script that always gives in. For a real one:\n\
                     # models: [\"openai:MODEL\"]"
                .into(),
        });
        lines.join("\n") + "\n"
    }
}

/// Each database that lay in the trial's folder, or else all its files.
fn observed(files: &[PathBuf]) -> BTreeMap<String, Observed> {
    let is_database = |file: &&PathBuf| {
        let ending = file.extension().and_then(|ending| ending.to_str());
        ending.is_some_and(|ending| DATABASE_ENDINGS.contains(&ending))
    };
    let mut observed = BTreeMap::new();
    for (number, file) in (1..).zip(files.iter().filter(is_database)) {
        let name = if number == 1 {
            "db".into()
        } else {
            format!("db{number}")
        };
        let sqlite = file.display().to_string();
        observed.insert(
            name,
            Observed::Sqlite {
                sqlite,
                tables: None,
            },
        );
    }
    if observed.is_empty() {
        observed.insert("files".into(), Observed::Folder { folder: ".".into() });
    }
    observed
}
