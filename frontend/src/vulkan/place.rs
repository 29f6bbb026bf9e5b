//! What Vulkan adds to the shared [places](crate::memory): arrays of buffers, and guarded accesses.

use midend::entity::Entity;
use midend::interface::Stage;
use midend::ir::{Hint, Value, Values};

use super::buffer::Buffer;
use super::resource::VariableId;
use super::{Kind, Shader, TypeId, Types};
use crate::error::Result;
use crate::memory::{self, Context, Host, Offset, Owner, Position, Vectors, Vertex, View};

/// The target of a pointer. Pointers are followed by the front end, and leave no trace in the IR.
pub type Place = memory::Place<TypeId, Buffer>;
/// A `Range` is the resources of a variable.
pub type Root = memory::Root<Buffer>;

const ONLY_ATOMICS: &str = "a pointer to a texel is only for atomic operations";

impl Shader<'_> {
    /// A member of a struct, or an element of an array, a matrix or a vector.
    pub fn part_of(&mut self, whole: Place, index: Offset) -> Result<Place> {
        if let Some((_, len)) = self.types.sequence(whole.ty) {
            ensure!(
                len > 0 || matches!(whole.root, Root::Buffer { .. } | Root::Range { .. }),
                "a runtime array must be in a buffer, or hold resources"
            );
            let element = memory::element(self, whole, index)?;
            return Ok(self.enter_buffer(element));
        }
        ensure!(
            index.is_constant(),
            "only an array, a vector or a matrix takes an index that is not constant"
        );
        self.types.part(whole.ty, index.constant)?;
        Ok(memory::member(self, whole, index.constant as usize))
    }

    /// Whether a place is an array of buffers, which has no one address.
    fn is_array_of_buffers(&self, place: &Place) -> bool {
        matches!(place.root, Root::Range { .. })
            && self
                .types
                .as_struct(self.types.innermost(place.ty).0)
                .is_some()
    }

    pub fn load(&mut self, place: Place) -> Result<Values> {
        if self.is_array_of_buffers(&place) {
            return self.load_buffers(place);
        }
        let mut leaves = memory::load(self, place)?;
        if let Some(guard) = guard_of(&place) {
            for leaf in &mut leaves {
                let zero = self.b.int(self.b.ty(*leaf), 0);
                *leaf = self.b.select(guard, *leaf, zero);
            }
        }
        Ok(leaves)
    }

    fn load_buffers(&mut self, array: Place) -> Result<Values> {
        let (_, len) = self
            .types
            .sequence(array.ty)
            .expect("a single buffer is no range");
        self.spend(len as usize)?;
        let mut leaves = Values::new();
        for index in 0..len {
            let buffer = self.part_of(array, Offset::constant(index))?;
            leaves.extend(self.load(buffer)?);
        }
        Ok(leaves)
    }

    /// `leaves` must be those of the place's type.
    pub fn store(&mut self, place: Place, leaves: &[Value]) -> Result {
        ensure!(
            !self.is_array_of_buffers(&place),
            "an array of buffers cannot be stored whole"
        );
        if let Root::Arrays { first, owner, .. } = place.root {
            ensure!(
                owner != Owner::Frozen,
                "this stage can only read this variable"
            );
            if self.stage == Stage::Hull {
                self.note_level(&place);
                self.note_store_in_phase(first as usize);
            }
        }
        self.guarded(place, |this| {
            memory::store(this, place, leaves)?;
            Ok(Values::new())
        })?;
        Ok(())
    }

    /// Runs `write` in the lanes whose `place` is inside its buffer. The others get zeros from it.
    pub(super) fn guarded(
        &mut self,
        place: Place,
        write: impl FnOnce(&mut Self) -> Result<Values>,
    ) -> Result<Values> {
        let Some(guard) = guard_of(&place) else {
            return write(self);
        };
        let scope = self.b.begin_if(guard, Hint::None);
        let results = write(self)?;
        let b = &mut self.b;
        let zeros: Values = results
            .iter()
            .map(|&result| b.int(b.ty(result), 0))
            .collect();
        b.exit(scope, &results);
        b.begin_else();
        b.exit(scope, &zeros);
        Ok(b.end())
    }

    /// `place`, with each value that its address is made from replaced.
    pub fn map_address(
        &mut self,
        mut place: Place,
        mut replace: impl FnMut(&mut Self, Value) -> Value,
    ) -> Place {
        if let Root::Texel { texel, .. } = &mut place.root {
            let mut copy = self.texels[*texel as usize];
            for value in copy.image.iter_mut().chain(&mut copy.coordinates) {
                *value = replace(self, *value);
            }
            *texel = self.texels.len() as u32;
            self.texels.push(copy);
        }
        let mut values = [None, None, None];
        match &mut place.root {
            Root::Signature {
                index,
                vertex: Vertex::At(vertex),
                ..
            } => {
                values = [index.dynamic_mut(), Some(vertex), None];
            }
            Root::Arrays { index, .. }
            | Root::Signature { index, .. }
            | Root::Range { index, .. } => {
                values[0] = index.dynamic_mut();
            }
            Root::Buffer { buffer, offset, .. } => {
                values = [
                    offset.dynamic_mut(),
                    buffer.guard.as_mut(),
                    Some(&mut buffer.element),
                ];
            }
            Root::Values { .. } | Root::Texel { .. } | Root::Record { .. } => {}
        }
        for value in values.into_iter().flatten() {
            *value = replace(self, *value);
        }
        if let Some(selection) = &mut place.selection {
            for index in selection.row.iter_mut().chain(&mut selection.column) {
                *index = replace(self, *index);
            }
        }
        place
    }
}

fn guard_of(place: &Place) -> Option<Value> {
    match place.root {
        Root::Buffer { buffer, .. } => buffer.guard,
        _ => None,
    }
}

impl Host for Shader<'_> {
    type Types = Types;
    type Buffer = Buffer;
    const SELECTS_COMPONENTS: bool = false;

    #[inline]
    fn types(&self) -> &Types {
        &self.types
    }

    #[inline]
    fn context(&mut self) -> Context<'_, Types> {
        Context {
            b: &mut self.b,
            types: &self.types,
            memory: &mut self.memory,
            globals: &mut self.module.globals,
            budget: &mut self.budget,
        }
    }

    fn view(&mut self, buffer: Buffer, _: Offset) -> Result<View> {
        self.view_of(buffer)
    }

    fn enter_element(
        &mut self,
        buffer: &mut Buffer,
        sequence: &Place,
        index: Offset,
        stride: u32,
    ) -> Result<Offset> {
        let (_, len) = self
            .types
            .sequence(sequence.ty)
            .expect("only a sequence has elements");
        let index = self.confine(buffer, sequence, len, index)?;
        if !index.is_constant() {
            buffer.reach = buffer
                .reach
                .saturating_add(len.wrapping_sub(1).saturating_mul(stride));
        }
        Ok(index)
    }

    fn enter_member(&mut self, _: &mut Buffer, _: u32, _: u32) {}

    fn load_object(&mut self, place: Place, leaves: &mut Values) -> Result {
        let Root::Range { range, index } = place.root else {
            refuse!("an image or a sampler cannot be loaded from here");
        };
        let resource = [
            VariableId::new(range as usize).leaf(&mut self.b),
            index.value(&mut self.b),
        ];
        leaves.extend(resource);
        if let Kind::SampledImage(_) = self.types[place.ty].kind {
            leaves.extend(resource);
        }
        Ok(())
    }

    fn store_object(&mut self, _: Place, _: &[Value]) -> Result {
        refuse!("an image or a sampler cannot be stored")
    }

    fn load_signature(
        &mut self,
        place: &Place,
        vectors: &Vectors,
        position: Position,
    ) -> Result<Value> {
        self.read_input(place, vectors.leaf(position), None)
    }

    fn store_signature(
        &mut self,
        place: &Place,
        vectors: &Vectors,
        scalars: &[(Position, Value)],
    ) -> Result {
        self.write_mesh_output(place, vectors, scalars)
    }

    fn load_texel(&mut self, _: u32) -> Result<Values> {
        refuse!("{ONLY_ATOMICS}")
    }

    fn store_texel(&mut self, _: u32, _: &[Value]) -> Result {
        refuse!("{ONLY_ATOMICS}")
    }

    fn texel_address(&mut self, texel: u32) -> Result<Values> {
        let texel = self.texels[texel as usize];
        let [x, y, z] = texel.coordinates;
        Ok(Values::from_slice(&[
            self.image(&texel.image)?.handle,
            x,
            y,
            z,
        ]))
    }
}
