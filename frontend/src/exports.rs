//! The lists of `-exports`, which choose and rename what a library exports.

use midend::source::Span;

use crate::error::{Result, error};

/// One name that is asked for.
pub struct Request<'a> {
    pub name: &'a str,
    /// The function that it stands for, by its name or its symbol.
    pub source: &'a str,
    pub is_granted: bool,
}

/// Reads lists like `a;b,c=d`.
pub fn requests(lists: &[String]) -> Vec<Request<'_>> {
    let mut requests = Vec::new();
    let items = lists.iter().flat_map(|list| list.split(';')).map(str::trim);
    for item in items.filter(|item| !item.is_empty()) {
        let (names, source) = match item.split_once('=') {
            Some((names, source)) => (names, Some(source)),
            None => (item, None),
        };
        for name in names.split(',') {
            requests.push(Request {
                name,
                source: source.unwrap_or(name),
                is_granted: false,
            });
        }
    }
    requests
}

/// Fails unless every request has been granted.
pub fn require_all(requests: &[Request]) -> Result {
    match requests.iter().find(|request| !request.is_granted) {
        Some(Request { source, .. }) => error(
            Span::NONE,
            format!("-exports names '{source}', which the library does not export"),
        ),
        None => Ok(()),
    }
}
