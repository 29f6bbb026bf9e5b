//! The blocks of attributes.

use super::{ReadError, Reader, Record, Result};
use crate::bitcode::code::attribute::*;
use crate::bitcode::{
    ATTRIBUTE_KEYWORDS, Attribute, AttributeGroup, AttributeSet, Attributes, Subject, TextAttribute,
};

/// Each parameter of each call is looked up in a set, so that is kept short.
const MAX_GROUPS: usize = 4096;

impl Reader<'_> {
    pub(super) fn attribute_groups(&mut self) -> Result {
        let mut record = Record::default();
        while self.stream.next_record(&mut record)? {
            if record.code != GROUP {
                continue;
            }
            let groups = &mut self.module.attribute_groups;
            self.attribute_groups.insert(record.take()?, groups.len());
            let subject = match record.take()? {
                WHOLE_FUNCTION => Subject::Function,
                0 => Subject::Result,
                number => Subject::Parameter(number - 1),
            };
            groups.push(AttributeGroup {
                subject,
                attributes: take_attributes(&mut record)?,
            });
        }
        Ok(())
    }

    pub(super) fn attribute_sets(&mut self) -> Result {
        let mut record = Record::default();
        while self.stream.next_record(&mut record)? {
            if record.code != SET || record.remaining() > MAX_GROUPS {
                return Err(ReadError::Unsupported("such a set of attributes"));
            }
            let group = |number| self.attribute_groups.get(number).copied();
            let set: Option<AttributeSet> = record.take_rest().iter().map(group).collect();
            let set = set.ok_or(ReadError::Damaged("attributes are not defined"))?;
            self.module.attribute_sets.push(set);
        }
        Ok(())
    }
}

fn take_attributes(record: &mut Record) -> Result<Attributes> {
    const UNKNOWN: ReadError = ReadError::Damaged("an attribute is unknown");
    let mut attributes = Attributes::default();
    while record.remaining() > 0 {
        match record.take()? {
            form @ (BUILTIN | BUILTIN_WITH_NUMBER) => {
                let code = record.take()?;
                let is_known = ATTRIBUTE_KEYWORDS.iter().any(|known| known.0 == code);
                if !is_known || attributes.builtin.len() == ATTRIBUTE_KEYWORDS.len() {
                    return Err(UNKNOWN);
                }
                let number = (form == BUILTIN_WITH_NUMBER).then(|| record.take());
                let number = number.transpose()?;
                attributes.builtin.push(Attribute { code, number });
            }
            form @ (KEY | KEY_AND_VALUE) => {
                let key = record.take_terminated_text()?.into();
                let value = match form {
                    KEY => "".into(),
                    _ => record.take_terminated_text()?.into(),
                };
                attributes.text.push(TextAttribute { key, value });
            }
            _ => return Err(UNKNOWN),
        }
    }
    Ok(attributes)
}
