//! The Responses API, for a client that has it store nothing.

use std::collections::HashSet;

use super::*;

pub const API: Api = Api {
    name: "openai-responses",
    model: "gpt-5.2",
    path: ("/v1", "/responses"),
    key_header: ("authorization", "Bearer "),
    reply,
    frame: named_event,
    error: |message| {
        let param = message.starts_with("Unsupported value").then_some("reasoning.effort");
        json!({"error": {"type": "invalid_request_error", "message": message, "param": param, "code": null}})
    },
};

fn reasoning() -> Value {
    let summary = json!([{"type": "summary_text", "text": "First."}]);
    json!({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "opaque"})
}

fn reply(request: &Seen) -> Checked<Vec<Value>> {
    let body = request.json();
    let input = items(&body["input"]);
    check_options(&body)?;
    check_input(input)?;

    let mut events = vec![json!({"type": "response.created", "response": {"error": null}})];
    if let [.., first, last] = input
        && last["type"] == "function_call_output"
    {
        let images = body.to_string().matches(r#""image_url":"data:image/png;base64,"#).count();
        let pieces = summary(text(&first["output"]), images);
        events.extend(pieces.map(|piece| json!({"type": "response.output_text.delta", "delta": piece})));
    } else {
        events.push(json!({"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": "First."}));
        events.push(json!({"type": "response.output_item.done", "item": reasoning()}));
        for (nth, file) in FILES.iter().enumerate() {
            let (id, arguments) = (format!("call_r{}_{nth}", input.len()), json!({"path": file}).to_string());
            let item = |arguments| json!({"type": "function_call", "id": "fc_1", "call_id": id, "name": "read", "arguments": arguments});
            events.push(json!({"type": "response.output_item.added", "item": item("")}));
            events.push(json!({"type": "response.function_call_arguments.delta", "delta": arguments}));
            events.push(json!({"type": "response.output_item.done", "item": item(&arguments)}));
        }
    }
    let usage = json!({"input_tokens": 10, "input_tokens_details": {"cached_tokens": 4}, "output_tokens": 5});
    events.push(json!({"type": "response.completed", "response": {"usage": usage, "incomplete_details": null}}));
    Ok(events)
}

fn check_options(body: &Value) -> Checked {
    let fields = "model input instructions tools stream store include reasoning max_output_tokens temperature top_p \
        service_tier prompt_cache_key prompt_cache_options prompt_cache_retention";
    only_fields(body, fields)?;
    require(body["store"] == false && body["include"] == json!(["reasoning.encrypted_content"]), "nothing is stored")?;
    let (model, effort) = (text(&body["model"]), text(&body["reasoning"]["effort"]));
    let refused = match model {
        "gpt-6-astra" => ["minimal", "none"],
        "gpt-5.2-pro" => ["none", "low"],
        _ => ["minimal", "max"],
    };
    let unsupported = format!("Unsupported value: '{effort}' is not supported with the '{model}' model.");
    require(!refused.contains(&effort), &unsupported)?;
    let samples = body["temperature"].is_null() || effort == "none";
    require(samples, "Unsupported parameter: 'temperature' is not supported with this model.")?;
    require(text(&body["prompt_cache_key"]).len() <= 64, "prompt_cache_key is too long")?;
    items(&body["tools"]).iter().try_for_each(|tool| {
        only_fields(tool, "type name description parameters strict")?;
        require(tool["strict"] == false, "every property must be required in a strict schema")?;
        require(is_name(&tool["name"]) && tool["parameters"]["type"] == "object", "the tool is not valid")
    })
}

fn check_input(input: &[Value]) -> Checked {
    let (mut open, mut used) = (HashSet::new(), HashSet::new());
    for (at, item) in input.iter().enumerate() {
        let id = &item["call_id"];
        match text(&item["type"]) {
            "message" => {
                let is_input = |part: &Value| ["input_text", "input_image"].contains(&text(&part["type"]));
                require(
                    item["role"] == "assistant" || items(&item["content"]).iter().all(is_input),
                    "invalid content",
                )?;
            }
            "reasoning" => {
                let leads_on = input.get(at + 1).is_some_and(|next| next["role"] != "user");
                require(
                    *item == reasoning() && leads_on,
                    "the item was changed, or lacks its required following item",
                )?;
            }
            "function_call" => {
                only_fields(item, "type call_id name arguments")?;
                require(
                    text(id).len() <= 64 && used.insert(id) && open.insert(id),
                    "call_id is too long, or repeated",
                )?;
                require(is_name(&item["name"]) && item["arguments"].is_string(), "the call is not valid")?;
            }
            "function_call_output" => require(open.remove(id), "No tool call found for function call output")?,
            other => return Err(format!("unexpected {other}")),
        }
    }
    require(open.is_empty(), "No tool output found for function call")
}
