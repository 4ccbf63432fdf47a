//! Which model a name means, which one an agent uses, and which there are to choose from.

use std::collections::HashSet;

use openclaw_api::ModelRef;

use crate::{Dispatcher, TurnError};

/// A model that the config names, or that a key in the environment makes usable.
pub struct KnownModel {
    pub name: ModelRef,
    pub alias: Option<String>,
    pub usable: bool,
}

impl Dispatcher {
    /// The first usable one of an agent's model and its fallbacks. If the config names none, the first configured
    /// model, else the default of the best preset that has a key.
    pub fn model_of(&self, agent: &str) -> Result<ModelRef, TurnError> {
        let Some(name) = self.parts.settings.model_name(agent) else {
            let found = self.listed_models().chain(self.keyed_models()).next();
            return found.ok_or_else(|| TurnError::NoModel(format!("no model is set up. {}", self.ways_to_a_model())));
        };
        let (primary, fallbacks) = (self.parse_model(name)?, self.fallbacks(agent));
        if fallbacks.is_empty() {
            return Ok(primary);
        }
        let usable = [&primary].into_iter().chain(&fallbacks).find(|&name| self.model(name.clone()).is_ok());
        Ok(usable.unwrap_or(&primary).clone())
    }

    /// The models to try, in order, when an agent's own fails.
    pub fn fallbacks(&self, agent: &str) -> Vec<ModelRef> {
        self.parts.settings.fallbacks(agent).iter().filter_map(|name| self.parse_model(name).ok()).collect()
    }

    /// Reads `provider/model`, an alias, or the bare id or name of a model that is configured or has a key.
    pub fn parse_model(&self, name: &str) -> Result<ModelRef, TurnError> {
        let name = name.trim();
        let aliased = self.aliases().find(|(alias, _)| alias.eq_ignore_ascii_case(name)).map(|(_, model)| model);
        aliased.map_or_else(|| name.parse(), Ok).or_else(|problem| {
            let mut others = self.listed_models().chain(self.tuned_models()).chain(self.keyed_models());
            others.find(|other| other.model == name).or_else(|| self.listed_as(name)).ok_or(TurnError::NoModel(problem))
        })
    }

    /// The order depends only on the config and on which keys are set, so a model can be chosen by its number.
    pub fn known_models(&self) -> Vec<KnownModel> {
        let config = self.config();
        let agents = [config.default_agent()].into_iter().chain(config.agent_ids());
        let in_use = agents.flat_map(|agent| {
            let named = self.parts.settings.model_name(agent);
            let own = named.map_or_else(|| self.model_of(agent), |name| self.parse_model(name));
            own.into_iter().chain(self.fallbacks(agent))
        });
        let names = in_use.chain(self.tuned_models()).chain(self.listed_models()).chain(self.keyed_models());
        let mut seen = HashSet::new();
        let known = |name: ModelRef| KnownModel {
            alias: self.aliases().find(|(_, model)| *model == name).map(|(alias, _)| alias.into()),
            usable: self.model(name.clone()).is_ok(),
            name,
        };
        names.filter(|name| seen.insert(name.clone())).map(known).collect()
    }

    fn aliases(&self) -> impl Iterator<Item = (&str, ModelRef)> {
        let models = self.parts.settings.defaults.tuning.models.iter();
        models.filter_map(|(name, options)| Some((options.alias.as_deref()?.trim(), name.parse().ok()?)))
    }

    fn listed_as(&self, name: &str) -> Option<ModelRef> {
        let entries = self.parts.settings.providers.iter().flat_map(|(_, entry)| &entry.models);
        let mut listed = entries.zip(self.listed_models());
        listed.find(|(entry, _)| entry.name.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(name))).map(|it| it.1)
    }

    /// Those in `agents.defaults.models`.
    fn tuned_models(&self) -> impl Iterator<Item = ModelRef> {
        self.parts.settings.defaults.tuning.models.keys().filter_map(|name| name.parse().ok())
    }

    /// Those in `models.providers`.
    fn listed_models(&self) -> impl Iterator<Item = ModelRef> {
        self.parts.settings.providers.iter().flat_map(|(provider, entry)| {
            entry.models.iter().map(|model| ModelRef { provider: provider.to_lowercase(), model: model.id.clone() })
        })
    }
}
