//! Questions about a module that may have any answer, for those who read another compiler's.

use std::borrow::Cow;

use super::{AttributeGroup, Constant, Metadata, MetadataId, Module, Subject, Type, TypeId, Value};

impl Module {
    /// The nodes that `!name` lists. Empty if there is no such name.
    pub fn named(&self, name: &str) -> &[MetadataId] {
        let found = self.named_metadata.iter().find(|named| named.0 == name);
        found.map_or(&[], |named| &named.1)
    }

    /// The operands of `id`, if it is a plain node.
    pub fn operands_of(&self, id: MetadataId) -> Option<&[Option<MetadataId>]> {
        match &self.metadata[id] {
            Metadata::Node(operands) | Metadata::Distinct(operands) => Some(operands),
            _ => None,
        }
    }

    /// The operand `index` of `id`, if that is a plain node and the operand is not null.
    pub fn operand_of(&self, id: MetadataId, index: usize) -> Option<MetadataId> {
        *self.operands_of(id)?.get(index)?
    }

    /// The bytes of `id`, if it is a string.
    pub fn bytes_of(&self, id: MetadataId) -> Option<&[u8]> {
        match &self.metadata[id] {
            Metadata::String(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The text of `id`, if it is a string.
    pub fn text_of(&self, id: MetadataId) -> Option<Cow<'_, str>> {
        self.bytes_of(id).map(String::from_utf8_lossy)
    }

    /// The value that `id` holds, if it holds one.
    pub fn value_of(&self, id: MetadataId) -> Option<Value> {
        match self.metadata[id] {
            Metadata::Value(value) => Some(value),
            _ => None,
        }
    }

    /// The bits of the number that `id` holds, if it holds one.
    pub fn number_of(&self, id: MetadataId) -> Option<u64> {
        self.as_number(self.value_of(id)?)
    }

    /// The bits of `value`, if it is a constant number.
    pub fn as_number(&self, value: Value) -> Option<u64> {
        let Value::Constant(id) = value else {
            return None;
        };
        let Constant::Number(bits) = self.constants[id].1 else {
            return None;
        };
        Some(bits)
    }

    /// The bits of the member `index` of `aggregate`, if that is a constant in any of its forms.
    pub fn member_number(&self, aggregate: Value, index: usize) -> Option<u64> {
        let Value::Constant(id) = aggregate else {
            return None;
        };
        let (ty, constant) = &self.constants[id];
        match constant {
            Constant::Null => (index < self.types[*ty].member_count()?).then_some(0),
            Constant::Aggregate(members) => self.as_number(*members.get(index)?),
            Constant::Data(numbers) => numbers.get(index).copied(),
            _ => None,
        }
    }

    /// Whether `constant` is written as a null.
    pub(super) fn is_zero(&self, constant: &Constant) -> bool {
        match constant {
            Constant::Null | Constant::Number(0) => true,
            Constant::Data(numbers) => numbers.iter().all(|&bits| bits == 0),
            Constant::Aggregate(members) => members
                .iter()
                .all(|&member| self.as_number(member) == Some(0)),
            _ => false,
        }
    }

    /// The index of the group in `set` that is about `subject`.
    pub fn attribute_group(&self, set: Option<usize>, subject: Subject) -> Option<usize> {
        let is_wanted = |group: &AttributeGroup| group.subject == subject;
        let mut groups = self.attribute_sets[set?].iter().copied();
        groups.find(|&group| is_wanted(&self.attribute_groups[group]))
    }
}

impl Type {
    /// `None` unless this is an aggregate or a vector.
    pub fn member_count(&self) -> Option<usize> {
        match self {
            Type::Array { len, .. } | Type::Vector { len, .. } => Some(*len as usize),
            Type::Struct { fields, .. } => Some(fields.len()),
            _ => None,
        }
    }

    /// The types that this one is made of.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = TypeId> {
        let (first, rest) = match self {
            Type::Pointer { to, .. } => (Some(*to), &[][..]),
            Type::Array { element, .. } | Type::Vector { element, .. } => (Some(*element), &[][..]),
            Type::Struct { fields, .. } => (None, &fields[..]),
            Type::Function { result, parameters } => (Some(*result), &parameters[..]),
            Type::Void
            | Type::Int(_)
            | Type::Half
            | Type::Float
            | Type::Double
            | Type::Label
            | Type::Metadata
            | Type::Opaque { .. } => (None, &[][..]),
        };
        first.into_iter().chain(rest.iter().copied())
    }
}
