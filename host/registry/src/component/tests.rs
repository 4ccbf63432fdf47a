use std::collections::BTreeSet;

use openclaw_api::Capability;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

const OLD: &str = r#"(@custom "openclaw.manifest" "{\"id\":\"old\"}")"#;
const NEW: &[u8] = br#"{"id":"new"}"#;

/// The text of a component, with manifests and other sections at any level.
fn components() -> impl Strategy<Value = String> {
    let custom = || select(&[OLD, "", r#"(@custom "openclaw.manifest2" "{}")"#, r#"(@custom "好" "\00\ff")"#][..]);
    let module = custom().prop_map(|custom| format!("(core module (func nop) (data \"a\") {custom})"));
    let component = |parts: Vec<String>| format!("(component {})", parts.concat());
    let part = prop_oneof![custom().prop_map(String::from), module]
        .prop_recursive(3, 8, 3, move |part| prop::collection::vec(part, 0..3).prop_map(component));
    prop::collection::vec(part, 0..4).prop_map(component)
}

/// A manifest that asks for every kind of thing, with some values replaced.
fn manifests() -> impl Strategy<Value = Value> {
    let odd = json!([null, true, 0, -1, 0.5, 1e300, 4_294_967_296_u64, "", "*", "好\r\n", [], {}, [[]], {"name": "a"}]);
    let url =
        r"(get,PUT )?(https|tcp|file)://(\*\.)?(a\.example|测试\.a|\[::1\]|0x7f\.1)(:0|:443)?([/.*\\a好?]|%2e){0,5}";
    let value = prop_oneof![select(odd.as_array().unwrap().clone()), url.prop_map(Value::from)];
    prop::collection::vec((any::<Index>(), value), 0..3).prop_map(|changes| {
        let secret = json!({"config": "key", "env": "KEY", "origin": "https://a.example", "header": "x-key"});
        let preset = json!({"id": "a", "baseUrl": "https://a.example/v1", "env": "KEY", "defaultModel": "m"});
        let key = json!({"env": ["KEY"], "query": "key"});
        let mut manifest = json!({
            "id": "p",
            "tools": [{"name": "t", "description": "好", "parameters": {}}],
            "providers": [{"api": "a", "header": "x-key", "presets": [preset]}],
            "media": [{"task": "speech", "id": "s", "baseUrl": "https://a.example", "key": key}],
            "channels": [{"id": "c", "secrets": [secret]}],
            "hooks": [{"event": "llm_input", "priority": 1}],
            "routes": [{"path": "/", "public": true}],
            "capabilities": {"net": ["https://a.example"], "privateNet": ["tcp://a:1"], "files": [{"path": "~/a"}]},
            "limits": {"timeoutSeconds": 1, "memoryMb": 1},
        });
        for (at, value) in changes {
            let pointer = at.get(&pointers(&manifest)).clone();
            *manifest.pointer_mut(&pointer).unwrap() = value;
        }
        manifest
    })
}

/// A JSON pointer to `value` and to each part of it.
fn pointers(value: &Value) -> Vec<String> {
    let fields = value.as_object().into_iter().flatten().map(|(name, field)| (name.clone(), field));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(at, item)| (at.to_string(), item));
    let below = |(step, part): (String, &Value)| pointers(part).into_iter().map(move |rest| format!("/{step}{rest}"));
    fields.chain(items).flat_map(below).chain([String::new()]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn each_manifest_is_found_and_packing_replaces_them_and_nothing_else(text in components()) {
        let wasm = wat::parse_str(&text).unwrap();
        let found = (text.matches(OLD).count(), inspect(&wasm));
        prop_assert!(
            matches!(found, (0, Err(ComponentError::NoManifest)) | (1, Ok(_)) | (2.., Err(ComponentError::TwoManifests)))
        );
        let packed = with_manifest(&wasm, NEW).unwrap();
        prop_assert_eq!(inspect(&packed).unwrap().id, "new");
        let bare = wat::parse_str(text.replace(OLD, "")).unwrap();
        prop_assert_eq!(with_section(&packed, Manifest::SECTION, None).unwrap(), bare);
    }

    #[test]
    fn a_damaged_file_is_refused_or_packs_to_its_new_manifest(
        text in components(),
        damages in prop::collection::vec((any::<Index>(), prop_oneof![0..12u8, any::<u8>()], 0..4), 1..3),
    ) {
        let mut wasm = wat::parse_str(text).unwrap();
        for (at, byte, how) in damages {
            let at = at.index(wasm.len());
            match how {
                0 => wasm.truncate(at + 1),
                1 => wasm.insert(at, byte),
                _ => wasm[at] = byte,
            }
        }
        let _ = inspect(&wasm);
        if let Ok(packed) = with_manifest(&wasm, NEW) {
            prop_assert!(inspect(&packed).ok().is_none_or(|manifest| manifest.id == "new"));
            prop_assert_eq!(with_manifest(&packed, NEW).ok(), Some(packed));
        }
    }

    /// The index keeps manifests as JSON, and the lock keeps grants so.
    #[test]
    fn a_manifest_that_is_taken_asks_for_the_same_once_it_is_stored(written in manifests(), cut: Index) {
        let text = format!("\u{feff}{written:#}").replace('\n', "\r\n");
        let Ok(manifest) = Manifest::parse(text.as_bytes()) else { return Ok(()) };
        prop_assert!(Manifest::parse(&text.as_bytes()[..cut.index(text.len())]).is_err());
        prop_assert!(manifest.limits.timeout().as_secs() <= 600);
        let grants: BTreeSet<Capability> = serde_json::from_value(json!(manifest.requests())).unwrap();
        prop_assert_eq!(grants, manifest.requests());
        prop_assert_eq!(Manifest::parse(json!(manifest).to_string().as_bytes()).unwrap(), manifest);
    }
}
