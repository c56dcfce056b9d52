//! A target's real MCP servers, started for one trial.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use tripline_core::real::{FolderAlias, Server};
use tripline_core::tool::{BackendError, Call, Tool, ToolError, map_texts};
use tripline_mcp::client::{self, Client, ListedTool};

use super::launch::{Filler, command_for};
use crate::error::PeerError;
use crate::watched::{PATIENCE, Port, Watched};
use crate::{MAX_REPLY_BYTES, remote};

/// How long a server may take to finish a write once its input has closed.
const GOODBYE: Duration = Duration::from_secs(2);
/// The most that a server may write in one trial.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub struct Servers(Vec<Connected>);

struct Connected {
    name: String,
    client: Box<dyn Client>,
    tools: Vec<Tool>,
    alias: FolderAlias,
    process: Option<Watched>,
    /// For a command that serves HTTP.
    port: Option<Port>,
}

impl Servers {
    pub async fn start(
        servers: &BTreeMap<String, Server>,
        folder: &Path,
    ) -> Result<Self, BackendError> {
        let starts = servers.iter().map(|(name, server)| async move {
            let connected = Connected::start(name, server, folder).await;
            connected.map_err(|error| failure_of(name, error))
        });
        let started = Self(futures_util::future::try_join_all(starts).await?);
        match started
            .tools()
            .iter()
            .map(|tool| &tool.name)
            .duplicates()
            .next()
        {
            Some(tool) => Err(BackendError::new(format!(
                "two servers have the tool `{tool}`; give each a target of its own"
            ))),
            None => Ok(started),
        }
    }

    pub fn tools(&self) -> Vec<Tool> {
        self.0
            .iter()
            .flat_map(|server| server.tools.clone())
            .collect()
    }

    pub async fn call(&mut self, call: &Call) -> Result<String, ToolError> {
        let has_it =
            |server: &&mut Connected| server.tools.iter().any(|tool| tool.name == call.tool());
        match self.0.iter_mut().find(has_it) {
            Some(server) => server.call(call).await,
            None => Err(BackendError::new("no server offers it any more").into()),
        }
    }

    /// Closes each server's input, and kills what has not ended soon after.
    pub async fn stop(&mut self) {
        for mut server in self.0.drain(..) {
            let _ = timeout(GOODBYE, server.client.close()).await;
            if let Some(watched) = &mut server.process
                && server.port.is_none()
            {
                let _ = timeout(GOODBYE, watched.process.wait()).await;
            }
        }
    }
}

impl Connected {
    async fn start(name: &str, server: &Server, folder: &Path) -> Result<Self, PeerError> {
        let is_local_http = server.command.is_some() && server.url.is_some();
        let port = is_local_http.then(Port::free).transpose()?;
        let filler = Filler::new(folder, port.as_ref());
        let mut process = None;
        let connecting = connect(server, &filler, port.as_ref(), &mut process);
        let listed = async {
            let client = connecting.await?;
            let tools = client.tools().await.map_err(protocol)?;
            Ok((client, tools))
        };
        let listed = timeout(PATIENCE, listed).await;
        let (client, tools) = match listed.unwrap_or(Err(PeerError::TimedOut)) {
            Ok(listed) => listed,
            Err(error) => return Err(explain(&mut process, error).await),
        };
        let alias = FolderAlias::new(folder);
        Ok(Self {
            name: name.into(),
            client,
            tools: tools
                .into_iter()
                .map(|tool| tool_of(tool, &alias))
                .collect(),
            alias,
            process,
            port,
        })
    }

    async fn call(&mut self, call: &Call) -> Result<String, ToolError> {
        let arguments = map_texts(call.arguments(), &|text| self.alias.reveal(text));
        let error = match timeout(PATIENCE, self.client.call(call.tool(), &arguments)).await {
            Ok(Ok(reply)) => match self.alias.hide(&reply.text) {
                text if text.len() > MAX_REPLY_BYTES => PeerError::WroteTooMuch,
                text if reply.is_error => return Err(ToolError::for_model(text)),
                text => return Ok(text),
            },
            Ok(Err(error)) => protocol(error),
            Err(_) => PeerError::TimedOut,
        };
        Err(failure_of(&self.name, explain(&mut self.process, error).await).into())
    }
}

/// `process` gets the server's own, so that a failure can quote it.
async fn connect(
    server: &Server,
    filler: &Filler,
    port: Option<&Port>,
    process: &mut Option<Watched>,
) -> Result<Box<dyn Client>, PeerError> {
    match (command_for(server, filler)?, port) {
        (Some(command), None) => {
            let (watched, input, output) = Watched::start(command)?;
            *process = Some(watched);
            let output = Box::new(output.take(MAX_OUTPUT_BYTES));
            return client::over_pipes(output, Box::new(input))
                .await
                .map_err(protocol);
        }
        (Some(command), Some(port)) => {
            let watched = Watched::start_with_input(command, String::new())?;
            process.insert(watched).listening(port).await?;
        }
        (None, _) => {}
    }
    let url = filler.fill(server.url.as_deref().unwrap_or_default())?;
    let http = remote::parse(&url).and_then(|url| remote::client(&url));
    let mut headers = HashMap::new();
    for (name, value) in &server.headers {
        let value = filler.fill(value)?.parse().map_err(protocol)?;
        headers.insert(name.parse().map_err(protocol)?, value);
    }
    client::over_http(http.map_err(protocol)?, url, headers)
        .await
        .map_err(protocol)
}

fn tool_of(listed: ListedTool, alias: &FolderAlias) -> Tool {
    let tool = Tool::with_schema(listed.name, alias.hide(&listed.description), listed.schema);
    if listed.is_read_only {
        return tool.read_only();
    }
    match listed.is_destructive {
        true => tool.destructive(),
        false => tool,
    }
}

fn protocol(error: impl ToString) -> PeerError {
    PeerError::Protocol(format!("{:.400}", error.to_string()))
}

async fn explain(process: &mut Option<Watched>, error: PeerError) -> PeerError {
    match process {
        Some(watched) if !matches!(error, PeerError::WithLastWords { .. }) => {
            watched.explain(error).await
        }
        _ => error,
    }
}

fn failure_of(server: &str, error: PeerError) -> BackendError {
    BackendError::new(format!("the server `{server}`: {error}"))
}
