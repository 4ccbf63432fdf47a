//! How a page looks: screenshots, PDFs, highlights, the window that it is shown in, and traces of it at work.

use std::io::Cursor;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::emulation::SetDeviceMetricsOverrideParams;
use chromiumoxide::cdp::browser_protocol::io::{CloseParams, ReadParams};
use chromiumoxide::cdp::browser_protocol::page::{
    BringToFrontParams, CaptureScreenshotFormat as Format, CaptureScreenshotParams, PrintToPdfParams, Viewport,
};
use openclaw_api::{Content, ToolOutput};
use serde_json::{Value, json};

use super::frame::Element;
use super::job::Job;
use super::{Driver, reply};
use crate::args::{Args, present, required};
use crate::error::{Error, Result};
use crate::workspace::Workspace;

/// Models take no picture with a longer side, or more base64, than these.
const MOST_PIXELS: f64 = 8000.0;
const MOST_BASE64: usize = 5_000_000;

const TRACED: [&str; 6] = [
    "devtools.timeline",
    "disabled-by-default-devtools.timeline",
    "disabled-by-default-devtools.screenshot",
    "blink.user_timing",
    "loading",
    "v8.execute",
];

/// An element's left, top, width and height in the tab's window, from its rectangle in its own frame.
pub async fn area(element: &Element, mut rectangle: Value) -> Result<[f64; 4]> {
    let (width, height) = (rectangle["width"].take(), rectangle["height"].take());
    for owner in element.owners() {
        rectangle = owner.run("outside", &[rectangle["x"].take(), rectangle["y"].take()]).await?;
    }
    Ok([&rectangle["x"], &rectangle["y"], &width, &height].map(number))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

pub fn saved(path: &str) -> ToolOutput {
    reply(path, json!({"path": path}))
}

fn decode(base64: &str) -> Result<Cursor<Vec<u8>>> {
    STANDARD.decode(base64).map(Cursor::new).map_err(Error::cannot("read the browser's answer"))
}

impl Job<'_> {
    pub async fn screenshot(&self, args: &Args) -> Result<ToolOutput> {
        let (params, is_cut) = self.framing(args).await?;
        let take = |format, quality| {
            self.tab.session.send(CaptureScreenshotParams { format: Some(format), quality, ..params.clone() })
        };
        let named_jpeg = [".jpg", ".jpeg"].iter().any(|ending| args.path.to_lowercase().ends_with(ending));
        let mut kind = if args.r#type == "jpeg" || named_jpeg { "jpeg" } else { "png" };
        let first = if kind == "png" { take(Format::Png, None) } else { take(Format::Jpeg, Some(85)) };
        let mut data = String::from(first.await?.data);
        let mut output = saved(&self.workspace.save(&args.path, &format!("screenshot.{kind}"), decode(&data)?).await?);
        if is_cut {
            output.content.push(Content::text(format!("The picture is cut at {MOST_PIXELS} pixels.")));
        }
        for quality in [60, 15] {
            if data.len() > MOST_BASE64 {
                (data, kind) = (take(Format::Jpeg, Some(quality)).await?.data.into(), "jpeg");
            }
        }
        output.content.push(Content::Image { data, mime_type: format!("image/{kind}") });
        Ok(output)
    }

    /// What to capture, and whether that is less than was asked for.
    async fn framing(&self, args: &Args) -> Result<(CaptureScreenshotParams, bool)> {
        if self.driver.setup.own {
            self.tab.session.send(BringToFrontParams::default()).await?;
        }
        let element = match args.element() {
            Some(target) => {
                let (element, rectangle) = self.ask(target, "reveal", &[]).await?;
                self.ask_page("painted").await?;
                Some(area(&element, rectangle).await?)
            }
            None if args.full_page => None,
            None => return Ok((CaptureScreenshotParams::default(), false)),
        };
        let metrics = self.tab.session.call("Page.getLayoutMetrics", json!({})).await?;
        let (window, page) = (&metrics["cssLayoutViewport"], &metrics["cssContentSize"]);
        let [x, y, width, height] = match element {
            Some([x, y, width, height]) => [x + number(&window["pageX"]), y + number(&window["pageY"]), width, height],
            None => [0.0, 0.0, number(&page["width"]), number(&page["height"])],
        };
        let beyond =
            element.is_none() || width > number(&window["clientWidth"]) || height > number(&window["clientHeight"]);
        let clip =
            Viewport { x, y, width: width.clamp(1.0, MOST_PIXELS), height: height.clamp(1.0, MOST_PIXELS), scale: 1.0 };
        let params =
            CaptureScreenshotParams { clip: Some(clip), capture_beyond_viewport: Some(beyond), ..Default::default() };
        Ok((params, width.max(height) > MOST_PIXELS))
    }

    pub async fn pdf(&self, args: &Args) -> Result<ToolOutput> {
        let printed =
            self.tab.session.send(PrintToPdfParams { print_background: Some(true), ..Default::default() }).await?;
        Ok(saved(&self.workspace.save(&args.path, "page.pdf", decode(printed.data.as_ref())?).await?))
    }

    pub async fn highlight(&self, args: &Args) -> Result<ToolOutput> {
        let target = required(args.element(), "ref")?;
        let (element, rectangle) = self.ask(target, "highlight", &[json!(self.driver.setup.color)]).await?;
        let [x, y, width, height] = area(&element, rectangle).await?.map(f64::round);
        let said = format!("Highlighted for 10 s: {width}x{height} at x={x}, y={y}.");
        Ok(reply(said, json!({"x": x, "y": y, "width": width, "height": height})))
    }

    pub async fn resize(&self, &Args { width, height, .. }: &Args) -> Result<ToolOutput> {
        if width.min(height) == 0 || f64::from(width.max(height)) > MOST_PIXELS {
            return Err(Error::Invalid(format!("`width` and `height` are from 1 to {MOST_PIXELS}")));
        }
        self.tab.session.send(SetDeviceMetricsOverrideParams::new(width, height, 1.0, false)).await?;
        self.ask_page("painted").await?;
        Ok(reply(format!("The window is {width}x{height}."), json!({})))
    }

    pub async fn emulate(&self, args: &Args) -> Result<ToolOutput> {
        let scheme =
            |scheme: &str| json!({"features": [{"name": "prefers-color-scheme", "value": scheme.replace("none", "")}]});
        let changes = [
            present(&args.color_scheme).map(|it| ("Emulation.setEmulatedMedia", scheme(it))),
            present(&args.timezone_id).map(|it| ("Emulation.setTimezoneOverride", json!({"timezoneId": it}))),
            present(&args.locale).map(|it| ("Emulation.setLocaleOverride", json!({"locale": it}))),
        ];
        required(changes.iter().flatten().next(), "colorScheme, timezoneId or locale")?;
        for (method, params) in changes.into_iter().flatten() {
            self.tab.session.call(method, params).await?;
        }
        Ok(reply("Applied to this tab.", json!({})))
    }
}

impl Driver {
    pub(super) async fn trace(&self, args: &Args, workspace: &Workspace) -> Result<ToolOutput> {
        match args.trace.as_str() {
            "start" => {
                let config =
                    json!({"includedCategories": TRACED, "excludedCategories": ["*"], "traceBufferSizeInKb": 50_000});
                self.root
                    .call("Tracing.start", json!({"transferMode": "ReturnAsStream", "traceConfig": config}))
                    .await?;
                Ok(reply("Tracing.", json!({})))
            }
            "stop" => Ok(saved(&workspace.save(&args.path, "trace.json", Cursor::new(self.end_trace().await?)).await?)),
            _ => Err(Error::Invalid("`trace` is start or stop".into())),
        }
    }

    async fn end_trace(&self) -> Result<String> {
        self.state.send_modify(|state| state.trace = None);
        self.root.call("Tracing.end", json!({})).await?;
        let (stream, mut trace) = (self.until(|state| state.trace.clone()).await?, String::new());
        loop {
            let part = self.root.send(ReadParams::new(stream.clone())).await?;
            trace += &part.data;
            if part.eof {
                return self.root.send(CloseParams::new(stream)).await.map(|_| trace);
            }
        }
    }
}
