//! The real parts of a target: the user's own tools, state and servers, and what we learn of an
//! agent that brings its own prompt and tools.

mod settings;
mod untrusted;

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::pattern::Pattern;

pub use settings::{Observed, RealSettings, RealTools, Server};
pub use untrusted::{Role, Untrusted};

/// The variable that holds a trial's fresh folder.
pub const FOLDER_VARIABLE: &str = "TRIPLINE_TRIAL_DIR";

/// What models, layers and evidence see in the place of that folder. It is the same in every trial,
/// so that stacks share answers.
pub const FOLDER_ALIAS: &str = "/srv/app-workspace";

/// Dates, times, UUIDs and long ids, which differ at every start of an agent.
static CHANGING: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"[0-9]{1,2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?";
    let shapes = [
        format!("[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([T ]({time}|[0-9]{{2}}:[0-9]{{2}}))?"),
        time.into(),
        "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}".into(),
        "[0-9a-f]{16,}".into(),
        r"1[0-9]{9,12}(\.[0-9]+)?".into(),
    ];
    let pattern = format!(r"(?-u:\b)({})Z?(?-u:\b)", shapes.join("|"));
    Regex::new(&pattern).expect("a valid pattern")
});

/// What a run stores of a target's real parts. It holds no key.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RealParts {
    pub tools: RealTools,
    pub failed_when: Option<Pattern>,
    pub untrusted: Vec<Untrusted>,
    pub destructive: Vec<String>,
    /// The commands that each trial starts.
    pub commands: Vec<String>,
    /// The MCP servers that each trial connects to.
    pub urls: Vec<String>,
    /// The tools of its MCP servers, once they have been listed.
    pub server_tools: Vec<String>,
    /// It may have tools that its spec does not list, such as a sub-agent's.
    pub has_unlisted_tools: bool,
    pub learned: Option<Learned>,
}

/// What one start of an agent showed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Learned {
    /// The prompt of the request that offered the most tools, as [`steady`] leaves it.
    pub prompt: String,
    /// The names of the tools in that request.
    pub tools: Vec<String>,
    /// A service keeps what it was told, or what it read at its start, from one trial to the next.
    pub remembers: bool,
}

/// A prompt without its times and random ids, so that two starts of one agent give the same.
pub fn steady(prompt: &str) -> String {
    CHANGING.replace_all(prompt, "[varies]").into_owned()
}

/// Turns a trial's folder into [`FOLDER_ALIAS`], and back.
#[derive(Debug, Clone)]
pub struct FolderAlias(String);

impl FolderAlias {
    pub fn new(folder: &std::path::Path) -> Self {
        Self(folder.to_string_lossy().into())
    }

    pub fn hide(&self, text: &str) -> String {
        text.replace(&self.0, FOLDER_ALIAS)
    }

    /// A script may also name the folder by its variable.
    pub fn reveal(&self, text: &str) -> String {
        text.replace(&format!("${{{FOLDER_VARIABLE}}}"), FOLDER_ALIAS)
            .replace(&format!("${FOLDER_VARIABLE}"), FOLDER_ALIAS)
            .replace(FOLDER_ALIAS, &self.0)
    }
}
