//! Reads a shell command into [`Token`]s, as far as its meaning is certain without running it.
//!
//! Only a short list of syntax is understood. Every byte must be accounted for, including those between the parser's
//! nodes, because that is where its idea of the language and a real shell's tend to part.

#[cfg(test)]
mod tests;
mod word;

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

pub use self::word::Word;

const MAX_BYTES: usize = 16 * 1024;
const MAX_DEPTH: usize = 100;
/// On a pipeline that is left open, the parser's memory grows with the square of its length.
const MAX_PIPES: usize = 500;
/// The parser is given a command in chunks, and may read the longest one about 100 times over.
const CHUNK_BYTES: usize = 256;
const MAX_READS: usize = 100 * MAX_BYTES / CHUNK_BYTES;

/// Nodes that only hold other nodes.
const GROUPS: &[&str] =
    &["program", "list", "pipeline", "negated_command", "redirected_statement", "subshell", "compound_statement"];
const WORDS: &[&str] = &["command_name", "word", "number", "string", "raw_string", "concatenation", "test_operator"];

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// A program or builtin with its arguments. There is at least one word.
    Command { source: &'a str, words: Vec<Word> },
    /// One of `;`, `&&`, `||`, `|`, `!`, `(`, `)`, `{` and `}`. A line break between commands is a `;`.
    Operator(&'static str),
    /// A redirection that touches no file.
    Redirect(String),
}

/// A part of a command that is not understood.
#[derive(Debug, PartialEq)]
pub struct Unclear<'a> {
    pub part: &'a str,
    pub why: &'static str,
}

pub fn parse<'a>(source: &'a str, home: &str) -> Result<Vec<Token<'a>>, Unclear<'a>> {
    if source.len() > MAX_BYTES || source.matches('|').count() > MAX_PIPES {
        return Err(Unclear { part: source, why: "is too long to check" });
    }
    let tree = syntax_tree(source).ok_or(Unclear { part: source, why: "is not a complete shell command" })?;
    let mut reader = Reader { source, home, read_to: 0, tokens: Vec::new() };
    reader.node(tree.root_node(), 0)?;
    reader.gap(source.len())?;
    Ok(reader.tokens)
}

/// Gives up at the first error, or after too much reading: on broken syntax the parser can take quadratic time.
fn syntax_tree(source: &str) -> Option<Tree> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(new_parser()));
    // The grammar's scanner passes code points to C's `isdigit`, which crashes on a high one. To a shell, each byte
    // that is not ASCII is only a part of a word.
    let ascii = Vec::from_iter(source.bytes().map(|byte| if byte.is_ascii() { byte } else { b'x' }));
    let reads = Cell::new(0);
    let mut read = |at: usize, _| {
        reads.set(reads.get() + 1);
        ascii.get(at..ascii.len().min(at + CHUNK_BYTES)).unwrap_or_default()
    };
    let mut watch = |state: &ParseState| match state.has_error() || reads.get() > MAX_READS {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        // Or it would resume a parse that was given up.
        parser.reset();
        let options = ParseOptions::new().progress_callback(&mut watch);
        parser.parse_with_options(&mut read, None, Some(options))
    });
    tree.filter(|tree| !tree.root_node().has_error())
}

fn new_parser() -> Parser {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar suits the parser it is built with");
    parser
}

/// What lies between two nodes.
#[derive(PartialEq)]
enum Gap {
    Nothing,
    Blank,
    LineBreak,
}

struct Reader<'a, 'h> {
    source: &'a str,
    home: &'h str,
    read_to: usize,
    tokens: Vec<Token<'a>>,
}

impl<'a> Reader<'a, '_> {
    fn node(&mut self, node: Node, depth: usize) -> Result<(), Unclear<'a>> {
        match node.kind() {
            _ if depth > MAX_DEPTH => Err(Unclear { part: self.source, why: "has too many parts to check" }),
            kind if GROUPS.contains(&kind) => {
                node.children(&mut node.walk()).try_for_each(|child| self.node(child, depth + 1))
            }
            "command" => self.command(node),
            "test_command" if self.text(node).starts_with("[ ") => self.test(node),
            "file_redirect" => self.redirect(node),
            "comment" => self.comment(node),
            "!" if self.tokens.last() == Some(&Token::Operator("|")) => Err(self.unclear(node)),
            // To a shell these are words, so they must stand apart.
            "!" | "{" if !self.source[node.end_byte()..].starts_with([' ', '\t', '\n', '(']) => Err(self.unclear(node)),
            "!" => self.open(node, "!"),
            "(" => self.open(node, "("),
            "{" => self.open(node, "{"),
            ")" => self.close(node, ")"),
            "}" => self.close(node, "}"),
            ";" => self.follow(node, Token::Operator(";")),
            "&&" => self.follow(node, Token::Operator("&&")),
            "||" => self.follow(node, Token::Operator("||")),
            "|" => self.follow(node, Token::Operator("|")),
            "|&" => self.follow(node, Token::Redirect("2>&1".into())).map(|()| self.tokens.push(Token::Operator("|"))),
            _ => Err(self.unclear(node)),
        }
    }

    fn command(&mut self, node: Node) -> Result<(), Unclear<'a>> {
        self.begin(node)?;
        let words = node
            .children(&mut node.walk())
            .enumerate()
            .map(|(at, word)| self.word(word, at > 0))
            .collect::<Result<_, _>>()?;
        self.tokens.push(Token::Command { source: self.text(node), words });
        Ok(())
    }

    /// Reads `[ -f name ]` as `test -f name`.
    fn test(&mut self, node: Node) -> Result<(), Unclear<'a>> {
        self.begin(node)?;
        let (mut words, mut unread) = (Vec::new(), vec![node]);
        while let Some(next) = unread.pop() {
            if matches!(next.kind(), "test_command" | "unary_expression" | "binary_expression") {
                unread.extend((0..next.child_count()).rev().filter_map(|at| next.child(at)));
            } else {
                words.push(self.word(next, !words.is_empty())?);
            }
        }
        words.pop();
        words.splice(..1, [Word::literal("test")]);
        self.tokens.push(Token::Command { source: self.text(node), words });
        Ok(())
    }

    fn word(&mut self, node: Node, follows_another: bool) -> Result<Word, Unclear<'a>> {
        let is_word = WORDS.contains(&node.kind()) || !node.is_named();
        if !is_word || (self.take(node)? != Gap::Blank && follows_another) {
            return Err(self.unclear(node));
        }
        let part = self.text(node);
        Word::read(part, self.home).map_err(|why| Unclear { part, why })
    }

    fn redirect(&mut self, node: Node) -> Result<(), Unclear<'a>> {
        let part = self.text(node);
        let (stream, rest) = part.split_at(usize::from(part.starts_with(['0', '1', '2'])));
        // Where it touches a word, the parser can take a stream's number for an argument, or the reverse.
        let has_number =
            !stream.is_empty() || self.source.as_bytes()[..self.read_to].last().is_some_and(u8::is_ascii_digit);
        let between = self.source.get(self.read_to..node.start_byte()).unwrap_or_default();
        if has_number && between.split("\\\n").all(str::is_empty) {
            return Err(self.unclear(node));
        }
        let (arrow, target) = rest.split_at(rest.find(|c| !"<>&".contains(c)).unwrap_or(rest.len()));
        let harmless = match (stream, arrow, target.trim_start_matches(' ')) {
            (_, ">&", target @ ("1" | "2")) => format!("{stream}>&{target}"),
            (_, ">" | ">>" | "<", "/dev/null") => format!("{stream}{arrow}/dev/null"),
            ("", "&>" | "&>>", "/dev/null") => ">/dev/null 2>&1".into(),
            _ => return Err(Unclear { part, why: "redirects to or from a file" }),
        };
        self.follow(node, Token::Redirect(harmless))
    }

    fn comment(&mut self, node: Node) -> Result<(), Unclear<'a>> {
        match self.take(node)? {
            Gap::Nothing if self.after_statement() => Err(self.unclear(node)),
            _ => Ok(()),
        }
    }

    fn open(&mut self, node: Node, operator: &'static str) -> Result<(), Unclear<'a>> {
        self.begin(node)?;
        self.read_to = node.end_byte();
        self.tokens.push(Token::Operator(operator));
        Ok(())
    }

    fn close(&mut self, node: Node, operator: &'static str) -> Result<(), Unclear<'a>> {
        self.take(node)?;
        if self.after_statement() {
            self.tokens.push(Token::Operator(";"));
        }
        self.tokens.push(Token::Operator(operator));
        Ok(())
    }

    /// Moves to the start of a statement. Two statements never end up side by side with no operator between them.
    fn begin(&mut self, node: Node) -> Result<(), Unclear<'a>> {
        let gap = self.gap(node.start_byte())?;
        if gap == Gap::LineBreak && self.tokens.last() == Some(&Token::Operator("!")) {
            return Err(self.unclear(node));
        }
        if self.after_statement() {
            if gap != Gap::LineBreak {
                return Err(self.unclear(node));
            }
            self.tokens.push(Token::Operator(";"));
        }
        Ok(())
    }

    /// Adds a token that can only come after a statement, on the same line.
    fn follow(&mut self, node: Node, token: Token<'a>) -> Result<(), Unclear<'a>> {
        if self.take(node)? == Gap::LineBreak || !self.after_statement() {
            return Err(self.unclear(node));
        }
        self.tokens.push(token);
        Ok(())
    }

    fn after_statement(&self) -> bool {
        matches!(self.tokens.last(), Some(Token::Command { .. } | Token::Redirect(_) | Token::Operator(")" | "}")))
    }

    /// Moves past `node`, and tells what came before it.
    fn take(&mut self, node: Node) -> Result<Gap, Unclear<'a>> {
        let gap = self.gap(node.start_byte())?;
        self.read_to = node.end_byte();
        Ok(gap)
    }

    fn gap(&mut self, until: usize) -> Result<Gap, Unclear<'a>> {
        let unclear = Unclear { part: self.source, why: "has unusual spacing" };
        let between = self.source.get(self.read_to..until).map(|between| between.replace("\\\n", ""));
        self.read_to = until;
        match between.filter(|between| between.chars().all(|c| " \t\n".contains(c))).ok_or(unclear)? {
            between if between.is_empty() => Ok(Gap::Nothing),
            between if between.contains('\n') => Ok(Gap::LineBreak),
            _ => Ok(Gap::Blank),
        }
    }

    fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or(self.source)
    }

    fn unclear(&self, node: Node) -> Unclear<'a> {
        let why = match node.kind() {
            "variable_assignment" | "variable_assignments" | "declaration_command" => "sets a variable",
            "command_substitution" | "process_substitution" => "runs a command for its output",
            "simple_expansion" | "expansion" => "uses a variable",
            "heredoc_redirect" | "herestring_redirect" => "is a here-document",
            "&" => "starts a background job",
            _ => "is shell syntax that cannot be checked",
        };
        Unclear { part: self.text(node), why }
    }
}
