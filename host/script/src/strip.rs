//! Makes JavaScript of TypeScript, and remembers where each line came from.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::diagnostics::Diagnostics;
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::transformer::{TransformOptions, Transformer};

pub struct Stripped {
    pub code: String,
    /// For each line of `code`, its line in the source. Empty if they are the same.
    pub lines: Vec<u32>,
}

/// `name` is the file's, for its language and for errors.
pub fn strip(name: &str, text: &str) -> Result<Stripped, String> {
    let (allocator, path) = (Allocator::default(), Path::new(name));
    let language = SourceType::from_path(path).unwrap_or(SourceType::ts());
    let mut parsed = Parser::new(&allocator, text, language).parse();
    check(&parsed.diagnostics, name, text)?;
    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&parsed.program).semantic.into_scoping();
    let transformer = Transformer::new(&allocator, path, &TransformOptions::default());
    check(&transformer.build_with_scoping(scoping, &mut parsed.program).diagnostics, name, text)?;

    let (comments, source_map_path) = (CommentOptions::disabled(), Some(path.into()));
    let options = CodegenOptions { comments, source_map_path, indent_width: 0, ..CodegenOptions::default() };
    let printed = Codegen::new().with_options(options).build(&parsed.program);
    let mut lines = Vec::new();
    for token in printed.map.iter().flat_map(|map| map.get_tokens()) {
        lines.resize(lines.len().max(token.get_dst_line() as usize + 1), token.get_src_line() + 1);
    }
    Ok(Stripped { code: printed.code, lines })
}

/// The first error, with its file and line.
pub fn check(diagnostics: &Diagnostics, name: &str, text: &str) -> Result<(), String> {
    let Some(error) = diagnostics.errors().next() else { return Ok(()) };
    let offset = error.labels.first().map_or(0, |label| label.offset() as usize);
    let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
    Err(format!("{name}:{line}: {}", error.message))
}
