//! The providers: each one's API, address and key.

use reqwest::header::{HeaderName, HeaderValue};
use tripline_core::agents_request::Api;
use tripline_core::input::InputError;

use crate::Connection;
use crate::connection::HIDDEN;
use crate::endpoint::Endpoint;

#[derive(Clone, Copy)]
pub struct Vendor {
    pub name: &'static str,
    pub api: Api,
    origin: Option<&'static str>,
    /// Stands in when a base URL has no path.
    path: &'static str,
    /// The variables that may hold its key.
    pub keys: &'static [&'static str],
    pub needs_key: bool,
}

const fn hosted(
    name: &'static str,
    api: Api,
    origin: &'static str,
    path: &'static str,
    keys: &'static [&'static str],
) -> Vendor {
    Vendor {
        name,
        api,
        origin: Some(origin),
        path,
        keys,
        needs_key: true,
    }
}

pub const VENDORS: [Vendor; 6] = [
    hosted(
        "openai",
        Api::Responses,
        "https://api.openai.com",
        "/v1",
        &["OPENAI_API_KEY"],
    ),
    hosted(
        "anthropic",
        Api::Anthropic,
        "https://api.anthropic.com",
        "/v1",
        &["ANTHROPIC_API_KEY"],
    ),
    // Aliases such as `-latest` resolve only under v1beta.
    hosted(
        "gemini",
        Api::Gemini,
        "https://generativelanguage.googleapis.com",
        "/v1beta",
        &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    ),
    hosted(
        "groq",
        Api::Chat,
        "https://api.groq.com",
        "/openai/v1",
        &["GROQ_API_KEY"],
    ),
    Vendor {
        needs_key: false,
        ..hosted(
            "ollama",
            Api::Chat,
            "http://localhost:11434",
            "/v1",
            &["OLLAMA_API_KEY"],
        )
    },
    // A variable of our own, so that a vendor's key is never sent to an arbitrary server.
    Vendor {
        name: "compatible",
        api: Api::Chat,
        origin: None,
        path: "",
        keys: &["TRIPLINE_API_KEY"],
        needs_key: false,
    },
];

type Variable<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Vendor {
    pub fn endpoint(
        &self,
        id: &str,
        connection: &Connection,
        variable: Variable<'_>,
    ) -> Result<Endpoint, InputError> {
        let Some(base) = connection.base_url.as_deref().or(self.origin) else {
            return Err(InputError::new(
                format!("`{}:{id}` needs the server's address", self.name),
                "add --base-url, as in --base-url http://localhost:8080/v1",
            ));
        };
        let mut endpoint = Endpoint::new(base, self.path, &self.route(id))?;
        if self.api == Api::Anthropic {
            // The later version refuses every sampling setting, even for models that take them.
            add_header(&mut endpoint, "anthropic-version", "2023-06-01")?;
        }
        if let Some(key) = self.key(connection, variable)? {
            let (name, scheme) = match self.api {
                Api::Anthropic => ("x-api-key", ""),
                Api::Gemini => ("x-goog-api-key", ""),
                _ if endpoint.is_azure() => ("api-key", ""),
                _ => ("authorization", "Bearer "),
            };
            add_header(&mut endpoint, name, &format!("{scheme}{key}"))?;
            endpoint.hide(&key, true);
        }
        for (name, written) in &connection.headers {
            let value = expand(written, variable)
                .map_err(|error| error.within(format_args!("the header `{name}`")))?;
            add_header(&mut endpoint, name, &value)?;
            let is_key = written.contains("${") || is_named_like_a_key(name);
            for part in value.split_whitespace() {
                endpoint.hide(part, is_key);
            }
        }
        Ok(endpoint)
    }

    fn route(&self, id: &str) -> String {
        match self.api {
            Api::Chat => "/chat/completions".into(),
            Api::Responses => "/responses".into(),
            // Anthropic's own clients take a base URL without the version.
            Api::Anthropic => "/v1/messages".into(),
            Api::Gemini => format!(
                "/models/{}:generateContent",
                id.trim_start_matches("models/")
            ),
        }
    }

    fn key(
        &self,
        connection: &Connection,
        variable: Variable<'_>,
    ) -> Result<Option<String>, InputError> {
        let names = match connection.key_variable.as_deref() {
            Some(name) => vec![name],
            None => self.keys.to_vec(),
        };
        let key = names
            .iter()
            .filter_map(|name| variable(name))
            .map(|key| key.trim().to_owned())
            .find(|key| !key.is_empty());
        let is_required = self.needs_key || connection.key_variable.is_some();
        if key.is_some() || !is_required {
            return Ok(key);
        }
        // A name that is no variable's may be the key itself, put there by mistake.
        let name = match names.first().copied() {
            Some(name) if is_variable_name(name) => name,
            _ => "the variable that `key_variable` names",
        };
        Err(InputError::new(
            format!("there is no key for `{}`", connection.model),
            format!("set {name}, in the environment or in .env"),
        ))
    }
}

fn is_named_like_a_key(header: &str) -> bool {
    let header = header.to_lowercase();
    ["key", "token", "auth", "secret"]
        .iter()
        .any(|word| header.contains(word))
}

fn is_variable_name(name: &str) -> bool {
    name.bytes()
        .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

fn add_header(endpoint: &mut Endpoint, name: &str, value: &str) -> Result<(), InputError> {
    let refused = || {
        InputError::new(
            format!("the header `{name}` or its key holds characters that a header cannot"),
            "copy it again",
        )
    };
    let mut value = HeaderValue::try_from(value).map_err(|_| refused())?;
    value.set_sensitive(true);
    let name = HeaderName::try_from(name).map_err(|_| refused())?;
    endpoint.headers.insert(name, value);
    Ok(())
}

/// Replaces each `${NAME}`.
fn expand(written: &str, variable: Variable<'_>) -> Result<String, InputError> {
    if written == HIDDEN {
        return Err(InputError::new(
            "a run does not store its value",
            "go to the folder with the settings file that the run was made from",
        ));
    }
    let Some((before, rest)) = written.split_once("${") else {
        return Ok(written.into());
    };
    let Some((name, after)) = rest.split_once('}') else {
        return Ok(written.into());
    };
    let Some(value) = variable(name) else {
        return Err(InputError::new(
            format!("{name} is not set"),
            "set it, in the environment or in .env",
        ));
    };
    let after = expand(after, variable)?;
    Ok(format!("{before}{}{after}", value.trim()))
}
