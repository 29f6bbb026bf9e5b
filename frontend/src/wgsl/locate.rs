//! Finds the statement behind an error that naga gives no place.

use std::ops::Range;

use naga::{Block, Expression, Handle, Statement};

use super::directives;
use super::tokens::tokens;

/// A token in the body of a function.
struct Token {
    bytes: Range<usize>,
    /// For a closing brace, the index of its partner.
    opened_at: Option<usize>,
    /// Whether the body is well formed if all but closing braces are left out after it.
    may_be_last: bool,
}

/// The tokens of every function's body, braces included.
fn body_tokens(text: &str) -> Vec<Token> {
    let mut found: Vec<Token> = Vec::new();
    let mut open_braces = Vec::new();
    let mut parentheses = 0usize;
    let mut is_in_function = false;
    for bytes in tokens(text) {
        let word = &text[bytes.clone()];
        is_in_function |= word == "fn";
        if !is_in_function || open_braces.is_empty() && word != "{" {
            continue;
        }
        let mut opened_at = None;
        match word {
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.saturating_sub(1),
            "{" => open_braces.push(found.len()),
            "}" => {
                opened_at = open_braces.pop();
                is_in_function = !open_braces.is_empty();
            }
            _ => {}
        }
        let may_be_last = parentheses == 0 && matches!(word, "{" | "}" | ";");
        found.push(Token {
            bytes,
            opened_at,
            may_be_last,
        });
    }
    found
}

/// `text` with no code after `tokens[last]`: open blocks end there, and later bodies are empty.
fn cut_after(text: &str, tokens: &[Token], last: usize) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut copied_to = 0;
    // How deep a token is within its function.
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        if token.opened_at.is_some() {
            depth -= 1;
        }
        let is_kept =
            index <= last || depth == 0 || token.opened_at.is_some_and(|start| start <= last);
        if &text[token.bytes.clone()] == "{" {
            depth += 1;
        }
        if !is_kept {
            kept += &text[copied_to..token.bytes.start];
            copied_to = token.bytes.end;
        }
    }
    kept + &text[copied_to..]
}

/// The statement that gives `text` an error without a place. `None` if it is in no function.
///
/// naga's parser has such errors where it cannot work out a type (`Error::InvalidResolve`). So this
/// searches for the first statement that has the error even without the code that follows it.
pub fn unplaced_error(text: &str) -> Option<Range<usize>> {
    let tokens = body_tokens(text);
    let ends: Vec<usize> = (0..tokens.len())
        .filter(|&index| tokens[index].may_be_last)
        .collect();
    let sound =
        ends.partition_point(
            |&last| match directives::parse(&cut_after(text, &tokens, last)) {
                Ok(_) => true,
                Err(error) => error.labels().len() > 0,
            },
        );
    match (ends[..sound].last(), ends.get(sound)) {
        (Some(&before), Some(&last)) => {
            Some(tokens[before + 1].bytes.start..tokens[last].bytes.end)
        }
        _ => None,
    }
}

/// The first statement with a span after `expr` is evaluated, which is the one that uses it.
pub fn statement_after(block: &Block, expr: Handle<Expression>) -> Option<naga::Span> {
    let mut is_evaluated = false;
    for (statement, &span) in block.span_iter() {
        let inner = match statement {
            Statement::Emit(range) => {
                is_evaluated |= range.index_range().contains(&(expr.index() as u32));
                continue;
            }
            _ if is_evaluated && span.is_defined() => return Some(span),
            Statement::Block(body) => vec![body],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Loop {
                body, continuing, ..
            } => vec![body, continuing],
            Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
            _ => continue,
        };
        if let Some(found) = inner
            .into_iter()
            .find_map(|body| statement_after(body, expr))
        {
            return Some(found);
        }
    }
    None
}
