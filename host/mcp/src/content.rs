//! A tool's result, between the protocol's form and ours.

use openclaw_api::{Content, Digest, ToolError, ToolOutput};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

const UNKNOWN: &str = "[unknown content left out]";

pub fn from_result(result: CallToolResult) -> Result<ToolOutput, ToolError> {
    let mut content: Vec<Content> = result.content.into_iter().map(from_block).collect();
    // Models do not see `details`, so data that comes with no text is given as text too.
    if let Some(data) = &result.structured_content
        && Content::join(&content).trim().is_empty()
    {
        content.push(Content::text(data.to_string()));
    }
    match result.is_error {
        Some(true) if content.is_empty() => Err(ToolError::Failed("the tool failed, and did not say why".into())),
        Some(true) => Err(ToolError::Failed(Content::join(&content))),
        _ => Ok(ToolOutput { content, details: result.structured_content }),
    }
}

fn from_block(block: ContentBlock) -> Content {
    match block {
        ContentBlock::Text(part) => Content::text(part.text),
        ContentBlock::Image(part) => Content::media(part.data, &part.mime_type),
        ContentBlock::Audio(part) => Content::media(part.data, &part.mime_type),
        ContentBlock::ResourceLink(link) => Content::text(format!("[{}]({})", link.name, link.uri)),
        ContentBlock::Resource(part) => match part.resource {
            ResourceContents::TextResourceContents { text, .. } => Content::text(text),
            ResourceContents::BlobResourceContents { blob, mime_type, .. } => {
                Content::media(blob, mime_type.as_deref().unwrap_or("application/octet-stream"))
            }
            _ => Content::text(UNKNOWN),
        },
        _ => Content::text(UNKNOWN),
    }
}

pub fn to_result(ToolOutput { content, details }: ToolOutput) -> CallToolResult {
    // Clients may show their model the structured content in place of the text, so it must say the same.
    let says_the_same =
        |data: &Value| serde_json::from_str::<Value>(&Content::join(&content)).is_ok_and(|text| text == *data);
    let structured = details.filter(Value::is_object).filter(says_the_same);
    let blocks = content.into_iter().map(|part| match part {
        Content::Text { text } => ContentBlock::text(text),
        Content::Image { data, mime_type } => ContentBlock::image(data, mime_type),
        Content::File { data, mime_type } if mime_type.starts_with("audio/") => ContentBlock::audio(data, mime_type),
        Content::File { data, mime_type } => {
            let uri = format!("urn:{}", Digest::of(data.as_bytes()));
            ContentBlock::resource(ResourceContents::blob(data, uri).with_mime_type(mime_type))
        }
    });
    let mut result = CallToolResult::success(blocks.collect());
    result.structured_content = structured;
    result
}
