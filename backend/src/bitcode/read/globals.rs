//! The records of the module itself, and the names of its variables and functions.

use super::{ReadError, Reader, Record, Result, alignment, take_optional};
use crate::bitcode::code::module::*;
use crate::bitcode::code::symbol;
use crate::bitcode::{
    Comdat, Convention, Function, Linkage, Placement, Selection, Type, Value, Variable,
};

impl Reader<'_> {
    pub(super) fn module_record(&mut self, record: &mut Record) -> Result {
        match record.code {
            VERSION => {
                if record.take::<u32>()? != RELATIVE_OPERANDS {
                    return Err(ReadError::Unsupported("the form of another LLVM than 3.7"));
                }
            }
            TRIPLE => self.module.triple = record.take_text().into(),
            DATA_LAYOUT => self.module.data_layout = record.take_text().into(),
            SECTION_NAME => self.module.sections.push(record.take_text()),
            COMDAT => {
                let selection = Selection::from_code(record.take()?).unwrap_or(Selection::Any);
                let _name_len: u64 = record.take()?;
                let name = record.take_text();
                self.module.comdats.push(Comdat { name, selection });
            }
            VARIABLE => self.variable(record)?,
            FUNCTION => self.function(record)?,
            _ => return Err(ReadError::Unsupported("an alias, assembly or the like")),
        }
        Ok(())
    }

    fn variable(&mut self, record: &mut Record) -> Result {
        let ty = self.take_type(record)?;
        let flags: u32 = record.take()?;
        let ty = if flags & EXPLICIT_TYPE != 0 {
            self.pointer(ty, flags >> 2)?
        } else {
            self.pointee(ty).map(|_| ty)?
        };
        let initializer = record.take::<usize>()?.checked_sub(1);
        let linkage = take_linkage(record)?;
        let align = alignment(record.take()?)?;
        let section = take_optional(record, self.module.sections.len())?;
        take_default(record, "a visibility")?;
        take_default(record, "a thread-local variable")?;
        let unnamed_address = record.take_flag()?;
        take_default(record, "an externally initialized variable")?;
        take_default(record, "a DLL storage class")?;
        let comdat = take_optional(record, self.module.comdats.len())?;
        let id = self.module.variables.push(Variable {
            name: String::new(),
            ty,
            linkage,
            constant: flags & 1 != 0,
            initializer: None,
            placement: Placement {
                align,
                unnamed_address,
                section,
                comdat,
            },
        });
        self.initializers
            .extend(initializer.map(|number| (id, number)));
        self.values.push(Value::Variable(id));
        Ok(())
    }

    fn function(&mut self, record: &mut Record) -> Result {
        let ty = self.take_type(record)?;
        // An older form gives the type of the pointer.
        let ty = self.pointee(ty).map_or(ty, |(function, _)| function);
        if !matches!(self.module.types[ty], Type::Function { .. }) {
            return Err(ReadError::Damaged("a function has another kind of type"));
        }
        let convention = convention(record.take()?)?;
        let is_declaration = record.take_flag()?;
        let linkage = take_linkage(record)?;
        let attributes = take_optional(record, self.module.attribute_sets.len())?;
        let align = alignment(record.take()?)?;
        let section = take_optional(record, self.module.sections.len())?;
        take_default(record, "a visibility")?;
        take_default(record, "a garbage collector")?;
        let unnamed_address = record.take_flag()?;
        take_default(record, "prologue data")?;
        take_default(record, "a DLL storage class")?;
        let comdat = take_optional(record, self.module.comdats.len())?;
        take_default(record, "prefix data")?;
        take_default(record, "a personality function")?;
        let pointer = self.pointer(ty, 0)?;
        let id = self.module.functions.push(Function {
            name: String::new(),
            ty,
            pointer,
            linkage,
            convention,
            attributes,
            placement: Placement {
                align,
                unnamed_address,
                section,
                comdat,
            },
            body: None,
        });
        if !is_declaration {
            self.undefined.push_back(id);
        }
        self.values.push(Value::Function(id));
        Ok(())
    }

    pub(super) fn global_names(&mut self) -> Result {
        let mut record = Record::default();
        while self.stream.next_record(&mut record)? {
            if record.code != symbol::ENTRY {
                continue;
            }
            match self.value(record.take()?)? {
                Value::Variable(id) => self.module.variables[id].name = record.take_text(),
                Value::Function(id) => self.module.functions[id].name = record.take_text(),
                _ => return Err(ReadError::Damaged("a constant has a name")),
            }
        }
        Ok(())
    }
}

pub(super) fn convention(code: u64) -> Result<Convention> {
    Convention::from_code(code).ok_or(ReadError::Unsupported("a calling convention"))
}

fn take_linkage(record: &mut Record) -> Result<Linkage> {
    Linkage::from_code(record.take()?).ok_or(ReadError::Unsupported("a linkage"))
}

/// Takes a field that must be 0, or else means `thing`.
pub(super) fn take_default(record: &mut Record, thing: &'static str) -> Result {
    if record.take_flag()? {
        return Err(ReadError::Unsupported(thing));
    }
    Ok(())
}
