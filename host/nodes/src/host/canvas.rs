//! A node's canvas: a browser window with a profile of its own, so that a page there has none of the user's logins.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use openclaw_api::{Content, ToolError};
use openclaw_browser::Browser;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::failed;

const USUAL_SIZE: (u64, u64) = (1024, 768);

pub struct Canvas {
    browser: Browser,
    page: Mutex<Page>,
}

#[derive(Default)]
struct Page {
    /// What was presented last.
    url: Option<String>,
    is_shown: bool,
}

impl Canvas {
    pub fn new(browser: Browser) -> Self {
        Self { browser, page: Mutex::default() }
    }

    pub async fn run(&self, command: &str, params: Value, folder: &Path) -> Result<Value, ToolError> {
        let (mut page, browser) = (self.page.lock().await, &self.browser);
        match command {
            "canvas.present" | "canvas.navigate" => {
                let url = address(&params).or(page.url.clone());
                let url = url.ok_or_else(|| ToolError::InvalidArguments("give `html` or a `url` to show".into()))?;
                browser.call(json!({"action": "navigate", "targetUrl": url}), folder).await?;
                *page = Page { url: Some(url), is_shown: true };
                let (width, height) = (params["placement"]["width"].as_u64(), params["placement"]["height"].as_u64());
                if width.or(height).is_some() {
                    let (width, height) = (width.unwrap_or(USUAL_SIZE.0), height.unwrap_or(USUAL_SIZE.1));
                    browser
                        .call(json!({"action": "act", "kind": "resize", "width": width, "height": height}), folder)
                        .await?;
                }
                Ok(json!({}))
            }
            "canvas.hide" => {
                page.is_shown = false;
                browser.call(json!({"action": "stop"}), folder).await.map(|_| json!({}))
            }
            _ if !page.is_shown => Err(failed("nothing is shown; present a page first")),
            "canvas.eval" => {
                // As a script and not a function, so that statements work and the last one gives the result.
                let script = format!("() => (0, eval)({})", params["javaScript"]);
                let output = browser.call(json!({"action": "act", "kind": "evaluate", "fn": script}), folder).await?;
                Ok(json!({"result": output.details.unwrap_or_default()["result"]}))
            }
            _ => {
                let format = if params["format"] == "jpeg" { "jpeg" } else { "png" };
                let output = browser.call(json!({"action": "screenshot", "type": format}), folder).await?;
                let image = output.content.into_iter().find_map(|part| match part {
                    Content::Image { data, mime_type } => {
                        Some(json!({"format": mime_type.trim_start_matches("image/"), "base64": data}))
                    }
                    _ => None,
                });
                image.ok_or_else(|| failed("the browser gave no image"))
            }
        }
    }
}

fn address(params: &Value) -> Option<String> {
    let inline = |html| format!("data:text/html;charset=utf-8;base64,{}", BASE64_STANDARD.encode(html));
    params["html"].as_str().map(inline).or(params["url"].as_str().map(String::from))
}
