//! Loosens the tool schemas that are valid but that model APIs refuse. The host still checks calls against the real ones.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::{Field, ToolSpec};

const COMBINERS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

#[derive(Deserialize)]
struct Top<'a> {
    r#type: &'a str,
    properties: Option<IgnoredAny>,
    #[serde(rename = "allOf", alias = "anyOf", alias = "oneOf")]
    branches: Option<IgnoredAny>,
}

impl Top<'_> {
    fn is_plain(&self) -> bool {
        self.r#type == "object" && self.properties.is_some() && self.branches.is_none()
    }
}

impl ToolSpec {
    pub(super) fn make_schema_portable(&mut self) {
        // Nearly all are fine, and for those nothing is built.
        let json = self.parameters.get();
        let count = |word| json.matches(word).count();
        let has_plain_top = serde_json::from_str(json).is_ok_and(|top: Top| top.is_plain());
        let is_usual = !["\"items\":[", "\"anyOf\"", ":true"].iter().any(|sign| json.contains(sign));
        if has_plain_top && is_usual && count("\"array\"") == count("\"items\"") {
            return;
        }
        let Ok(mut schema) = serde_json::from_str(json) else { return };
        make_one_object(&mut schema);
        let mut schema = Value::Object(schema);
        loosen(&mut schema);
        self.parameters = serde_json::value::to_raw_value(&schema).expect("a value is always JSON");
    }
}

/// The top must be a plain object, so alternatives there become one that has all of their properties.
fn make_one_object(schema: &mut Map<String, Value>) {
    let branches: Vec<Value> = COMBINERS.iter().filter_map(|name| schema.shift_remove(*name)).collect();
    schema.insert("type".into(), "object".into());
    let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) else { return };
    let theirs = branches.iter().flat_map(Value::items).filter_map(|branch| branch["properties"].as_object());
    for (name, other) in theirs.flatten() {
        match properties.get_mut(name) {
            None => drop(properties.insert(name.clone(), other.clone())),
            Some(known) if known != other => *known = json!({"anyOf": [known.take(), other]}),
            Some(_) => {}
        }
    }
}

/// Takes a schema, or a list of them.
fn loosen(schema: &mut Value) {
    let Value::Object(fields) = schema else { return schema.as_array_mut().into_iter().flatten().for_each(loosen) };
    move_type_into_alternatives(fields);
    if fields.get("type").is_some_and(|kind| kind == "array" || kind.items().iter().any(|it| it == "array")) {
        fields.entry("items").or_insert(json!({}));
    }
    for (keyword, value) in fields {
        match (keyword.as_str(), value) {
            ("const" | "default" | "enum" | "examples", _) => {}
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(|it| if *it == true { *it = json!({}) } else { loosen(it) });
            }
            // A tuple, as the older drafts write it.
            ("items", tuple @ Value::Array(_)) => {
                loosen(tuple);
                *tuple = if tuple.items().is_empty() { json!({}) } else { json!({"anyOf": tuple.take()}) };
            }
            (_, other) => loosen(other),
        }
    }
}

fn move_type_into_alternatives(schema: &mut Map<String, Value>) {
    if schema.contains_key("anyOf")
        && let Some(kind) = schema.shift_remove("type")
    {
        for branch in schema["anyOf"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
            branch.entry("type").or_insert(kind.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn portable(schema: &Value) -> Value {
        let parameters = serde_json::value::to_raw_value(schema).unwrap();
        let mut tool = ToolSpec { name: String::new(), description: String::new(), parameters };
        tool.make_schema_portable();
        tool.parameters.get().parse().unwrap()
    }

    #[test]
    fn the_top_becomes_one_object_and_arrays_get_items() {
        let branch =
            |kind: &str| json!({"properties": {"kind": {"const": kind}, kind: {"type": "array"}}, "required": [kind]});
        let list = json!({"type": "array", "items": {}});
        let properties = json!({"kind": {"anyOf": [{"const": "a"}, {"const": "b"}]}, "a": list, "b": list});
        let merged = json!({"type": "object", "properties": properties});
        assert_eq!(portable(&json!({"oneOf": [branch("a"), branch("b")]})), merged);
        assert_eq!(portable(&merged), merged);
        assert_eq!(portable(&json!({})), json!({"type": "object", "properties": {}}));
    }

    #[test]
    fn tuples_typed_alternatives_and_true_are_spelt_as_every_server_takes_them() {
        let (number, list) = (json!({"type": "number"}), json!({"type": "array", "items": {}, "uniqueItems": true}));
        let object = |property: &Value| json!({"type": "object", "properties": {"properties": property}});
        for (written, sent) in [
            (json!({"type": "array", "items": [number]}), json!({"type": "array", "items": {"anyOf": [number]}})),
            (json!({"type": "number", "anyOf": [{}, list]}), json!({"anyOf": [number, list]})),
            (json!(true), json!({})),
            (list.clone(), list.clone()),
            (json!({"default": {"items": [1]}}), json!({"default": {"items": [1]}})),
        ] {
            assert_eq!(portable(&object(&written)), object(&sent));
        }
    }
}
