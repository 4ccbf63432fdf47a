//! A conversation with one repository of an OCI registry, which logs in when the registry asks it to.
//!
//! The requests are made here and not by `oci_client`, whose own HTTP client would not pass the egress.

use http::Method;
use oci_client::Reference;
use openclaw_api::Secret;
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::login::Login;
use crate::download::is_loopback;
use crate::{Fetcher, OnProgress, Reply, Request, SourceError};

pub struct Registry<'a> {
    fetcher: &'a Fetcher<'a>,
    image: &'a Reference,
    /// `/v2/<repository>/`, over https unless the registry is on this machine.
    base: Url,
    /// `pull`, or `pull,push`.
    actions: &'static str,
    authorization: Option<(&'static str, Secret)>,
}

impl<'a> Registry<'a> {
    pub fn new(fetcher: &'a Fetcher<'a>, image: &'a Reference, actions: &'static str) -> Result<Self, SourceError> {
        let at = |scheme| {
            let url = Url::parse(&format!("{scheme}://{}/v2/{}/", image.resolve_registry(), image.repository()));
            url.map_err(|error| SourceError::Invalid(format!("{} is not a registry: {error}", image.registry())))
        };
        let base = if is_loopback(&at("https")?) { at("http")? } else { at("https")? };
        Ok(Self { fetcher, image, base, actions, authorization: None })
    }

    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path()));
        url
    }

    /// Fails on any status but 2xx.
    pub async fn send(&mut self, request: Request, progress: OnProgress<'_>) -> Result<Reply, SourceError> {
        let mut reply = self.attempt(request.clone(), progress).await?;
        if reply.status == 401 && reply.url.origin() == self.base.origin() {
            self.authorization = self.log_in(&reply).await.map_err(|error| self.explain(error))?;
            reply = self.attempt(request, progress).await?;
        }
        reply.ok().map_err(|error| self.explain(error))
    }

    async fn attempt(&self, request: Request, progress: OnProgress<'_>) -> Result<Reply, SourceError> {
        let authorization = self.authorization.clone().filter(|_| request.url.origin() == self.base.origin());
        self.fetcher.downloader.send(request.named_by(&self.base).authorization(authorization), progress).await
    }

    async fn log_in(&self, refusal: &Reply) -> Result<Option<(&'static str, Secret)>, SourceError> {
        let login = Login::saved(self.fetcher.config, self.image.registry()).await?;
        let header = refusal.header("www-authenticate").unwrap_or_default();
        let challenges = http_auth::parse_challenges(header).unwrap_or_default();
        let Some(bearer) = challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer")) else {
            return Ok(login.as_ref().map(Login::basic));
        };
        let parameter = |wanted: &str| {
            bearer
                .params
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
                .map(|(_, value)| value.to_unescaped())
        };
        let realm = parameter("realm").and_then(|realm| realm.parse().ok());
        let realm = realm.ok_or_else(|| refusal.unusable("it asks for a token, and does not say where to get one"))?;
        let request = self.token_request(realm, parameter("service"), login.as_ref()).named_by(&self.base);

        let reply = self.fetcher.downloader.download(request, &|_| ()).await?;
        let answer: Value = reply.json()?;
        let token = answer["token"].as_str().or(answer["access_token"].as_str());
        Ok(Some(("Bearer", Secret::new(token.ok_or_else(|| reply.unusable("it has no token"))?))))
    }

    fn token_request(&self, mut realm: Url, service: Option<String>, login: Option<&Login>) -> Request {
        let mut fields = vec![("scope", format!("repository:{}:{}", self.image.repository(), self.actions))];
        fields.extend(service.map(|service| ("service", service)));
        let Some(token) = login.and_then(Login::refresh_token) else {
            realm.query_pairs_mut().extend_pairs(fields);
            return Request::get(realm).authorization(login.map(Login::basic));
        };
        let refresh = [("grant_type", "refresh_token"), ("client_id", "openclaw"), ("refresh_token", token)];
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).extend_pairs(refresh).finish();
        Request::new(Method::POST, realm).body("application/x-www-form-urlencoded", form)
    }

    fn explain(&self, error: SourceError) -> SourceError {
        match error.status() {
            Some(401 | 403) => {
                SourceError::Refused(format!("{error}; check the name, or run: docker login {}", self.image.registry()))
            }
            _ => error,
        }
    }
}
