//! The call whose arguments are being typed, found from tokens alone.

use crate::hlsl::preprocess::LexedFile;
use crate::hlsl::symbol::Interner;
use crate::hlsl::token::{Token, TokenKind};

/// A call that has no `)` yet.
#[derive(Debug, PartialEq)]
pub struct OpenCall {
    /// The offset of the name of what is called.
    pub callee: usize,
    /// The number of the argument at the caret, from 0.
    pub argument: usize,
}

/// The calls that are open at the end of `text`, from the innermost out.
pub fn open_calls(text: &str) -> Vec<OpenCall> {
    use TokenKind::*;
    let tokens = LexedFile::new(text, 0, &mut Interner::default()).tokens;
    let mut depth = 0;
    let mut argument = 0;
    let mut calls = Vec::new();
    for (index, token) in tokens.iter().enumerate().rev() {
        match token.kind {
            Semicolon => break,
            RightParen | RightBracket | RightBrace => depth += 1,
            LeftParen | LeftBracket | LeftBrace if depth > 0 => depth -= 1,
            LeftParen if let Some(name) = callee(&tokens[..index]) => {
                let callee = name.start as usize;
                calls.push(OpenCall { callee, argument });
                argument = 0;
            }
            LeftParen | LeftBracket | LeftBrace => argument = 0,
            Comma if depth == 0 => argument += 1,
            _ => {}
        }
    }
    calls
}

/// The name at the end of `tokens`, or before the template arguments there.
fn callee(tokens: &[Token]) -> Option<&Token> {
    let mut depth = 0;
    for token in tokens.iter().rev() {
        match token.kind {
            TokenKind::Greater => depth += 1,
            TokenKind::Less if depth > 0 => depth -= 1,
            TokenKind::Identifier if depth == 0 && !token.symbol.is_reserved() => {
                return Some(token);
            }
            TokenKind::Identifier | TokenKind::Number | TokenKind::Comma if depth > 0 => {}
            _ => return None,
        }
    }
    None
}
