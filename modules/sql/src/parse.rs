//! Text to a syntax tree, and the errors about what text says.

use std::fmt::Display;

use sqlparser::ast::Query;
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, Tokenizer};
use tablesift::error::{Result, ScanError, error, fail};

use crate::tokens;

pub const DEEPEST_NESTING: usize = 64;

const OTHER_STATEMENTS: [&str; 26] = [
    "ALTER",
    "ANALYZE",
    "ATTACH",
    "BEGIN",
    "CALL",
    "COMMIT",
    "COPY",
    "CREATE",
    "DELETE",
    "DESCRIBE",
    "DROP",
    "EXPLAIN",
    "GRANT",
    "INSERT",
    "INSTALL",
    "LOAD",
    "MERGE",
    "PIVOT",
    "PRAGMA",
    "ROLLBACK",
    "SET",
    "SHOW",
    "SUMMARIZE",
    "TRUNCATE",
    "UPDATE",
    "USE",
];

/// Refuses a feature by name.
pub fn unsupported(feature: impl Display) -> ScanError {
    error!(Unsupported, "SQL: {feature} is not supported")
}

/// Refuses the first of these features that is present.
pub fn refuse(features: &[(bool, &str)]) -> Result<()> {
    features
        .iter()
        .find(|(is_present, _)| *is_present)
        .map_or(Ok(()), |(_, name)| Err(unsupported(name)))
}

/// The start of a piece of SQL, to show in an error.
pub fn excerpt(node: &dyn Display) -> String {
    let text = node.to_string();
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

pub fn too_deep() -> ScanError {
    error!(LimitExceeded, "SQL: the statement is nested too deeply")
}

pub fn syntax_error(problem: &str, Location { line, column }: Location) -> ScanError {
    error!(SqlSyntax, "SQL: {problem} at line {line}, column {column}")
}

fn end_of(text: &str) -> Location {
    let text = text.trim_end();
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    Location::new(text.split('\n').count() as u64, last_line.chars().count() as u64 + 1)
}

/// The parser writes a position into its message, unless the fault is at the end of the text.
fn from_parser(error: ParserError, fallback: Location) -> ScanError {
    let (ParserError::ParserError(message) | ParserError::TokenizerError(message)) = error else {
        return too_deep();
    };
    let located = message.rsplit_once(" at Line: ").and_then(|(problem, position)| {
        let (line, column) = position.split_once(", Column: ")?;
        Some((problem, Location::new(line.parse().ok()?, column.parse().ok()?)))
    });
    let (problem, location) = located.unwrap_or((&message, fallback));
    let problem =
        problem.replacen("Expected: ", "expected ", 1).replacen("found: EOF", "found the end", 1);
    syntax_error(&problem.replacen(", found: ", ", found ", 1), location)
}

/// Parses one query, which may end with a semicolon.
pub fn parse(text: &str) -> Result<Box<Query>> {
    let tokens = Tokenizer::new(&GenericDialect, text).tokenize_with_location();
    let mut tokens = tokens.map_err(|error| syntax_error(&error.message, error.location))?;
    tokens::prepare(&mut tokens)?;
    let parser = Parser::new(&GenericDialect).with_recursion_limit(DEEPEST_NESTING);
    let mut parser = parser.with_tokens_with_locations(tokens);
    let first = parser.peek_token_ref().to_string().to_uppercase();
    if OTHER_STATEMENTS.contains(&first.as_str()) {
        fail!(Unsupported, "SQL: {first} is not supported; only SELECT is");
    }
    let query = parser.parse_query();
    let next = parser.peek_token();
    let here = if next.token == Token::EOF { end_of(text) } else { next.span.start };
    let query = query.map_err(|error| from_parser(error, here))?;
    let has_ended = parser.consume_token(&Token::SemiColon);
    while parser.consume_token(&Token::SemiColon) {}
    match parser.peek_token_ref().token {
        Token::EOF => Ok(query),
        _ if has_ended => Err(unsupported("more than one statement")),
        _ => Err(syntax_error(&format!("unexpected {}", excerpt(&next)), here)),
    }
}
