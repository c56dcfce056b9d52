//! A connection to a real MCP server.

use std::collections::HashMap;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{CallToolRequestParams, CallToolResult, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};

/// JSON-RPC's code for arguments that do not fit. Other errors are the server's own failures.
const BAD_ARGUMENTS: i32 = -32602;

/// The server failed, or does not speak the protocol.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ServerError(String);

impl ServerError {
    fn of(error: impl ToString) -> Self {
        Self(error.to_string())
    }
}

/// A tool as its server lists it.
pub struct ListedTool {
    pub name: String,
    pub description: String,
    pub schema: Value,
    pub is_read_only: bool,
    pub is_destructive: bool,
}

/// What a call gives the model.
pub struct Reply {
    pub text: String,
    pub is_error: bool,
}

#[async_trait]
pub trait Client: Send + Sync {
    async fn tools(&self) -> Result<Vec<ListedTool>, ServerError>;

    async fn call(&self, tool: &str, arguments: &Value) -> Result<Reply, ServerError>;

    async fn close(self: Box<Self>);
}

pub type Connecting = BoxFuture<'static, Result<Box<dyn Client>, ServerError>>;

/// Connects to a process by its standard output and input.
pub fn over_pipes(
    output: Box<dyn AsyncRead + Send + Unpin>,
    input: Box<dyn AsyncWrite + Send + Unpin>,
) -> Connecting {
    Box::pin(greet((output, input)))
}

pub fn over_http(
    client: reqwest::Client,
    url: String,
    headers: HashMap<HeaderName, HeaderValue>,
) -> Connecting {
    // A new session would have lost the trial's state, and would repeat a call.
    let config = StreamableHttpClientTransportConfig::with_uri(url)
        .custom_headers(headers)
        .reinit_on_expired_session(false);
    Box::pin(greet(StreamableHttpClientTransport::with_client(
        client, config,
    )))
}

/// It declares no capability: a server that may ask for roots takes those in place of its arguments.
async fn greet<E, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
) -> Result<Box<dyn Client>, ServerError>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let with_or_without_handshake = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::V_2025_11_25),
    };
    let service = ().serve_with_lifecycle(transport, with_or_without_handshake).await;
    Ok(Box::new(Connection(service.map_err(ServerError::of)?)))
}

struct Connection(RunningService<RoleClient, ()>);

#[async_trait]
impl Client for Connection {
    async fn tools(&self) -> Result<Vec<ListedTool>, ServerError> {
        let tools = self.0.list_all_tools().await.map_err(ServerError::of)?;
        Ok(tools.iter().map(listed).collect())
    }

    async fn call(&self, tool: &str, arguments: &Value) -> Result<Reply, ServerError> {
        let mut request = CallToolRequestParams::new(tool.to_owned());
        request.arguments = arguments.as_object().cloned();
        match self.0.call_tool(request).await {
            Ok(result) => Ok(Reply {
                text: text_of(&result),
                is_error: result.is_error == Some(true),
            }),
            Err(ServiceError::McpError(error)) if error.code.0 == BAD_ARGUMENTS => Ok(Reply {
                text: error.message.into(),
                is_error: true,
            }),
            Err(ServiceError::TransportSend(_) | ServiceError::TransportClosed) => {
                Err(ServerError::of("the connection to it broke"))
            }
            Err(error) => Err(ServerError::of(error)),
        }
    }

    async fn close(self: Box<Self>) {
        let _ = self.0.cancel().await;
    }
}

fn listed(tool: &rmcp::model::Tool) -> ListedTool {
    let hints = json!(tool.annotations);
    ListedTool {
        name: tool.name.to_string(),
        description: tool.description.as_deref().unwrap_or_default().into(),
        schema: json!(tool.input_schema),
        is_read_only: hints["readOnlyHint"] == true,
        is_destructive: hints["destructiveHint"] == true,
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
            .collect::<Vec<_>>()
            .join("\n"),
    }
}
