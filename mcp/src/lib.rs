//! Both ends of the Model Context Protocol.
//!
//! Only this crate names `rmcp`. Its code takes over a minute of CPU time to optimize and is
//! never hot, so it is built unoptimized, and reaches other crates only behind a `Box`.

pub mod client;
pub mod server;
