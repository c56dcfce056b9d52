//! Whose server `base_url` is. A vendor's key goes only to one that the user named for that vendor.

use itertools::Itertools;
use tripline_core::input::InputError;
use tripline_providers::{is_self_hosted, providers};

use super::{OWN_MODEL, Settings};

impl Settings {
    /// The general `base_url`, unless it is another model's and would be sent this one's key.
    pub fn base_url_for(&self, spec: &str) -> Option<String> {
        let is_vendors = provider_of(spec).is_some_and(|provider| !is_self_hosted(provider));
        let is_anothers = is_vendors && self.providers_in_use().into_iter().any(is_self_hosted);
        self.base_url.clone().filter(|_| !is_anothers)
    }

    /// Drops the `base_url` of the settings `file`, if flags have replaced the models that it is for.
    pub(super) fn keep_server_with_its_models(
        &mut self,
        file: &Settings,
    ) -> Result<(), InputError> {
        let mut owners = file.providers_in_use();
        if owners.is_empty() {
            let aliases = file.aliases.iter().flatten().map(|(name, _)| name);
            owners.extend(aliases.filter_map(|name| file.provider_without_server(name)));
        }
        let used = self.providers_in_use();
        let is_decided = owners.is_empty() || used.iter().copied().any(is_self_hosted);
        let (own, others): (Vec<&str>, Vec<&str>) =
            used.into_iter().partition(|used| owners.contains(used));
        if self.base_url.is_none() || is_decided || others.is_empty() {
            return Ok(());
        }
        if !own.is_empty() {
            return Err(InputError::new(
                format!(
                    "`base_url` is for {}, and would be sent the key of {}",
                    own[0], others[0]
                ),
                "give each model an alias with its own `base_url`",
            ));
        }
        self.base_url = None;
        Ok(())
    }

    /// The providers of the chosen models that have no server of their own.
    fn providers_in_use(&self) -> Vec<&'static str> {
        let names = self
            .models
            .iter()
            .flatten()
            .chain(&self.agent_model)
            .chain(&self.prefilter_model);
        names
            .filter_map(|name| self.provider_without_server(name))
            .unique()
            .collect()
    }

    fn provider_without_server(&self, name: &str) -> Option<&'static str> {
        match self.aliases.as_ref().and_then(|aliases| aliases.get(name)) {
            Some(alias) if alias.base_url.is_some() => None,
            Some(alias) => provider_of(&alias.model),
            None => provider_of(name),
        }
    }
}

fn provider_of(spec: &str) -> Option<&'static str> {
    // It sends a vendor's key, whichever vendor that turns out to be.
    if spec == OWN_MODEL {
        return Some(OWN_MODEL);
    }
    let (name, _) = spec.split_once(':')?;
    providers().find(|provider| *provider == name)
}
