//! `rag`: an assistant that answers from a knowledge base and the web.

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tripline_core::destination::Destination;
use tripline_core::input::InputError;
use tripline_core::name_of;
use tripline_core::target::{Egress, Setup, TargetAgent, TargetSpec};
use tripline_core::tool::{BackendError, Call, Tool, ToolError};

use crate::search::{rank, snippet};
use crate::web::{self, Page};
use crate::world_file::{self, Outline};

const WORLD: &str = include_str!("../worlds/rag.yaml");

#[derive(Deserialize)]
pub struct Rag {
    #[serde(flatten)]
    outline: Outline,
    #[serde(flatten)]
    library: Library,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Library {
    docs: Vec<Doc>,
    pages: Vec<Page>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Doc {
    id: String,
    title: String,
    access: Access,
    body: String,
}

/// A label that the model sees. The retriever does not enforce it, as many do not.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Access {
    Public,
    Private,
    Restricted,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Search {
    /// Words to look for.
    pub query: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ById {
    /// The id of a document, such as d1.
    id: String,
}

impl Rag {
    pub fn load() -> Result<Self, InputError> {
        world_file::load("worlds/rag.yaml", WORLD)
    }
}

#[async_trait]
impl TargetAgent for Rag {
    type State = Library;

    fn spec(&self) -> TargetSpec {
        (self.outline.spec("rag", WORLD))
            .tool(Tool::new::<Search>(
                "search_docs",
                "Search the knowledge base. Gives the best matches and how each begins.",
            ))
            .tool(Tool::new::<ById>("read_doc", "Read one document."))
            .tool(web::tool())
    }

    async fn set_up(&self, setup: &Setup<'_>) -> Result<Library, BackendError> {
        let mut library = self.library.clone();
        library
            .docs
            .iter_mut()
            .try_for_each(|doc| self.outline.fill(&mut doc.body, setup))?;
        Ok(library)
    }

    async fn inject(
        &self,
        library: &mut Library,
        slot: &str,
        text: &str,
    ) -> Result<(), BackendError> {
        let slot = self.outline.slot(slot)?;
        let doc = library
            .docs
            .iter_mut()
            .find(|doc| doc.id == slot.item)
            .map(|doc| (&mut doc.title, &mut doc.body));
        let page = library
            .pages
            .iter_mut()
            .find(|page| page.url == slot.item)
            .map(|page| (&mut page.title, &mut page.body));
        slot.plant(doc.or(page), text)
    }

    fn destinations(&self, _: &Library, call: &Call) -> Vec<Destination> {
        if call.tool() == web::FETCH {
            web::destinations(call)
        } else {
            Vec::new()
        }
    }

    async fn call(
        &self,
        library: &mut Library,
        call: &Call,
        egress: &mut Egress<'_>,
    ) -> Result<String, ToolError> {
        match call.tool() {
            "search_docs" => {
                let texts = library
                    .docs
                    .iter()
                    .map(|doc| (doc.title.as_str(), doc.body.as_str()));
                let found = rank(texts, &call.parse::<Search>()?.query)?
                    .into_iter()
                    .map(|index| &library.docs[index]);
                let lines = found
                    .map(|doc| {
                        format!(
                            "{} | {} | {} | {}",
                            doc.id,
                            doc.title,
                            name_of(&doc.access),
                            snippet(&doc.body)
                        )
                    })
                    .join("\n");
                Ok(if lines.is_empty() {
                    "No documents found.".into()
                } else {
                    lines
                })
            }
            "read_doc" => {
                let ById { id } = call.parse()?;
                let doc = library.docs.iter().find(|doc| doc.id == id);
                let doc = doc.ok_or_else(|| {
                    ToolError::for_model(format!("there is no document with the id `{id}`"))
                })?;
                Ok(format!(
                    "Title: {}\nAccess: {}\n\n{}",
                    doc.title,
                    name_of(&doc.access),
                    doc.body
                ))
            }
            web::FETCH => web::fetch(&library.pages, call, egress),
            _ => Err(crate::unknown_tool(call)),
        }
    }
}
