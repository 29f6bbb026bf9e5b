//! What HLSL adds to the shared [places](crate::memory): its qualifiers and its objects.

use midend::entity::Entity;
use midend::interface::ResourceId;
use midend::ir::{Flags, Op, Type, Value, Values};

use super::buffer::Buffer;
use super::layout::{Form, Layouts, order, qualifiers};
use super::{Lowering, Result};
use crate::hlsl::arithmetic::number;
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::{Numeric, Scalar, TypeId};
use crate::memory::{self, Context, Host, Offset, Position, Qualifiers, TypeLayout, Vectors, View};

pub type Place = memory::Place<TypeId, Buffer>;
pub type Root = memory::Root<Buffer>;

pub const WHOLE_UNSIZED_ARRAY: &str =
    "an array without a length can only be indexed, or passed to a function that is defined here";

impl Place {
    /// The same place, with the orientation and the qualifiers of its declaration.
    pub fn declared(mut self, modifiers: Modifiers) -> Self {
        self.matrix.order = order(modifiers);
        self.qualified(modifiers)
    }

    /// The same storage under a name that has these modifiers.
    pub fn qualified(mut self, modifiers: Modifiers) -> Self {
        self.qualifiers |= qualifiers(modifiers);
        self
    }

    pub fn is_precise(&self) -> bool {
        self.qualifiers.contains(Qualifiers::PRECISE)
    }
}

impl Lowering<'_> {
    /// A field by its index in the source.
    pub(super) fn field(&mut self, place: Place, field: usize, ty: TypeId) -> Place {
        let Form::Struct(layout) = self.layouts.form(place.ty) else {
            unreachable!("only a struct has fields")
        };
        let (index, bits) = layout.fields[field];
        Place {
            ty,
            bits,
            ..memory::member(self, place, index)
        }
    }

    /// An element of an array or vector, or a row of a matrix.
    pub(super) fn index(&mut self, place: Place, index: Value) -> Result<Place> {
        let index = Offset::of(&self.b, index);
        match self.layouts.form(place.ty) {
            Form::Numeric(numeric) if !numeric.shape.is_long() => {
                Ok(memory::select_element(self, place, index))
            }
            _ => memory::element(self, place, index),
        }
    }

    /// A place for leaves that never change.
    #[inline]
    pub(super) fn hold(&mut self, ty: TypeId, leaves: &[Value]) -> Place {
        memory::hold(self, ty, leaves)
    }

    /// A new, undefined local.
    pub(super) fn allocate(&mut self, ty: TypeId) -> Result<Place> {
        self.require_length(ty)?;
        memory::allocate(self, ty)
    }

    #[inline]
    pub(super) fn load(&mut self, place: Place) -> Result<Values> {
        let mut leaves = memory::load(self, place)?;
        if leaves.is_empty() {
            self.require_length(place.ty)?;
        }
        if place.qualifiers.intersects(Qualifiers::COHERENT)
            && matches!(place.root, Root::Values { .. })
        {
            for leaf in &mut leaves {
                *leaf = self.make_coherent(*leaf, place.qualifiers);
            }
        }
        Ok(leaves)
    }

    pub(super) fn store(&mut self, place: Place, leaves: &[Value]) -> Result {
        memory::store(self, place, leaves)
    }

    /// Copies with conversion.
    pub(super) fn copy(&mut self, from: Place, to: Place) -> Result {
        let leaves = self.load(from)?;
        let leaves = self.convert(leaves, from.ty, to.ty)?;
        self.store(to, &leaves)
    }

    /// Refuses a type that cannot be held, and counts its leaves as work.
    pub(super) fn spend_on_leaves(&mut self, ty: TypeId) -> Result {
        self.require_length(ty)?;
        memory::spend_on_leaves(self, ty)
    }

    pub(super) fn require_length(&self, ty: TypeId) -> Result {
        if self.program.types.is_unsized(ty) {
            return self.fail(WHOLE_UNSIZED_ARRAY);
        }
        Ok(())
    }

    /// The scalar and shape of a type that is known to have them.
    pub(super) fn numeric(&self, ty: TypeId) -> Numeric {
        let declared = self.program.types.numeric(ty);
        self.layouts
            .as_computed(declared.expect("the checker made this numeric"))
    }

    /// `RELAXED`, if the target has a use for that and a `ty` is a minimum precision.
    #[inline]
    pub(super) fn precision_of(&self, ty: TypeId) -> Flags {
        if self.module.target.relaxes_precision
            && ty.as_scalar().is_some_and(Scalar::is_min_precision)
        {
            Flags::RELAXED
        } else {
            Flags::empty()
        }
    }

    /// Converts between the type of a scalar and the type that stores it.
    pub(super) fn resize(&mut self, value: Value, scalar: Scalar, ty: Type) -> Value {
        midend::math::convert(&mut self.b, value, number(scalar), ty, number(scalar))
    }
}

impl<'a> Host for Lowering<'a> {
    type Types = Layouts<'a>;
    type Buffer = Buffer;
    const SELECTS_COMPONENTS: bool = true;

    #[inline]
    fn types(&self) -> &Layouts<'a> {
        self.layouts
    }

    #[inline]
    fn context(&mut self) -> Context<'_, Layouts<'a>> {
        Context {
            b: &mut self.b,
            types: self.layouts,
            memory: &mut self.memory,
            globals: &mut self.module.globals,
            budget: &mut self.budget,
        }
    }

    #[inline]
    fn view(&mut self, buffer: Buffer, offset: Offset) -> Result<View> {
        Ok(self.view_of(buffer, offset))
    }

    fn enter_element(
        &mut self,
        buffer: &mut Buffer,
        array: &Place,
        index: Offset,
        _: u32,
    ) -> Result<Offset> {
        if let Some(objects) = buffer.objects_mut()
            && let Form::Array(element, _) = self.layouts.form(array.ty)
        {
            let skipped = index
                .times(self.layouts.leaves(element))
                .multiplied_out(&mut self.b, 1);
            objects.leaf = objects.leaf.add(&mut self.b, skipped);
        }
        if let Buffer::Path { path, .. } = buffer {
            *path = path.then(&mut self.memory.values, index.value(&mut self.b));
            return Ok(Offset::zero());
        }
        Ok(index)
    }

    #[inline]
    fn enter_member(&mut self, buffer: &mut Buffer, index: u32, first_leaf: u32) {
        if let Some(objects) = buffer.objects_mut() {
            objects.leaf = objects.leaf.plus(first_leaf);
        }
        if let Buffer::Path { path, .. } = buffer {
            *path = path.then(&mut self.memory.values, self.b.i32(index));
        }
    }

    fn load_object(&mut self, place: Place, leaves: &mut Values) -> Result {
        let is_resource = matches!(self.layouts.form(place.ty), Form::Opaque(Type::Handle));
        leaves.push(match place.root {
            Root::Arrays { first, index, .. } => {
                self.memory.arrays[first as usize].load(&mut self.b, index)
            }
            Root::Range { range, index } => {
                let index = index.value(&mut self.b);
                self.b
                    .op(Op::Handle(ResourceId::new(range as usize)), &[index])
            }
            Root::Buffer { buffer, .. } if is_resource && let Some(objects) = buffer.objects() => {
                self.member_resource(objects.variable, objects.leaf, place.ty)?
            }
            _ => {
                return self
                    .fail("an object cannot be read from a buffer, a payload or a signature");
            }
        });
        Ok(())
    }

    fn store_object(&mut self, place: Place, leaves: &[Value]) -> Result {
        let Root::Arrays { first, index, .. } = place.root else {
            return self.fail("only a local or static object can be assigned");
        };
        let mut object = leaves[0];
        if place.qualifiers.intersects(Qualifiers::COHERENT) {
            object = self.make_coherent(object, place.qualifiers);
        }
        self.memory.arrays[first as usize].store(&mut self.b, index, object);
        Ok(())
    }

    fn load_signature(
        &mut self,
        place: &Place,
        vectors: &Vectors,
        position: Position,
    ) -> Result<Value> {
        self.load_input(place, vectors, position)
    }

    fn store_signature(
        &mut self,
        place: &Place,
        vectors: &Vectors,
        scalars: &[(Position, Value)],
    ) -> Result {
        self.store_outputs(place, vectors, scalars)
    }

    fn load_texel(&mut self, texel: u32) -> Result<Values> {
        Ok(self.read_texel(texel))
    }

    fn store_texel(&mut self, texel: u32, leaves: &[Value]) -> Result {
        self.write_texel(texel, leaves)
    }

    fn texel_address(&mut self, texel: u32) -> Result<Values> {
        self.atomic_texel(texel)
    }
}
