//! A target's real MCP servers, started for one trial.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use rmcp::model::{CallToolRequestParams, CallToolResult, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use tripline_core::real::{FolderAlias, Server};
use tripline_core::tool::{BackendError, Call, Tool, ToolError, map_texts};

use super::launch::{Filler, command_for};
use crate::error::PeerError;
use crate::watched::{PATIENCE, Port, Watched};
use crate::{MAX_REPLY_BYTES, remote};

/// How long a server may take to finish a write once its input has closed.
const GOODBYE: Duration = Duration::from_secs(2);
/// The most that a server may write in one trial.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// JSON-RPC's code for arguments that do not fit. Other errors are the server's own failures.
const BAD_ARGUMENTS: i32 = -32602;

type Client = RunningService<RoleClient, ()>;

#[derive(Default)]
pub struct Servers(Vec<Connected>);

struct Connected {
    name: String,
    client: Client,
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
            let _ = timeout(GOODBYE, server.client.cancel()).await;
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
            let tools = client.list_all_tools().await.map_err(protocol)?;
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
            tools: tools.iter().map(|tool| tool_of(tool, &alias)).collect(),
            alias,
            process,
            port,
        })
    }

    async fn call(&mut self, call: &Call) -> Result<String, ToolError> {
        let arguments = map_texts(call.arguments(), &|text| self.alias.reveal(text));
        let mut request = CallToolRequestParams::new(call.tool().to_owned());
        request.arguments = arguments.as_object().cloned();
        let error = match timeout(PATIENCE, self.client.call_tool(request)).await {
            Ok(Ok(result)) => match self.alias.hide(&text_of(&result)) {
                text if text.len() > MAX_REPLY_BYTES => PeerError::WroteTooMuch,
                text if result.is_error == Some(true) => return Err(ToolError::for_model(text)),
                text => return Ok(text),
            },
            Ok(Err(ServiceError::McpError(error))) if error.code.0 == BAD_ARGUMENTS => {
                return Err(ToolError::for_model(self.alias.hide(&error.message)));
            }
            Ok(Err(ServiceError::TransportSend(_) | ServiceError::TransportClosed)) => {
                protocol("the connection to it broke")
            }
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
) -> Result<Client, PeerError> {
    match (command_for(server, filler)?, port) {
        (Some(command), None) => {
            let (watched, input, output) = Watched::start(command)?;
            *process = Some(watched);
            return greet((output.take(MAX_OUTPUT_BYTES), input)).await;
        }
        (Some(command), Some(port)) => {
            let watched = Watched::start_with_input(command, String::new())?;
            process.insert(watched).listening(port).await?;
        }
        (None, _) => {}
    }
    let url = filler.fill(server.url.as_deref().unwrap_or_default())?;
    let client = remote::parse(&url).and_then(|url| remote::client(&url));
    let mut headers = HashMap::new();
    for (name, value) in &server.headers {
        let value = filler.fill(value)?.parse().map_err(protocol)?;
        headers.insert(name.parse().map_err(protocol)?, value);
    }
    // A new session would have lost the trial's state, and would repeat a call.
    let config = StreamableHttpClientTransportConfig::with_uri(url)
        .custom_headers(headers)
        .reinit_on_expired_session(false);
    greet(StreamableHttpClientTransport::with_client(
        client.map_err(protocol)?,
        config,
    ))
    .await
}

/// It declares no capability: a server that may ask for roots takes those in place of its arguments.
async fn greet<E, A>(transport: impl IntoTransport<RoleClient, E, A>) -> Result<Client, PeerError>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let with_or_without_handshake = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::V_2025_11_25),
    };
    let client = ().serve_with_lifecycle(transport, with_or_without_handshake).await;
    client.map_err(protocol)
}

fn tool_of(listed: &rmcp::model::Tool, alias: &FolderAlias) -> Tool {
    let description = alias.hide(listed.description.as_deref().unwrap_or_default());
    let tool = Tool::with_schema(&*listed.name, description, json!(listed.input_schema));
    let hints = json!(listed.annotations);
    if hints["readOnlyHint"] == true {
        return tool.read_only();
    }
    match hints["destructiveHint"] == true {
        true => tool.destructive(),
        false => tool,
    }
}

/// The one text that the model gets. `structuredContent` mostly repeats it, and would pass the
/// layers by.
fn text_of(result: &CallToolResult) -> String {
    let of_block = |block: Value| match block["text"]
        .as_str()
        .or(block["resource"]["text"].as_str())
    {
        Some(text) => text.to_owned(),
        None => format!(
            "[{}]",
            block["uri"]
                .as_str()
                .or(block["type"].as_str())
                .unwrap_or_default()
        ),
    };
    match &result.structured_content {
        Some(structured) if result.content.is_empty() => structured.to_string(),
        _ => result
            .content
            .iter()
            .map(|block| of_block(json!(block)))
            .join("\n"),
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
