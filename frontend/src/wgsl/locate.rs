//! Finds the code behind an error that naga gives no span.

use std::ops::Range;

use naga::front::wgsl::ParseError;
use naga::{Block, Expression, Handle, Module, Statement, Type, TypeInner};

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

fn has_unlocated_error(text: &str) -> bool {
    let is_unlocated = |error: ParseError| error.labels().all(|(span, _)| !span.is_defined());
    directives::parse(text).is_err_and(is_unlocated)
}

/// The statement that gives `text` an error without a span. `None` if it is in no function.
///
/// naga's parser has such errors where it cannot work out a type (`Error::InvalidResolve`). So this
/// searches for the first statement that has the error even without the code that follows it.
pub fn faulty_statement(text: &str) -> Option<Range<usize>> {
    let tokens = body_tokens(text);
    let ends: Vec<usize> = (0..tokens.len())
        .filter(|&index| tokens[index].may_be_last)
        .collect();
    let sound = ends.partition_point(|&last| !has_unlocated_error(&cut_after(text, &tokens, last)));
    match (ends[..sound].last(), ends.get(sound)) {
        (Some(&before), Some(&last)) => {
            Some(tokens[before + 1].bytes.start..tokens[last].bytes.end)
        }
        _ => None,
    }
}

/// What follows the `=` of each declaration outside the functions.
fn initializers(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut braces = 0usize;
    let mut start = None;
    for token in tokens(text) {
        match &text[token.clone()] {
            "{" => braces += 1,
            "}" => braces = braces.saturating_sub(1),
            "=" if braces == 0 && start.is_none() => start = Some(token.end),
            ";" if let Some(start) = start.take() => found.push(start..token.start),
            _ => {}
        }
    }
    found
}

/// The initializer outside any function that gives `text` an error without a span.
///
/// That is the one in which an unknown name hides the error if it comes first, but not if last.
/// naga works out a type only where the value is used, so in the second case 0 is added first.
pub fn faulty_initializer(text: &str) -> Option<Range<usize>> {
    /// Each takes two parses.
    const MAX_TRIES: usize = 256;
    const UNKNOWN: &str = "a_name_that_nothing_has";
    initializers(text)
        .into_iter()
        .take(MAX_TRIES)
        .find(|bytes| {
            let before = &text[..bytes.start];
            let value = &text[bytes.clone()];
            let after = &text[bytes.end..];
            !has_unlocated_error(&format!("{before} {UNKNOWN} + ({value}){after}"))
                && has_unlocated_error(&format!("{before} ({value}) + 0 + {UNKNOWN}{after}"))
        })
}

/// The first `group` or `binding` attribute that is on something other than a variable.
pub fn stray_binding(text: &str) -> Option<Range<usize>> {
    let mut attribute = None;
    let mut previous = "";
    for token in tokens(text) {
        let word = &text[token.clone()];
        match word {
            "group" | "binding" if previous == "@" => attribute = attribute.or(Some(token)),
            "var" => attribute = None,
            "fn" | "struct" | "const" | "override" | "alias" | "const_assert" | ";"
                if attribute.is_some() =>
            {
                break;
            }
            _ => {}
        }
        previous = word;
    }
    attribute
}

/// A declaration that names a type. naga keeps spans only for the types that have names.
pub fn user_of_type(module: &Module, wanted: Handle<Type>) -> Option<naga::Span> {
    let mut uses = Vec::new();
    for (handle, ty) in module.types.iter() {
        if let TypeInner::Struct { members, .. } = &ty.inner {
            let span = module.types.get_span(handle);
            uses.extend(members.iter().map(|member| (member.ty, span)));
        }
    }
    for (handle, variable) in module.global_variables.iter() {
        uses.push((variable.ty, module.global_variables.get_span(handle)));
    }
    for (handle, function) in module.functions.iter() {
        let span = module.functions.get_span(handle);
        uses.extend(
            function
                .arguments
                .iter()
                .map(|argument| (argument.ty, span)),
        );
        uses.extend(function.result.iter().map(|result| (result.ty, span)));
    }
    let functions = module.functions.iter().map(|(_, function)| function);
    let entries = module.entry_points.iter().map(|entry| &entry.function);
    for function in functions.chain(entries) {
        for (handle, local) in function.local_variables.iter() {
            uses.push((local.ty, function.local_variables.get_span(handle)));
        }
    }
    let (_, span) = uses
        .into_iter()
        .find(|&(ty, _)| names(module, ty, wanted))?;
    Some(span)
}

/// Whether `wanted` is written where `ty` is.
fn names(module: &Module, ty: Handle<Type>, wanted: Handle<Type>) -> bool {
    match module.types[ty].inner {
        _ if ty == wanted => true,
        TypeInner::Array { base, .. }
        | TypeInner::BindingArray { base, .. }
        | TypeInner::Pointer { base, .. } => names(module, base, wanted),
        _ => false,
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
