//! How a type is spelled in messages.

use super::{Object, ObjectKind, Transient, Type, TypeId, Types, object_name};

impl Types {
    pub fn name(&self, ty: TypeId) -> String {
        match self.get(ty) {
            Type::Void => "void".into(),
            Type::String => "string".into(),
            Type::Numeric(numeric) => numeric.to_string(),
            Type::Array(..) => self.array_name(ty),
            Type::Struct(id) if self[id].name.is_empty() => "unnamed struct".into(),
            Type::Struct(id) => self[id].name.clone(),
            Type::Enum(id) => self.enums[id].name.clone(),
            Type::Object(object) => self.object_name(object),
            Type::Transient(Transient::HeapElement { sampler }) => {
                let heap = if sampler { "sampler" } else { "resource" };
                format!("{heap} heap element")
            }
            Type::Transient(Transient::Auto) => "auto".into(),
            Type::Transient(Transient::Pattern(_)) => "?".into(),
        }
    }

    fn array_name(&self, mut ty: TypeId) -> String {
        let mut name = self.name(self.innermost(ty));
        while let Type::Array(element, len) = self.get(ty) {
            match len {
                0 => name += "[]",
                _ => name += &format!("[{len}]"),
            }
            ty = element;
        }
        name
    }

    fn object_name(&self, object: Object) -> String {
        let Object {
            kind,
            element,
            count,
            ..
        } = object;
        let name = object_name(kind);
        if object.query_flags != 0 {
            format!("{name}<{count}, {}>", object.query_flags)
        } else if kind == ObjectKind::RayQuery {
            format!("{name}<{count}>")
        } else if element == TypeId::VOID {
            name.into()
        } else if count == 0 {
            format!("{name}<{}>", self.name(element))
        } else {
            format!("{name}<{}, {count}>", self.name(element))
        }
    }
}
