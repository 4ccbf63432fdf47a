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
        if has_plain_top && count("\"array\"") == count("\"items\"") {
            return;
        }
        let Ok(mut schema) = serde_json::from_str(json) else { return };
        make_one_object(&mut schema);
        let mut schema = Value::Object(schema);
        give_arrays_items(&mut schema);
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

fn give_arrays_items(schema: &mut Value) {
    match schema {
        Value::Array(list) => list.iter_mut().for_each(give_arrays_items),
        Value::Object(fields) => {
            if fields.get("type").is_some_and(|kind| kind == "array" || kind.items().iter().any(|it| it == "array")) {
                fields.entry("items").or_insert(json!({}));
            }
            fields.values_mut().for_each(give_arrays_items);
        }
        _ => {}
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
}
