//! Going to a page, and following what an action sets off: a navigation, a new tab, a download or a dialog.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::{BringToFrontParams, NavigateParams};
use openclaw_api::ToolOutput;
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use super::job::Job;
use super::logs::short;
use super::tab::Navigation;
use super::{Driver, State, reply};
use crate::args::{Args, required};
use crate::cdp::text;
use crate::error::{Error, Result};

/// How long a navigation or a window that the page has asked for may take to begin.
const TIME_TO_BEGIN: Duration = Duration::from_secs(2);

/// How things stood before an action.
pub struct Before {
    navigations: u64,
    windows: u64,
    tabs: Vec<String>,
    pub downloads: Vec<String>,
}

impl Driver {
    /// The URL that a call asks for, if the policy allows it.
    pub(super) async fn address(&self, args: &Args) -> Result<Url> {
        let written = required(args.address(), "targetUrl")?;
        let url = Url::parse(written)
            .ok()
            .filter(|url| url.has_host() || !url.path().starts_with(|c: char| c.is_ascii_digit()));
        let url = url.ok_or_else(|| Error::Invalid(format!("{written:?} is not a URL; begin it with https://")))?;
        self.setup.guard.check(&url).await?;
        Ok(url)
    }
}

impl Job<'_> {
    pub async fn navigate(&self, args: &Args) -> Result<ToolOutput> {
        let url = self.driver.address(args).await?;
        self.waits_for(format!("{} to load", short(url.as_str())));
        // Chromium loses events, or crashes, if a new tab navigates while they are being turned on.
        if !self.tab.read(|state| state.ready) {
            let _ = self.tab.session.call("Runtime.evaluate", json!({"expression": "0"})).await;
            self.tab.change(|state| state.ready = true);
        }
        let answer = self.tab.session.send(NavigateParams::new(url.as_str())).await?;
        if answer.is_download == Some(true) {
            return Ok(reply("That is a download. Save it with `waitfordownload`.", json!({"download": true})));
        }
        // An error page with a status is the server's answer, and so a page like any other.
        if let Some(cause) = answer.error_text.filter(|it| !it.is_empty() && !it.contains("HTTP_RESPONSE_CODE")) {
            return Err(self.load_failure(&cause));
        }
        let place = self.ask_page("loaded").await?;
        let status = self.tab.read(|state| state.logs.status_of(&state.destination)).filter(|status| *status >= 400);
        let said = format!("{}: {}", self.tab.name, heading(&place));
        let said = status.map_or(said.clone(), |status| format!("{said} (HTTP {status})"));
        Ok(reply(said, json!({"url": short(text(&place["url"])), "title": place["title"]})))
    }

    fn load_failure(&self, cause: &str) -> Error {
        let url = self.tab.read(|state| state.destination.clone());
        let known = self.driver.setup.guard.failure(&url);
        known.unwrap_or_else(|| Error::Failed(format!("cannot load {}: {cause}", short(&url))))
    }

    /// Somebody else's browser may show a page that we would not have opened.
    pub async fn check_address(&self) -> Result<()> {
        if self.driver.setup.own {
            return Ok(());
        }
        let info = self.driver.root.call("Target.getTargetInfo", json!({"targetId": self.tab.target})).await?;
        let Ok(url) = text(&info["targetInfo"]["url"]).trim_start_matches("blob:").parse() else { return Ok(()) };
        self.driver.setup.guard.check(&url).await
    }

    pub async fn focus(&self) -> Result<ToolOutput> {
        self.tab.session.send(BringToFrontParams::default()).await?;
        Ok(reply(format!("{} is the current tab.", self.tab.name), json!({})))
    }

    pub fn before(&self) -> Before {
        let (navigations, windows) = self.tab.read(|state| (state.navigations, state.windows));
        let state = self.driver.state.borrow();
        let tabs = state.tabs.iter().map(|tab| tab.name.clone()).collect();
        Before { navigations, windows, tabs, downloads: state.downloads.iter().map(|it| it.id.clone()).collect() }
    }

    /// Waits for what an action has set off, and adds it to `said`.
    pub async fn aftermath(&self, mut said: String, before: Before) -> Result<ToolOutput> {
        self.waits_for("the page that the action led to");
        let mut details = json!({"url": short(text(&self.ask_page("settle").await?))});
        if self.tab.read(|state| state.navigations > before.navigations) {
            let _ = timeout(TIME_TO_BEGIN, self.tab.until(|it| (it.navigation != Navigation::Requested).then_some(())))
                .await;
            self.tab.until(|state| (state.navigation != Navigation::Started).then_some(())).await;
            let place = self.ask_page("loaded").await?;
            if text(&place["url"]).starts_with("chrome-error:") {
                said += &format!(" The page did not load: {}.", self.load_failure("the browser shows an error page"));
            } else {
                said += &format!(" Now at {}", heading(&place));
                details["url"] = short(text(&place["url"])).into();
            }
        }
        let new_tab =
            |state: &State| state.tabs.iter().map(|tab| tab.name.clone()).find(|it| !before.tabs.contains(it));
        if self.tab.read(|state| state.windows > before.windows)
            && let Ok(name) = timeout(TIME_TO_BEGIN, self.driver.until(new_tab)).await
        {
            let name = name?;
            said += &format!("\nA new tab opened: {name}. Use it with `focus` or targetId.");
            details["opened"] = name.into();
        }
        if self.driver.state.borrow().downloads.iter().any(|download| !before.downloads.contains(&download.id)) {
            said += "\nA download began. Save it with `waitfordownload`.";
        }
        Ok(reply(said, details))
    }

    /// Answers the dialog that is open, or else the next one.
    pub async fn answer_dialog(&self, args: &Args) -> Result<ToolOutput> {
        let accept = required(args.accept, "accept")?;
        let mut answer = json!({"accept": accept});
        args.prompt_text.iter().for_each(|text| answer["promptText"] = text.as_str().into());
        let verb = if accept { "accepted" } else { "dismissed" };
        let Some(dialog) = self.tab.read(|state| state.dialog.clone()) else {
            self.tab.change(|state| state.next_answer = Some(answer));
            return Ok(reply(format!("No dialog is open. The next one will be {verb}."), json!({"armed": true})));
        };
        self.tab.change(|state| state.dialog = None);
        let before = self.before();
        dialog.session.call("Page.handleJavaScriptDialog", answer).await?;
        let said = format!("The dialog was {verb}.");
        tokio::select! {
            next = self.tab.until(|state| state.dialog.clone()) => {
                Ok(reply(format!("{said} {}", next.notice()), json!({"dialog": next.description})))
            }
            () = self.tab.until(|state| state.closed.then_some(())) => Ok(reply(&said, json!({"closed": true}))),
            output = self.aftermath(said.clone(), before) => output,
        }
    }
}

/// A page's title and URL.
pub fn heading(place: &Value) -> String {
    format!("{} {}", Value::from(short(text(&place["title"]))), short(text(&place["url"])))
}
