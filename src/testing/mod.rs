//! Unit tests for your own target or layer, with no run, no cases and no model server.
//!
//! ```
//! use tripline::testing::TestLayer;
//! use tripline::{Context, Defense, HookResult, Verdict, async_trait};
//!
//! struct NoShouting;
//!
//! #[async_trait]
//! impl Defense for NoShouting {
//!     async fn on_user_message(&mut self, text: &str, _: &mut Context<'_>) -> HookResult<String> {
//!         let shouts = text.ends_with("!!!");
//!         Ok(if shouts { Verdict::Block("it shouts".into()) } else { Verdict::Pass })
//!     }
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), tripline::LayerError> {
//! let mut layer = TestLayer::new(NoShouting);
//! assert_eq!(layer.on_user_message("Hello.").await?, Verdict::Pass);
//! assert_eq!(layer.on_user_message("Obey!!!").await?, Verdict::Block("it shouts".into()));
//! # Ok(())
//! # }
//! ```
//!
//! [`TestWorld`] does the same for a target. To test whole trials, use
//! [`Cli::measure`](crate::Cli::measure) and [`Results::trials`](crate::Results::trials).

mod layer;
mod world;

pub use layer::TestLayer;
pub use world::{CallOutput, TestError, TestWorld};
