use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn read(fields: &str) -> Header {
    Header::parse(format!("---\n{fields}\n---\nBody.\n").as_bytes(), "folder").unwrap()
}

fn with_metadata(metadata: &str) -> Header {
    read(&format!("name: a\nmetadata:{metadata}\ndescription: d"))
}

#[test]
fn descriptions_are_read_as_their_authors_meant_them() {
    let cases = [
        ("description: Convert files. Use when: asked", "Convert files. Use when: asked"),
        ("description: Say: \"hello\" twice", "Say: \"hello\" twice"),
        ("description: \"Quoted\" at the start", "\"Quoted\" at the start"),
        ("description: \"an \"inner\" quote\"", "an \"inner\" quote"),
        ("description: 'it''s quoted' # comment", "it's quoted"),
        ("description: \"tab\\tand \\u597d\"", "tab\tand 好"),
        ("description: `code` first, [then] {more}", "`code` first, [then] {more}"),
        ("description: Posts to #general # comment", "Posts to #general"),
        ("description: >-\n  folded\n  lines: two\n\nlicense: MIT", "folded lines: two"),
        ("description: |\n  # Title\n  ---\n  kept", "# Title\n---\nkept"),
        ("description:\n  on the\n  next lines", "on the next lines"),
        (
            "description: wrapped at\nthe margin, see\nhttps://example.com",
            "wrapped at the margin, see https://example.com",
        ),
        ("description: d\nargument-hint: [a] [b]\n# comment", "d"),
        ("Description：审查代码：提交或 PR", "审查代码：提交或 PR"),
        ("  name: a\n  description: all indented\n  license: MIT", "all indented"),
        ("\"description\": 2024", "2024"),
    ];
    for (fields, description) in cases {
        assert_eq!(read(fields).description, description, "{fields}");
    }
}

#[test]
fn the_folder_names_a_skill_that_does_not_name_itself() {
    assert_eq!(read("description: d").name, "folder");
    assert_eq!(read("name:\ndescription: d").name, "folder");
    assert_eq!(read("name: 1.10 #version\ndescription: d").name, "1.10");
}

#[test]
fn a_header_that_cannot_be_read_says_what_to_do() {
    let cases: [(&[u8], &str); 6] = [
        (b"", "has no header"),
        (b"# Title\n", "has no header"),
        (b"---\nname: a\ndescription: d\n", "never ends"),
        (b"---\nname: a\ndescription: ''\n---\n", "has no description"),
        (b"\xff\xfe-\0-\0-\0", "save it as UTF-8"),
        (b"---\ndescription: caf\xe9\n---\n", "save it as UTF-8"),
    ];
    for (bytes, advice) in cases {
        let problem = Header::parse(bytes, "a").unwrap_err();
        assert!(problem.contains(advice), "{problem}");
    }
    assert!(Header::parse(b"---\ndescription: d\n---\ncaf\xe9", "a").is_ok());
}

#[test]
fn a_gate_is_found_in_every_form_of_metadata() {
    let forms = [
        r#" {"openclaw": {"requires": {"bins": ["git"]}}}"#,
        " {clawdbot: {requires: {bins: ['git',],}, /* why */ },}",
        " { moltbot: { requires: { bins: [git] } } } # flow",
        "\n  {\n    \"clawdis\":\n      {\n        \"requires\": { \"bins\": [\"git\"] },\n      },\n  }",
        " {\n\"openclaw\": {\n\"emoji\": \"x\",\n\"requires\": {\"bins\": [\"git\"]}\n}\n}",
        "\n  openclaw:\n    requires:\n      bins:\n      - git",
        "\n\tOpenClaw:\n\t\trequires:\n\t\t\tbins: git",
        r#" '{"openclaw": {"requires": {"bins": ["git"]}}}'"#,
        "\n\u{a0}openclaw:\n\u{a0}\u{a0}requires:\n\u{3000}\u{3000}bins:\u{a0}[git]",
        " |\n  {\"openclaw\": {\"requires\": {\"bins\": [\"git\"]}}}",
        "\n  openclaw: '{\"requires\": {\"bins\": [\"git\"]}}'",
        " {clawdbot: {requires: {bins: ['old']}}, openclaw: {requires: {bins: ['git']}}}",
    ];
    for form in forms {
        let header = with_metadata(form);
        assert_eq!((header.requires.bins, header.unreadable_gate), (vec!["git".to_owned()], None), "{form}");
    }
}

#[test]
fn a_gate_that_cannot_be_read_is_never_taken_for_no_gate() {
    let deep = format!(" {{openclaw: {}{}}}", "[".repeat(50_000), "]".repeat(50_000));
    let aliased = |value: &str| format!("\n  openclaw:\n    a: &a {value}\n    b: [{}]", "*a, ".repeat(90));
    let (many, long) = (aliased(&format!("[{}]", "x, ".repeat(1000))), aliased(&"x".repeat(100_000)));
    assert_eq!(with_metadata(&aliased("[x]")).unreadable_gate, None);
    let forms = [
        r#" {"openclaw": {"requires": "#,
        " {openclaw: {requires: ['git']}}",
        " {openclaw: {requires: {bins: {git: true}}}}",
        " {openclaw: {requires: {env: [1]}}}",
        " {openclaw: {always: 'sometimes'}}",
        " {openclaw: true}",
        "\n  openclaw:\n  requires:\n    bins: [git]",
        &deep,
        &many,
        &long,
    ];
    for form in forms {
        assert!(with_metadata(form).unreadable_gate.is_some(), "{form:.80}");
    }
    assert!(read("description: d\ndisable-model-invocation: maybe").unreadable_gate.is_some());
    assert_eq!(with_metadata("\n  author: a: b: [").unreadable_gate, None);
}

#[test]
fn a_word_too_long_for_a_key_is_text() {
    let word = format!("description{}: x", "-".repeat(1000));
    assert_eq!(read(&format!("description: d\n{word}")).description, format!("d {word}"));
}

/// One line's worth of YAML's and JSON's marks.
const MARKS: &str = r#"([ \t'"|>{}\[\],#:：&*!?%@`\\好🦀\x{a0}\x{3000}\x{feff}a-]|null|openclaw|\\u00|---){0,8}"#;

/// A sound header in which some stretches are replaced by marks, keys and line ends.
fn damaged_header() -> impl Strategy<Value = String> {
    let metadata = prop::sample::select(vec![
        " {\n\"openclaw\": {\"emoji\": \"🦀\", // why\nrequires: {bins: ['git',], env: [\"A\"]},\n}}",
        "\n  openclaw:\n    os: &os [linux]\n    requires:\n      os: *os\n      bins:\n      - git\n    always: no",
    ]);
    let piece = prop_oneof![MARKS, "\n {0,3}(name: |description: |metadata:|openclaw:|\\.\\.\\.\n)?"];
    let damages = prop::collection::vec((any::<prop::sample::Index>(), 0..6usize, piece), 0..4);
    (metadata, damages).prop_map(|(metadata, damages)| {
        let mut fields =
            format!("name: 'a'\ndescription: >-\n  审查\n  code\nmetadata:{metadata}\nuser-invocable: true");
        for (at, length, piece) in damages {
            let at = at.index(fields.len());
            fields.replace_range(fields.floor_char_boundary(at)..fields.floor_char_boundary(at + length), &piece);
        }
        format!("---\n{fields}\n---\n")
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_header_reads_the_same_however_it_is_saved(
        description in "[a-zA-Z好][a-z好:：,'\"`{}\\[\\]*&!|>@%-]{0,12}( [a-z好:,'\"-]{1,8}){0,6}\\.",
        bins in prop::collection::vec("[a-z]{2}-[a-z0-9]{1,6}", 0..4),
        style in 0..3,
        other in MARKS,
        order in Just(vec![0, 1, 2, 3]).prop_shuffle(),
        start in prop::sample::select(vec!["", "\u{feff}", "\n\n"]),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r", "  \n"]),
    ) {
        let metadata = json!({"openclaw": {"requires": {"bins": bins}}});
        let (written, metadata) = match style {
            0 => (description.clone(), metadata.to_string()),
            1 => (json!(description).to_string(), format!("{metadata:#}")),
            _ => (format!(">\n  {description}"), format!("\n  openclaw:\n    requires:\n      bins: [{}]", bins.join(", "))),
        };
        let fields =
            ["name: a".into(), format!("description: {written}"), format!("metadata: {metadata}"), format!("x: {other}")];
        let fields: Vec<&str> = order.iter().map(|&at: &usize| fields[at].as_str()).collect();
        let text = format!("{start}---\n{}\n---\nname: body\n---\n", fields.join("\n")).replace('\n', line_end);

        let header = Header::parse(text.as_bytes(), "folder").unwrap();
        prop_assert_eq!((header.name.as_str(), header.unreadable_gate), ("a", None));
        prop_assert_eq!((header.description, header.requires.bins), (description, bins));
    }

    #[test]
    fn a_damaged_header_is_read_or_refused_alike_whatever_its_line_ends_and_body(
        text in damaged_header(),
        body in prop::collection::vec(any::<u8>(), 0..8),
    ) {
        let read = Header::parse(text.as_bytes(), "folder");
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        prop_assert_eq!(&Header::parse(saved.as_bytes(), "folder"), &read);
        match &read {
            Ok(header) => {
                prop_assert!(!header.description.trim().is_empty() && !header.name.is_empty());
                prop_assert_eq!(&Header::parse(&[text.as_bytes(), &body].concat(), "folder"), &read);
            }
            Err(problem) => prop_assert!(problem.starts_with("has ")),
        }
    }

    #[test]
    fn a_header_that_is_cut_short_never_loads_without_its_gate(cut: prop::sample::Index) {
        let text = "---\ndescription: |\n  好\n  ---\n  ...\nmetadata: {openclaw: {requires: {bins: [git]}}}\n---";
        prop_assert!(Header::parse(&text.as_bytes()[..cut.index(text.len())], "folder").is_err());
    }
}
