//! Serves routes in the background, for the tool server and for the egress stub.

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

/// When `stop` is cancelled, the listener closes, and each connection does after its present
/// request.
pub fn serve(listener: TcpListener, routes: Router, stop: CancellationToken) {
    // A delay before each small answer would count as the agent's latency.
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let server = axum::serve(listener, routes).with_graceful_shutdown(stop.cancelled_owned());
    tokio::spawn(server.into_future());
}
