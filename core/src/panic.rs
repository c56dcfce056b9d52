//! Turns a panic in a user's code into an error of that one trial.
//!
//! Unwind safety holds because a trial that panicked ends: its state is only read and torn down.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_util::FutureExt;

/// A panic that was caught, with its message.
#[derive(Debug, thiserror::Error)]
#[error("it panicked: {0}")]
pub struct Panic(String);

impl Panic {
    fn new(payload: Box<dyn Any + Send>) -> Self {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let text = owned.or_else(|| payload.downcast_ref::<&str>().copied());
        Self(text.unwrap_or("no message").into())
    }
}

/// Runs a future. Its own error and a panic come back as one kind of error.
pub async fn catch_panic<T, E: From<Panic>>(
    future: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    match AssertUnwindSafe(future).catch_unwind().await {
        Ok(result) => result,
        Err(payload) => Err(Panic::new(payload).into()),
    }
}

/// The same for code that neither waits nor fails.
pub fn catch_panic_now<T>(action: impl FnOnce() -> T) -> Result<T, Panic> {
    catch_unwind(AssertUnwindSafe(action)).map_err(Panic::new)
}
