//! The one shape that every part of a root signature has: `Name(argument, key = value, ..)`.

use super::names::Names;

pub type Result<T> = std::result::Result<T, String>;

/// A clause, whose arguments are taken out as they are understood.
pub struct Clause<'a> {
    pub name: &'a str,
    /// Arguments with neither a key nor parentheses: a register, or flags.
    bare: Vec<&'a str>,
    settings: Vec<(&'a str, &'a str)>,
    pub clauses: Vec<Clause<'a>>,
}

/// Only a descriptor table holds clauses of its own.
const MAX_DEPTH: usize = 2;

impl<'a> Clause<'a> {
    /// Parses the arguments of `name`, up to the end of `text` or the parenthesis that closes them.
    pub fn parse(name: &'a str, text: &mut &'a str, depth: usize) -> Result<Self> {
        let mut clause = Clause {
            name,
            bare: Vec::new(),
            settings: Vec::new(),
            clauses: Vec::new(),
        };
        loop {
            let end = memchr::memchr3(b',', b'(', b')', text.as_bytes());
            let (argument, rest) = text.split_at(end.unwrap_or(text.len()));
            let argument = argument.trim();
            *text = rest;
            if let Some(inside) = rest.strip_prefix('(') {
                if depth == MAX_DEPTH {
                    return Err(format!("'{name}' cannot hold '{argument}(..)'"));
                }
                *text = inside;
                clause
                    .clauses
                    .push(Clause::parse(argument, text, depth + 1)?);
                *text = text.trim_start();
            } else if let Some((key, value)) = argument.split_once('=') {
                clause.settings.push((key.trim(), value.trim()));
            } else if !argument.is_empty() {
                clause.bare.push(argument);
            } else if rest.starts_with(',') {
                return Err(format!("an argument of {name} is missing before a ','"));
            } else if depth > 0
                && rest.starts_with(')')
                && clause.bare.len() + clause.settings.len() + clause.clauses.len() > 0
            {
                return Err(format!("an argument of {name} is missing after a ','"));
            }
            match text.split_at_checked(1) {
                Some((",", rest)) => *text = rest,
                Some((")", rest)) if depth > 0 => {
                    *text = rest;
                    return Ok(clause);
                }
                _ if !text.is_empty() => return Err(format!("expected ',' before '{text:.24}'")),
                _ if depth > 0 => return Err(format!("the '(' of {name} is never closed")),
                _ => return Ok(clause),
            }
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn bare(&mut self) -> Option<&'a str> {
        self.bare.pop()
    }

    /// The number of the register, which must start with `letter`.
    pub fn register(&mut self, letter: char) -> Result<u32> {
        let word = self
            .bare()
            .ok_or_else(|| format!("{} needs a register, such as {letter}0", self.name))?;
        let number = word
            .strip_prefix([letter, letter.to_ascii_uppercase()])
            .and_then(|n| n.parse().ok());
        number.ok_or_else(|| {
            format!(
                "{} takes a register such as {letter}0, not '{word}'",
                self.name
            )
        })
    }

    /// The setting `key` as `read` understands it, or `default` if it is absent.
    pub fn setting<T>(
        &mut self,
        key: &str,
        default: T,
        read: impl FnOnce(&str) -> Result<T>,
    ) -> Result<T> {
        let is_key = |(other, _): &(&str, &str)| other.eq_ignore_ascii_case(key);
        let Some(position) = self.settings.iter().position(is_key) else {
            return Ok(default);
        };
        let (_, value) = self.settings.remove(position);
        if self.settings.iter().any(is_key) {
            return Err(format!("{} sets '{key}' twice", self.name));
        }
        read(value).map_err(|wanted| {
            format!(
                "'{key}' of {} is '{value}', but must be {wanted}",
                self.name
            )
        })
    }

    /// Refuses whatever was not taken.
    pub fn finish(self) -> Result<()> {
        let keys = self.settings.iter().map(|&(key, _)| key);
        match keys
            .chain(self.bare)
            .chain(self.clauses.iter().map(|clause| clause.name))
            .next()
        {
            Some(extra) => Err(format!("unexpected '{extra}' in {}", self.name)),
            None => Ok(()),
        }
    }
}

// These read the value of a setting. Their error says what it should have been.

pub fn number(word: &str) -> Result<u32> {
    word.parse().map_err(|_| "a whole number below 2^32".into())
}

/// A number, or the word that stands for all bits set.
pub fn number_or(special: &'static str) -> impl Fn(&str) -> Result<u32> {
    move |word| {
        if word.eq_ignore_ascii_case(special) {
            return Ok(u32::MAX);
        }
        number(word).map_err(|wanted| format!("{special} or {wanted}"))
    }
}

pub fn float(word: &str) -> Result<f32> {
    let value = word.strip_suffix(['f', 'F']).unwrap_or(word).parse::<f32>();
    value
        .ok()
        .filter(|value| value.is_finite())
        .ok_or_else(|| "a 32-bit floating-point number".into())
}

pub fn one_of<T: Copy>(names: Names<T>) -> impl Fn(&str) -> Result<T> {
    move |word| {
        names
            .find(word)
            .ok_or_else(|| format!("one of {}", names.list()))
    }
}

pub fn any_of(names: Names<u32>) -> impl Fn(&str) -> Result<u32> {
    move |words| {
        let flag = |word| {
            if word == "0" {
                Some(0)
            } else {
                names.find(word)
            }
        };
        let flags = words
            .split('|')
            .try_fold(0, |flags, word| Some(flags | flag(word.trim())?));
        flags.ok_or_else(|| format!("0, or any of {}, joined by '|'", names.list()))
    }
}
