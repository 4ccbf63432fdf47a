//! Requests to the homeserver, and logging in.

use std::collections::BTreeMap;
use std::time::Duration;

use openclaw_sdk::channel::{Failure, Result};
use openclaw_sdk::http::{Request, Response};
use openclaw_sdk::{Value, json, storage};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use crate::Matrix;

#[derive(Deserialize)]
pub struct Member {
    pub display_name: Option<String>,
}

pub fn encode(segment: &str) -> String {
    utf8_percent_encode(segment, NON_ALPHANUMERIC).to_string()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Matrix {
    /// `path` is below `/_matrix`. The host adds an access token from the config. One that a password got is ours to add.
    pub fn request(&self, method: &str, path: &str) -> Result<Request> {
        let request = Request::new(method, self.url(path));
        if self.has("accessToken") {
            return Ok(request);
        }
        let token = storage::get(&self.token_key())?.map_or_else(|| self.log_in(), Ok)?;
        Ok(request.header("authorization", format!("Bearer {token}")))
    }

    pub fn fetch(&self, request: Request) -> Result<Response> {
        let response = request.send()?;
        if response.is_success() {
            return Ok(response);
        }
        let (status, in_header) = (response.status, response.header("retry-after").and_then(|it| it.parse().ok()));
        let error: Value = openclaw_sdk::serde_json::from_str(&response.excerpt(4096)).unwrap_or_default();
        let message =
            format!("the homeserver answered {status} {}: {}", text(&error["errcode"]), text(&error["error"]));
        if status == 401 && !self.has("accessToken") {
            storage::delete(&self.token_key())?;
            return Err(Failure::Transient(message, None));
        }
        let after = error["retry_after_ms"].as_u64().map(Duration::from_millis).or(in_header.map(Duration::from_secs));
        Err(Failure::of_status(status, message, after))
    }

    /// Here and in [`Self::get`], `path` is below `/_matrix/client/v3`.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        Ok(self.fetch(self.request(method, &format!("client/v3/{path}"))?.json(body)?)?.json()?)
    }

    pub fn get<T: serde::de::DeserializeOwned>(&self, path: &str) -> Result<T> {
        Ok(self.fetch(self.request("GET", &format!("client/v3/{path}"))?)?.json()?)
    }

    /// Like [`Self::get`], but null if the server will not say.
    pub fn look_up(&self, path: &str) -> Result<Value> {
        self.get(path)
            .or_else(|failure| if let Failure::Permanent(_) = failure { Ok(Value::Null) } else { Err(failure) })
    }

    pub fn whoami(&self) -> Result<String> {
        Ok(text(&self.get::<Value>("account/whoami")?["user_id"]).into())
    }

    pub fn room_called(&self, alias: &str) -> Result<String> {
        Ok(text(&self.get::<Value>(&format!("directory/room/{}", encode(alias)))?["room_id"]).into())
    }

    pub fn members(&self, room: &str) -> Result<BTreeMap<String, Member>> {
        #[derive(Deserialize)]
        struct Members {
            joined: BTreeMap<String, Member>,
        }
        Ok(self.get::<Members>(&format!("rooms/{}/joined_members", encode(room)))?.joined)
    }

    /// Whether nobody but the account and `user` can read the room, or could by joining it.
    pub fn is_private_to(&self, room: &str, user: &str) -> Result<bool> {
        let (state, mut readers) = (self.look_up(&format!("rooms/{}/state", encode(room)))?, Vec::new());
        for event in state.as_array().into_iter().flatten() {
            let field = |name| text(&event["content"][name]);
            match text(&event["type"]) {
                "m.room.member" if ["join", "invite"].contains(&field("membership")) => {
                    readers.push(text(&event["state_key"]))
                }
                "m.room.join_rules" if !["invite", "knock", "private"].contains(&field("join_rule")) => {
                    return Ok(false);
                }
                "m.room.history_visibility" if field("history_visibility") == "world_readable" => return Ok(false),
                _ => {}
            }
        }
        Ok(readers.len() == 2 && readers.contains(&user))
    }

    fn log_in(&self) -> Result<String> {
        let Some(user) = self.user_id.as_ref().filter(|_| self.has("password")) else {
            return Err(Failure::Permanent("it cannot log in: set accessToken, or userId and password".into()));
        };
        let login = json!({
            "type": "m.login.password",
            "identifier": {"type": "m.id.user", "user": user},
            "initial_device_display_name": self.device_name.as_deref().unwrap_or("openclaw"),
        });
        let answer: Value = self.fetch(Request::new("POST", self.url("client/v3/login")).json(&login)?)?.json()?;
        storage::set(&self.token_key(), &answer["access_token"])?;
        Ok(text(&answer["access_token"]).into())
    }

    /// A token must not follow the config to another server, or another user.
    fn token_key(&self) -> String {
        format!("token:{}:{}", self.homeserver, self.user_id.as_deref().unwrap_or_default())
    }

    fn url(&self, path: &str) -> String {
        format!("{}/_matrix/{path}", self.homeserver.trim_end_matches('/'))
    }

    fn has(&self, secret: &str) -> bool {
        self.secrets_set.iter().any(|set| set == secret)
    }
}
