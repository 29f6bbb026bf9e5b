//! A YAML tree that keeps scalars as written, since `-0` and 64-bit patterns do not survive YAML's
//! typing.

use crate::{Error, Result};
use libyaml_safer::{EventData as Event, Mark, Parser};

const MAX_DEPTH: usize = 32;

pub struct Node {
    pub line: usize,
    value: Value,
}

enum Value {
    Scalar(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// Reads the first document of `text`, which starts at `first_line` of the test file.
pub fn parse(text: &str, first_line: usize) -> Result<Node> {
    // LLVM's reader takes tabs, doubled commas and unindented lines in a list. libyaml takes only
    // the last.
    let text = text.replace('\t', " ").replace(",,", ",");
    let mut reader = Reader {
        parser: Parser::new(),
        first_line,
    };
    reader.parser.set_input(text.as_bytes());
    reader
        .node(0)?
        .ok_or_else(|| Error::new(first_line, "the pipeline description is empty"))
}

struct Reader<'a> {
    parser: Parser<&'a [u8]>,
    first_line: usize,
}

impl Reader<'_> {
    /// The next node, or `None` where the enclosing collection ends.
    fn node(&mut self, depth: usize) -> Result<Option<Node>> {
        let line_of = |mark: Mark| self.first_line + mark.line as usize;
        let event = self.parser.parse().map_err(|error| {
            Error::new(
                line_of(error.problem_mark().unwrap_or_default()),
                error.problem(),
            )
        })?;
        let line = line_of(event.start_mark);
        if depth > MAX_DEPTH {
            return Err(Error::new(
                line,
                format!("YAML nests deeper than {MAX_DEPTH} levels"),
            ));
        }
        let value = match event.data {
            Event::StreamStart { .. } | Event::DocumentStart { .. } => return self.node(depth),
            Event::Alias { .. } => return Err(Error::new(line, "YAML aliases are not supported")),
            Event::Scalar { value, .. } => Value::Scalar(value),
            Event::SequenceStart { .. } => {
                let mut items = Vec::new();
                while let Some(item) = self.node(depth + 1)? {
                    items.push(item);
                }
                Value::List(items)
            }
            Event::MappingStart { .. } => {
                let mut fields = Vec::new();
                while let Some(key) = self.node(depth + 1)? {
                    let value = self
                        .node(depth + 1)?
                        .ok_or_else(|| key.error("this key has no value"))?;
                    fields.push((key.text()?.to_owned(), value));
                }
                Value::Map(fields)
            }
            _ => return Ok(None),
        };
        Ok(Some(Node { line, value }))
    }
}

impl Node {
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.line, message)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Map(fields) = &self.value else {
            return None;
        };
        fields
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, node)| node)
    }

    pub fn field(&self, key: &str) -> Result<&Node> {
        self.get(key)
            .ok_or_else(|| self.error(format!("`{key}` is missing")))
    }

    /// Refuses keys outside `known`: a misspelt `Results` would otherwise make a test that cannot
    /// fail.
    pub fn allow_only(&self, known: &[&str]) -> Result<()> {
        let Value::Map(fields) = &self.value else {
            return Err(self.error("expected `key: value` lines"));
        };
        match fields
            .iter()
            .find(|(name, _)| !known.contains(&name.as_str()))
        {
            Some((name, node)) => Err(node.error(format!("unknown key `{name}`"))),
            None => Ok(()),
        }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn list(&self) -> Result<&[Node]> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ => Err(self.error("expected a list")),
        }
    }

    /// The list under `key`, empty if the key is absent.
    pub fn items(&self, key: &str) -> Result<&[Node]> {
        match self.get(key) {
            Some(node) => node.list(),
            None => Ok(&[]),
        }
    }

    /// What `read` makes of each item of the list under `key`.
    pub fn read_items<T>(&self, key: &str, read: impl FnMut(&Node) -> Result<T>) -> Result<Vec<T>> {
        self.items(key)?.iter().map(read).collect()
    }

    /// What `read` makes of the node under `key`, if there is one.
    pub fn read_optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node) -> Result<T>,
    ) -> Result<Option<T>> {
        match self.get(key) {
            Some(node) => Ok(Some(read(node)?)),
            None => Ok(None),
        }
    }

    /// The item of `list` whose `Name` is `name`.
    pub fn find_named<'a>(list: &'a [Node], name: &str) -> Option<&'a Node> {
        list.iter()
            .find(|item| item.field("Name").and_then(Node::text) == Ok(name))
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Value::Scalar(text) => Ok(text),
            _ => Err(self.error("expected a single value")),
        }
    }

    pub fn number<T: std::str::FromStr>(&self) -> Result<T> {
        let text = self.text()?;
        text.parse()
            .map_err(|_| self.error(format!("`{text}` is not a number in range")))
    }

    pub fn number_or<T: std::str::FromStr>(&self, key: &str, default: T) -> Result<T> {
        Ok(self.read_optional(key, Node::number)?.unwrap_or(default))
    }

    /// The value that `names` gives this scalar.
    pub fn choice<T: Copy>(&self, names: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        if let Some(&(_, value)) = names.iter().find(|(name, _)| *name == text) {
            return Ok(value);
        }
        let names: Vec<_> = names.iter().map(|(name, _)| *name).collect();
        Err(self.error(format!("`{text}` is not one of {}", names.join(", "))))
    }

    pub fn choice_or<T: Copy>(&self, key: &str, names: &[(&str, T)], default: T) -> Result<T> {
        let chosen = self.read_optional(key, |node| node.choice(names))?;
        Ok(chosen.unwrap_or(default))
    }
}

/// Declares an enum whose variants are spelt in YAML as they are in Rust.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident: $($variant:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", stringify!($variant), "`")] $variant,)*
        }

        impl $name {
            pub(crate) const NAMES: &[(&str, Self)] = &[
                $((stringify!($variant), Self::$variant),)*
            ];
        }
    };
}
pub(crate) use keywords;
