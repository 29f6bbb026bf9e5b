//! Rust identifiers for names that come from files and shaders.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

const KEYWORDS: &str = "\
    _ Self abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return self static struct super trait true try type typeof unsafe unsized use virtual where \
    while yield";

/// `name`, changed as little as Rust allows.
pub fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match name.chars().next() {
        None => "unnamed".into(),
        Some('0'..='9') => format!("_{name}"),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == name) => name + "_",
        _ => name,
    }
}

pub fn snake_case(name: &str) -> String {
    identifier(&name.to_snake_case())
}

pub fn camel_case(name: &str) -> String {
    identifier(&name.to_upper_camel_case())
}

/// The names that are taken in one scope.
#[derive(Default)]
pub struct Scope(HashSet<String>);

impl Scope {
    /// `name`, with as many underscores after it as make it new.
    pub fn claim(&mut self, mut name: String) -> String {
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}
