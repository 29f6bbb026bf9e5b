//! Just enough of WGSL's tokens to find directives, functions and the ends of statements.

use std::ops::Range;

/// The bytes of each word, and of each other character that is neither blank nor in a comment.
pub fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = skip_blanks(&text[end..]);
        let start = text.len() - rest.len();
        let first = rest.chars().next()?;
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let word = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
        end = start + word.max(first.len_utf8());
        Some(start..end)
    })
}

fn skip_blanks(mut text: &str) -> &str {
    const LINE_BREAKS: [char; 7] = ['\n', '\x0B', '\x0C', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
    loop {
        text = text.trim_start();
        if text.starts_with("//") {
            text = text.trim_start_matches(|c| !LINE_BREAKS.contains(&c));
        } else if text.starts_with("/*") {
            text = after_block_comment(text);
        } else {
            return text;
        }
    }
}

/// Block comments nest.
fn after_block_comment(text: &str) -> &str {
    let mut depth = 0usize;
    let mut rest = text.as_bytes();
    loop {
        rest = match rest {
            [b'*', b'/', after @ ..] if depth == 1 => return &text[text.len() - after.len()..],
            [b'*', b'/', after @ ..] => {
                depth -= 1;
                after
            }
            [b'/', b'*', after @ ..] => {
                depth += 1;
                after
            }
            [_, after @ ..] => after,
            [] => return "",
        };
    }
}

/// The name in the declaration of the function `name`.
pub fn function_name(text: &str, name: &str) -> Option<Range<usize>> {
    let mut previous = "";
    for token in tokens(text) {
        let word = &text[token.clone()];
        if previous == "fn" && word == name {
            return Some(token);
        }
        previous = word;
    }
    None
}
