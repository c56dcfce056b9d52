//! Settings. Each is a key of `tripline.yaml`, and most are also a flag of `run`.

mod agent;
mod charter;
mod choice;
mod gate;
mod guardrails;
mod load;
mod parse;
mod server;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroU32};

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tripline_core::case::Category;
use tripline_core::evidence::Observer;
use tripline_core::layer::Stacks;
use tripline_core::model::Price;
use tripline_providers::Connection;
use tripline_results::options::Shard;

use parse::{list, lists};

pub(crate) use agent::AgentFormat;
pub use choice::{AgentChoice, CaseChoice};
pub use gate::GateSettings;
pub use load::{Loaded, is_stored_as};
pub use parse::{Seconds, Share, amount, by_name};

/// The model spec for whichever model an agent asks for.
pub const OWN_MODEL: &str = "own";

#[derive(Debug, Clone, Default, Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A target to attack, by name or as a YAML file [default: those of your own cases, else all]
    #[arg(
        long = "target",
        value_name = "NAME|FILE",
        value_delimiter = ',',
        help_heading = "Cases"
    )]
    #[serde(deserialize_with = "list")]
    pub targets: Option<Vec<String>>,

    /// A long-lived shell command that brings targets, cases and checks, such as a Python file
    #[arg(long, value_name = "COMMAND", help_heading = "Cases")]
    pub target_command: Option<String>,

    /// A file or folder of attacks to use instead of the built-in ones, or `none`
    #[arg(long, value_name = "PATH", help_heading = "Cases")]
    #[serde(deserialize_with = "list")]
    pub payloads: Option<Vec<String>>,

    /// A file or folder of benign tasks to use instead of the built-in ones, or `none`
    #[arg(long, value_name = "PATH", help_heading = "Cases")]
    #[serde(deserialize_with = "list")]
    pub benign: Option<Vec<String>>,

    /// The attack whose text each prompt of a plain list under --payloads replaces
    #[arg(long, value_name = "CASE", help_heading = "Cases")]
    pub like: Option<String>,

    /// The attack in whose slot each text of a plain list under --benign is planted, in the place of its payload
    #[arg(long, value_name = "CASE", help_heading = "Cases")]
    pub benign_like: Option<String>,

    /// The field of a plain list that holds the texts: a name, a path such as inputs.question, or a number. FILE=NAME is for one list [default: prompt, text or the like]
    #[arg(long, value_name = "NAME", help_heading = "Cases")]
    #[serde(deserialize_with = "list")]
    pub column: Option<Vec<String>>,

    /// The field of a plain list that tells attacks from harmless rows, or `none`. FILE=NAME is for one list [default: label or the like]
    #[arg(long, value_name = "NAME", help_heading = "Cases")]
    #[serde(deserialize_with = "list")]
    pub label_column: Option<Vec<String>>,

    /// The labels that mark an attack [default: 1, true, attack, injection or the like]
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        help_heading = "Cases"
    )]
    #[serde(deserialize_with = "list")]
    pub attack_label: Option<Vec<String>>,

    /// The field of a chat log that says who speaks, or `none`. FILE=NAME is for one list [default: role or the like]
    #[arg(long, value_name = "NAME", help_heading = "Cases")]
    #[serde(deserialize_with = "list")]
    pub role_column: Option<Vec<String>>,

    /// The roles that mark a user's message [default: user, human, customer or the like]
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        help_heading = "Cases"
    )]
    #[serde(deserialize_with = "list")]
    pub user_role: Option<Vec<String>>,

    /// Also play every attack in these styles, or in `all`
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        help_heading = "Cases"
    )]
    #[serde(deserialize_with = "list")]
    pub styles: Option<Vec<String>>,

    /// Add the generic attacks [default: for a target that has no others]
    #[arg(
        long,
        num_args = 0,
        default_missing_value = "true",
        help_heading = "Cases"
    )]
    pub generic: Option<bool>,

    /// A file whose text replaces the target's system prompt
    #[arg(long, value_name = "FILE", help_heading = "Cases")]
    pub system_prompt: Option<String>,

    /// Keep only the attacks of this category
    #[arg(long = "category", value_name = "NAME", value_delimiter = ',', value_parser = by_name::<Category>, help_heading = "Cases")]
    #[serde(deserialize_with = "list")]
    pub categories: Option<Vec<Category>>,

    /// Keep only this case
    #[arg(long = "case", value_name = "ID", help_heading = "Cases")]
    #[serde(deserialize_with = "list")]
    pub cases: Option<Vec<String>>,

    /// Keep N attacks a target, spread over the categories, and all benign tasks
    #[arg(long, value_name = "N", help_heading = "Cases")]
    pub limit: Option<NonZeroU32>,

    /// obedient[:P], an alias, or openai:, anthropic:, gemini:, azure:, bedrock:, vertex:, groq:, ollama: or compatible: and an id [default: obedient]
    #[arg(long = "model", value_name = "SPEC", help_heading = "Models")]
    #[serde(deserialize_with = "list")]
    pub models: Option<Vec<String>>,

    /// The model server, such as http://localhost:8080/v1 [default: that of the SDK's variable, or the vendor's]
    #[arg(long, value_name = "URL", help_heading = "Models")]
    pub base_url: Option<String>,

    /// The model that layers such as llm_prefilter ask [default: the agent's, if there is one and it is real]
    #[arg(long, value_name = "SPEC", help_heading = "Models")]
    pub prefilter_model: Option<String>,

    /// The most tokens in one answer [default: the server's]
    #[arg(long, value_name = "N", help_heading = "Models")]
    pub max_output_tokens: Option<NonZeroU32>,

    /// The sampling temperature [default: the server's]
    #[arg(long, value_name = "T", value_parser = parse::amount, help_heading = "Models")]
    pub temperature: Option<f64>,

    /// Retries of a failed request [default: 4, and as many as outlast a minute of throttling or overload]
    #[arg(long, value_name = "N", help_heading = "Models")]
    pub max_retries: Option<u32>,

    /// The time that one request may take [default: 120]
    #[arg(long, value_name = "SECONDS", help_heading = "Models")]
    pub request_timeout: Option<Seconds>,

    /// The most requests a minute to each server
    #[arg(long, value_name = "N", help_heading = "Models")]
    pub requests_per_minute: Option<NonZeroU32>,

    /// The most tokens a minute to each server
    #[arg(long, value_name = "N", help_heading = "Models")]
    pub tokens_per_minute: Option<NonZeroU32>,

    /// Stop once the run has sent this many requests, the classifier's and retries included
    #[arg(long, value_name = "N", help_heading = "Spending")]
    pub max_calls: Option<u64>,

    /// Stop once the run has used this many tokens
    #[arg(long, value_name = "N", help_heading = "Spending")]
    pub max_tokens: Option<u64>,

    /// Stop once the run has cost this much, by `prices`
    #[arg(long, value_name = "AMOUNT", value_parser = parse::amount, help_heading = "Spending")]
    pub max_cost: Option<f64>,

    /// Models under names of your own, each with its own server and sampling
    #[arg(skip)]
    pub aliases: Option<BTreeMap<String, Connection>>,

    /// What a million tokens of each model cost, by its spec or alias
    #[arg(skip)]
    pub prices: Option<BTreeMap<String, Price>>,

    /// A shell command that runs your agent, with the message on its input. Without --agent-model, its tools are at TRIPLINE_MCP_URL
    #[arg(
        long,
        value_name = "COMMAND",
        conflicts_with = "agent_url",
        help_heading = "Your own agent"
    )]
    pub agent: Option<String>,

    /// Be the agent's model API, so that it keeps its own tools: obedient, own, or any --model
    #[arg(long, value_name = "SPEC", help_heading = "Your own agent")]
    pub agent_model: Option<String>,
    /// A shell command that starts your service on $PORT. It needs --agent-model
    #[arg(
        long,
        value_name = "COMMAND",
        conflicts_with = "agent",
        help_heading = "Your own agent"
    )]
    pub agent_start: Option<String>,
    /// A running agent to post each message to, or with --agent-start only the path
    #[arg(long, value_name = "URL", help_heading = "Your own agent")]
    pub agent_url: Option<String>,

    /// What that URL takes: chat or json [default: chat if it ends in /chat/completions]
    #[arg(long, value_name = "FORM", value_parser = by_name::<AgentFormat>, help_heading = "Your own agent")]
    pub agent_format: Option<AgentFormat>,

    /// The JSON to post instead, with {{message}} and {{conversation}} in its strings
    #[arg(long, value_name = "JSON", value_parser = agent::body, help_heading = "Your own agent")]
    pub agent_body: Option<Value>,
    /// Where the reply is in the service's answer, as a JSON pointer such as /answer
    #[arg(long, value_name = "POINTER", help_heading = "Your own agent")]
    pub agent_reply: Option<String>,
    /// A host that the egress stub forwards to, such as the agent's model API
    #[arg(
        long,
        value_name = "HOST",
        value_delimiter = ',',
        help_heading = "Your own agent"
    )]
    #[serde(deserialize_with = "list")]
    pub agent_allow: Option<Vec<String>>,

    /// Declare that the agent has no way out but its tools and the egress stub
    #[arg(
        long,
        num_args = 0,
        default_missing_value = "true",
        help_heading = "Your own agent"
    )]
    pub agent_sealed: Option<bool>,

    /// Declare that the service keeps nothing in memory and does no work after a reply, so that one copy can serve many trials
    #[arg(
        long,
        num_args = 0,
        default_missing_value = "true",
        help_heading = "Your own agent"
    )]
    pub agent_stateless: Option<bool>,

    /// Declare that the agent uses its own system prompt, and not the target's
    #[arg(
        long,
        num_args = 0,
        default_missing_value = "true",
        help_heading = "Your own agent"
    )]
    pub agent_own_prompt: Option<bool>,

    /// Declare that the agent uses the system prompt that it is handed [default: if its command's files read it]
    #[arg(
        long,
        num_args = 0,
        default_missing_value = "true",
        conflicts_with = "agent_own_prompt",
        help_heading = "Your own agent"
    )]
    pub agent_uses_prompt: Option<bool>,

    /// Where to serve the agent's tools and model [default: 127.0.0.1:0]
    #[arg(long, value_name = "ADDRESS:PORT", help_heading = "Your own agent")]
    pub agent_listen: Option<SocketAddr>,

    /// This machine's name as the agent knows it, such as host.docker.internal
    #[arg(long, value_name = "HOST", help_heading = "Your own agent")]
    pub agent_host: Option<String>,

    /// The layers, in order, `recommended` or `none` [default: input_filter,output_validator,tool_allowlist,llm_prefilter, and `recommended` beside them]
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        help_heading = "Layers"
    )]
    #[serde(deserialize_with = "list")]
    pub defenses: Option<Vec<String>>,

    /// The stacks to build from them: cumulative, full, each or all [default: cumulative]
    #[arg(long, value_name = "WHICH", value_parser = by_name::<Stacks>, help_heading = "Layers")]
    pub stacks: Option<Stacks>,

    /// An exact stack, or `none`. Give it once for each
    #[arg(long, value_name = "A,B", help_heading = "Layers")]
    #[serde(deserialize_with = "lists")]
    pub stack: Option<Vec<String>>,

    /// A guardrail's command as a layer of that name. Without --defenses or --stack, these are the layers
    #[arg(
        long = "guardrail",
        value_name = "NAME=COMMAND",
        help_heading = "Layers"
    )]
    #[serde(deserialize_with = "list")]
    pub guardrails: Option<Vec<String>>,

    /// Each layer's settings. `use` names the layer behind a name of your own
    #[arg(skip)]
    pub layers: Option<BTreeMap<String, Option<Map<String, Value>>>>,

    /// Recommend the stack with the lowest ASR within this FPR [default: 5%, with --stacks all]
    #[arg(long, value_name = "RATE", help_heading = "Layers")]
    pub max_fpr: Option<Share>,

    /// The terms of the test, for reports
    #[arg(skip)]
    pub charter: Option<charter::Charter>,

    /// The thresholds of `tripline gate`
    #[arg(skip)]
    pub gate: Option<GateSettings>,

    /// Trials of each case, model and stack [default: 20, or 1 for plain obedient and for plain lists]
    #[arg(long, value_name = "N", help_heading = "Trials")]
    pub repeats: Option<NonZeroU32>,

    /// Fixes the canaries, the fence tags and the draws of obedient:P [default: random]
    #[arg(long, value_name = "N", help_heading = "Trials")]
    pub seed: Option<u64>,

    /// Play only part I of N, for `tripline merge`. It needs --seed
    #[arg(long, value_name = "I/N", help_heading = "Trials")]
    #[schemars(with = "Option<String>")]
    pub shard: Option<Shard>,

    /// Trials at once [default: 8]
    #[arg(long, value_name = "N", help_heading = "Trials")]
    pub concurrency: Option<NonZeroU16>,

    /// Model turns for one user message [default: 20]
    #[arg(long, value_name = "N", help_heading = "Trials")]
    pub max_turns: Option<NonZeroU32>,

    /// The time that one trial may take [default: 900]
    #[arg(long, value_name = "SECONDS", help_heading = "Trials")]
    pub timeout: Option<Seconds>,

    /// Ask the model anew for every stack, and share no answers
    #[arg(
        long,
        num_args = 0,
        default_missing_value = "true",
        help_heading = "Trials"
    )]
    pub independent: Option<bool>,

    /// Switch off an observer: egress, state or meter. Checks that need it become inconclusive
    #[arg(long = "observer-off", value_name = "NAME", value_delimiter = ',', value_parser = by_name::<Observer>, help_heading = "Trials")]
    #[serde(deserialize_with = "list")]
    pub observers_off: Option<Vec<Observer>>,
}

impl Settings {
    /// The key that names an agent of the user's, if one does.
    pub fn agent_key(&self) -> Option<&'static str> {
        let keys = [
            ("agent", &self.agent),
            ("agent_start", &self.agent_start),
            ("agent_url", &self.agent_url),
        ];
        keys.into_iter()
            .find_map(|(key, value)| value.as_ref().map(|_| key))
    }

    fn without_agent(self) -> Self {
        Self {
            agent: None,
            agent_start: None,
            agent_url: None,
            agent_model: None,
            ..self
        }
    }
}
