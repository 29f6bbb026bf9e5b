//! Every combination of some macros' values, by number, so that none need be stored.

use std::collections::HashSet;
use std::fmt::Display;

use shaderc_core::arguments::is_identifier;

use crate::failure::{Result, error};

/// The most permutations of one shader.
const LIMIT: usize = 1_000_000;

/// A macro, with the values that it takes.
#[derive(Clone, Debug)]
pub struct Axis<T> {
    pub name: String,
    pub values: Vec<T>,
}

/// The value of one axis in one permutation.
#[derive(Debug)]
pub struct Choice<'a, T> {
    pub name: &'a str,
    pub value: &'a T,
}

/// The axes of one shader.
#[derive(Clone, Debug, Default)]
pub struct Axes<T>(pub Vec<Axis<T>>);

impl<T: Display> Axes<T> {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|axis| &axis.name)
    }

    /// The number of permutations, unless the axes are faulty.
    pub fn count(&self) -> Result<usize> {
        let mut count = 1usize;
        let mut names = HashSet::new();
        for Axis { name, values } in &self.0 {
            if !is_identifier(name) {
                return Err(error(format!("{name:?} cannot be the name of a macro")));
            }
            if !names.insert(name) {
                return Err(error(format!("'{name}' has two lists of values")));
            }
            if values.is_empty() {
                return Err(error(format!("'{name}' has no values")));
            }
            count = count.saturating_mul(values.len());
            if count > LIMIT {
                let message = format!("the shader has more permutations than the limit of {LIMIT}");
                return Err(error(message));
            }
            // Values are equal if the macro gets the same text.
            let mut texts = HashSet::new();
            for value in values {
                if !texts.insert(value.to_string()) {
                    return Err(error(format!("'{name}' has the value {value} twice")));
                }
            }
        }
        Ok(count)
    }

    /// The values in permutation `index`. The last axis changes fastest.
    pub fn nth(&self, mut index: usize) -> Vec<Choice<'_, T>> {
        let mut choices = Vec::new();
        for Axis { name, values } in self.0.iter().rev() {
            let value = &values[index % values.len()];
            choices.push(Choice { name, value });
            index /= values.len();
        }
        choices.reverse();
        choices
    }

    /// `shader`, with the values in permutation `index`.
    pub fn describe(&self, shader: &str, index: usize) -> String {
        let mut text = shader.to_owned();
        for Choice { name, value } in self.nth(index) {
            text += &format!(" -D{name}={value}");
        }
        text
    }
}
