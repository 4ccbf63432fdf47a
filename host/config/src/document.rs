//! One JSON5 file: its value, and the line that a key is on.

use std::collections::HashMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use openclaw_api::text::without_bom;
use serde_json::Value;

use crate::{ConfigError, Key, Step};

const MAX_BYTES: u64 = 4 << 20;
const MAX_NESTING: usize = 64;

/// One value that a user typed. The error finishes the sentence "The value …".
pub fn parse_json5(text: &str) -> Result<Value, String> {
    let document = Document { path: PathBuf::new(), text: text.into() };
    match document.has_value() {
        Ok(false) => Err("is empty".into()),
        _ => document.parse().map_err(|error| error.message),
    }
}

/// A value that does not count, because its object has the same key again further on.
pub(crate) struct Replaced {
    pub key: Key,
    pub value: Value,
    offset: usize,
}

#[derive(Clone)]
pub(crate) struct Document {
    pub path: PathBuf,
    /// Empty if there is no such file.
    pub text: String,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let fail = |message: String| ConfigError::in_file(path, None, message);
        let mut text = String::new();
        match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text)) {
            Ok(size) if size as u64 > MAX_BYTES => Err(fail(format!("is larger than {} MiB", MAX_BYTES >> 20))),
            Err(error) if error.kind() == ErrorKind::InvalidData => Err(fail("is not UTF-8; save it as UTF-8".into())),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(fail(format!("cannot be read: {error}"))),
            _ => Ok(Self { path: path.into(), text }),
        }
    }

    pub fn body(&self) -> &str {
        without_bom(&self.text)
    }

    /// A file with nothing but blanks and comments is an empty object.
    pub fn parse(&self) -> Result<Value, ConfigError> {
        if !self.has_value()? {
            return Ok(Value::Object(Default::default()));
        }
        json5::from_str(self.body()).map_err(|error| {
            let line = error.position().map(|position| position.line + 1);
            ConfigError::in_file(&self.path, line, format!("is not valid JSON5: {error}"))
        })
    }

    /// Also bounds the nesting, because the JSON5 parser recurses without a limit.
    fn has_value(&self) -> Result<bool, ConfigError> {
        let mut scanner = jsonc_parser::Scanner::new(self.body(), &Default::default());
        let (mut depth, mut has_value) = (0usize, false);
        loop {
            match scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => continue,
                Ok(Some(Token::OpenBrace | Token::OpenBracket)) => depth += 1,
                Ok(Some(Token::CloseBrace | Token::CloseBracket)) => depth = depth.saturating_sub(1),
                Ok(Some(_)) => {}
                Ok(None) => return Ok(has_value),
                Err(error) => {
                    let line = Some(error.line_display());
                    return Err(ConfigError::in_file(&self.path, line, format!("is not valid JSON5: {error}")));
                }
            }
            has_value = true;
            if depth > MAX_NESTING {
                let line = Some(self.line_at(scanner.token_start()));
                return Err(ConfigError::in_file(&self.path, line, format!("nests more than {MAX_NESTING} deep")));
            }
        }
    }

    /// How many steps of `key` this file has, and the line of the last of them.
    pub fn find(&self, key: &Key) -> Option<(usize, usize)> {
        let root = self.tree()?;
        let (mut node, mut start, mut depth) = (&root, root.start(), 0);
        for step in key.iter() {
            let child = match (node, step) {
                (ast::Value::Object(object), Step::Name(name)) => {
                    let property = object.properties.iter().rfind(|property| property.name.as_str() == name);
                    property.map(|property| (&property.value, property.start()))
                }
                (ast::Value::Array(array), Step::Index(at)) => array.elements.get(*at).map(|item| (item, item.start())),
                _ => None,
            };
            let Some(child) = child else { break };
            (node, start) = child;
            depth += 1;
        }
        Some((depth, self.line_at(start)))
    }

    /// Each key begins with `mount`. A key that is repeated with the very same text loses nothing, and is left out.
    pub fn replaced(&self, mount: &Key) -> Vec<Replaced> {
        let mut found = Vec::new();
        if let Some(root) = self.tree() {
            self.find_replaced(&root, mount, &mut found);
        }
        found
    }

    fn find_replaced(&self, node: &ast::Value, key: &Key, found: &mut Vec<Replaced>) {
        let text = |node: &ast::Value| &self.body()[node.start()..node.end()];
        for (at, item) in node.as_array().iter().flat_map(|array| &array.elements).enumerate() {
            self.find_replaced(item, &key.clone().index(at), found);
        }
        let Some(ast::Object { properties, .. }) = node.as_object() else { return };
        let last: HashMap<&str, &ast::Value> = properties.iter().map(|it| (it.name.as_str(), &it.value)).collect();
        for property @ ast::ObjectProp { name, value, .. } in properties {
            let (key, kept) = (key.clone().join(name.as_str()), last[name.as_str()]);
            if kept.start() == value.start() {
                self.find_replaced(value, &key, found);
            } else if text(kept) != text(value) {
                let value = json5::from_str(text(value)).unwrap_or_default();
                found.push(Replaced { key, value, offset: property.start() });
            }
        }
    }

    pub fn error_about(&self, Replaced { key, offset, .. }: &Replaced) -> ConfigError {
        let message = "has no effect, because the same key comes again further on; merge the two";
        ConfigError { key: key.clone(), ..ConfigError::in_file(&self.path, Some(self.line_at(*offset)), message) }
    }

    fn tree(&self) -> Option<ast::Value<'_>> {
        jsonc_parser::parse_to_ast(self.body(), &Default::default(), &Default::default()).ok()?.value
    }

    fn line_at(&self, offset: usize) -> usize {
        self.body()[..offset].matches('\n').count() + 1
    }
}
