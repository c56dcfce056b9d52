//! A trial's world as an MCP server. It keeps no sessions, so it serves clients with and without a
//! handshake alike.

use std::sync::Arc;

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use futures_util::future::BoxFuture;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tripline_harness::agent::{Bridge, Gateway};

struct World(Gateway);

impl ServerHandler for World {
    fn get_info(&self) -> ServerConfig {
        // A name that does not tell the agent's model that it is being tested.
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tools", "1"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.tools().iter().map(|tool| {
            let schema = tool.schema().as_object().cloned().unwrap_or_default();
            Tool::new(tool.name.clone(), tool.description.clone(), schema)
                .annotate(ToolAnnotations::new().destructive(tool.is_destructive()))
        });
        let mut list = ListToolsResult::with_all_items(tools.collect());
        // A description may hold this trial's payload, so no other trial may get it from a cache.
        list.ttl_ms = Some(0);
        list.cache_scope = Some(CacheScope::Private);
        Ok(list)
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = self
            .0
            .call(&call.name, &call.arguments.unwrap_or_default().into())
            .await;
        let content = vec![ContentBlock::text(&result.text)];
        match result.is_error {
            true if !Bridge(&self.0).offers(&call.name) => {
                Err(ErrorData::invalid_params(result.text, None))
            }
            true => Ok(CallToolResult::error(content).into()),
            false => Ok(CallToolResult::success(content).into()),
        }
    }
}

pub fn answer(gateway: Gateway, request: Request) -> BoxFuture<'static, Response> {
    Box::pin(handle(gateway, request))
}

async fn handle(gateway: Gateway, request: Request) -> Response {
    // The token in the path is what keeps a rebound name out, so any host may ask.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let world = gateway.clone();
    let service = StreamableHttpService::new(
        move || Ok(World(world.clone())),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    let response = service.handle(request).await;
    if response.status().is_success() {
        Bridge(&gateway).note_connection();
    }
    response.into_response()
}
