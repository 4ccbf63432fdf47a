//! Checks arguments and config against a JSON Schema that a plugin wrote, in time that the plugin cannot inflate.

use jsonschema::{PatternOptions, Validator};
use serde_json::{Map, Value};

const MAX_NODES: usize = 50_000;
const MAX_DEPTH: usize = 64;
/// Each of these evaluates its neighbours again, so nesting them doubles the work.
const MAX_UNEVALUATED: usize = 6;
const MAX_ERRORS: usize = 5;

pub struct Checker(Validator);

impl Checker {
    pub fn new(schema: &Value) -> Result<Self, String> {
        let flat = Flattener { root: schema, nodes: 0, following: Vec::new() }.flatten(schema, 0, 0)?;
        let patterns = PatternOptions::fancy_regex().backtrack_limit(100_000).size_limit(1 << 20);
        let built = jsonschema::options().offline().with_pattern_options(patterns).build(&flat);
        built.map(Self).map_err(|error| format!("{}: {error}", error.instance_path()))
    }

    /// The error names each failing place, and quotes no value, because a value may be a secret.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        if self.0.is_valid(value) {
            return Ok(());
        }
        let faults = self.0.iter_errors(value).take(MAX_ERRORS).map(|error| match error.instance_path().to_string() {
            top if top.is_empty() => error.masked().to_string(),
            place => error.masked_with(format!("`{}`", place[1..].replace('/', "."))).to_string(),
        });
        Err(faults.collect::<Vec<_>>().join("; "))
    }
}

/// Writes out every `$ref`, since a few of them can stand for a schema of any size.
/// Where a schema refers to itself, the inner level is left unchecked.
struct Flattener<'a> {
    root: &'a Value,
    nodes: usize,
    following: Vec<&'a str>,
}

impl<'a> Flattener<'a> {
    fn flatten(&mut self, value: &'a Value, depth: usize, unevaluated: usize) -> Result<Value, String> {
        self.nodes += 1;
        if self.nodes > MAX_NODES || depth > MAX_DEPTH || unevaluated > MAX_UNEVALUATED {
            return Err(format!("written out, it has more than {MAX_NODES} parts or nests too deep"));
        }
        match value {
            Value::Array(items) => items.iter().map(|item| self.flatten(item, depth + 1, unevaluated)).collect(),
            Value::Object(fields) => {
                let unevaluated = unevaluated + usize::from(fields.keys().any(|name| name.starts_with("unevaluated")));
                let mut flat = Map::new();
                for (name, field) in fields {
                    if !(field.is_string() && ["$ref", "$dynamicRef", "$recursiveRef"].contains(&name.as_str())) {
                        flat.insert(name.clone(), self.flatten(field, depth + 1, unevaluated)?);
                    }
                }
                match fields.get("$ref").and_then(Value::as_str).filter(|target| !self.following.contains(target)) {
                    Some(target) => Ok(serde_json::json!({"allOf": [flat, self.follow(target, depth, unevaluated)?]})),
                    None => Ok(flat.into()),
                }
            }
            other => Ok(other.clone()),
        }
    }

    fn follow(&mut self, target: &'a str, depth: usize, unevaluated: usize) -> Result<Value, String> {
        let found = target.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let found = found.ok_or_else(|| format!("the $ref {target} is not a pointer to a part of the schema"))?;
        self.following.push(target);
        let flat = self.flatten(found, depth + 1, unevaluated);
        self.following.pop();
        flat
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn faults_name_their_place_and_not_their_value() {
        let schema = json!({"properties": {"a": {"$ref": "#/$defs/n"}, "next": {"$ref": "#"}}, "$defs": {"n": {"type": "integer"}}});
        let checker = Checker::new(&schema).unwrap();
        assert_eq!(checker.check(&json!({"a": 1, "next": {"a": 2}})), Ok(()));
        assert_eq!(
            checker.check(&json!({"next": {"a": "hunter2"}})),
            Err(r#"`next.a` is not of type "integer""#.into())
        );
    }

    #[test]
    fn references_that_multiply_or_leave_the_schema_are_refused() {
        let level = |n: u32| (n.to_string(), json!({"anyOf": vec![json!({"$ref": format!("#/$defs/{}", n + 1)}); 4]}));
        let mut doubling = json!({"$ref": "#/$defs/0", "$defs": Value::from_iter((0..15).map(level))});
        doubling["$defs"]["15"] = false.into();
        assert!(Checker::new(&doubling).is_err());
        assert!(Checker::new(&json!({"$ref": "file:///etc/hostname"})).is_err());
    }
}
