//! The title of a table or a chart.

/// What follows a colon in it may differ from run to run.
#[derive(Clone, Default)]
pub(crate) struct Title {
    pub text: String,
    /// The model whose figures these are, marked if it is a script.
    pub model: Option<String>,
    /// The target and the model, where they tell it from others of its kind in the same report.
    pub variant: Vec<String>,
}

impl<T: Into<String>> From<T> for Title {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}
