//! Attributes.

use std::fmt::{self, Display, Write};

use super::{Printer, quoted};
use crate::bitcode::{ATTRIBUTE_KEYWORDS, Attribute, Attributes, Subject, TextAttribute};

#[derive(Clone, Copy)]
enum Place {
    Inline,
    Group,
}

/// Each has a space before it.
fn builtin(attributes: &Attributes, place: Place) -> impl Display {
    fmt::from_fn(move |f| {
        for (code, keyword) in ATTRIBUTE_KEYWORDS {
            let mut all = attributes.builtin.iter();
            let Some(attribute) = all.find(|attribute| attribute.code == code) else {
                continue;
            };
            write!(f, " {keyword}")?;
            match (attribute.number, place) {
                (None, _) => {}
                (Some(number), Place::Group) => write!(f, "={number}")?,
                (Some(number), _) if code == Attribute::ALIGN.code => write!(f, " {number}")?,
                (Some(number), _) => write!(f, "({number})")?,
            }
        }
        Ok(())
    })
}

fn all(attributes: &Attributes, place: Place) -> impl Display {
    fmt::from_fn(move |f| {
        builtin(attributes, place).fmt(f)?;
        for TextAttribute { key, value } in &attributes.text {
            write!(f, " {}", quoted(key.as_bytes()))?;
            if !value.is_empty() {
                write!(f, "={}", quoted(value.as_bytes()))?;
            }
        }
        Ok(())
    })
}

impl Printer<'_> {
    /// What `set` says about `subject`, after a space. A function's are given by their number.
    pub(super) fn attributes(&self, set: Option<usize>, subject: Subject) -> impl Display {
        fmt::from_fn(move |f| {
            let Some(group) = self.module.attribute_group(set, subject) else {
                return Ok(());
            };
            match self.order.attribute_groups.get_index_of(&group) {
                Some(number) => write!(f, " #{number}"),
                None => all(
                    &self.module.attribute_groups[group].attributes,
                    Place::Inline,
                )
                .fmt(f),
            }
        })
    }

    /// The comment above a function.
    pub(super) fn attribute_comment(&self, set: Option<usize>, out: &mut dyn Write) -> fmt::Result {
        if let Some(group) = self.module.attribute_group(set, Subject::Function)
            && let attributes = &self.module.attribute_groups[group].attributes
            && !attributes.builtin.is_empty()
        {
            let list = builtin(attributes, Place::Inline);
            writeln!(out, "; Function Attrs:{list}")?;
        }
        Ok(())
    }

    pub(super) fn attribute_groups(&self, out: &mut dyn Write) -> fmt::Result {
        if !self.order.attribute_groups.is_empty() {
            writeln!(out)?;
        }
        for (number, &group) in self.order.attribute_groups.iter().enumerate() {
            let list = all(
                &self.module.attribute_groups[group].attributes,
                Place::Group,
            );
            writeln!(out, "attributes #{number} = {{{list} }}")?;
        }
        Ok(())
    }
}
