//! What lowering does differently for Vulkan.
//!
//! The interface is DXC's, as its `docs/SPIR-V.rst` describes it, so that applications and their
//! reflection keep working.

mod address;
mod bytes;
mod descriptors;
mod layout;
mod wgpu;

use midend::interface::{SpecConstant, StageVariable};
use midend::ir::Op;
use rspirv::spirv::{BuiltIn, ExecutionMode};

pub use self::layout::{LaidOut, LayoutRule};
use super::describe::component;
use super::place::Place;
use super::{Lowering, Result, error};
use crate::hlsl::tree::{Argument, Attribute, AttributeKind, Function, Modifiers, VarId};
use crate::hlsl::types::TypeId;

/// The first argument of the attribute of this kind, if there is one.
pub fn number(attributes: &[Attribute], kind: AttributeKind) -> Option<u32> {
    match Attribute::find(attributes, kind)?.args[..] {
        [Argument::Int(number), ..] => Some(number),
        _ => unreachable!("the checker made this a number"),
    }
}

/// What the attributes of an input or an output ask for.
#[derive(Clone, Copy, Default)]
pub struct StageWishes {
    location: Option<u32>,
    index: Option<u32>,
    pub built_in: Option<BuiltIn>,
}

impl StageWishes {
    pub fn of(attributes: &[Attribute]) -> Self {
        if attributes.is_empty() {
            return Self::default();
        }
        let built_in = Attribute::find(attributes, AttributeKind::BuiltIn);
        Self {
            location: number(attributes, AttributeKind::Location),
            index: number(attributes, AttributeKind::BlendIndex),
            built_in: built_in.map(|attribute| match attribute.args[0] {
                Argument::BuiltIn(built_in) => built_in,
                _ => unreachable!("the checker made this a built-in"),
            }),
        }
    }

    pub fn variable(self, name: String) -> StageVariable {
        StageVariable {
            name,
            location: self.location,
            index: self.index,
            built_in: self.built_in,
            ..StageVariable::default()
        }
    }
}

pub fn execution_modes(function: &Function) -> Vec<ExecutionMode> {
    let mode = |attribute: &Attribute| match attribute.kind {
        AttributeKind::Mode(mode) => Some(mode),
        _ => None,
    };
    function.attributes.iter().filter_map(mode).collect()
}

impl Lowering<'_> {
    #[inline]
    pub(super) fn is_for_vulkan(&self) -> bool {
        self.options.vulkan.is_some()
    }

    /// The place of a uniform that is no resource.
    pub(super) fn vulkan_uniform(&mut self, id: VarId) -> Result<Place> {
        let var = &self.program[id];
        match number(
            self.program.attributes_at(var.span),
            AttributeKind::ConstantId,
        ) {
            Some(number) => self.spec_constant(id, number),
            None => self.uniform_in_block(id),
        }
    }

    fn spec_constant(&mut self, id: VarId, number: u32) -> Result<Place> {
        let var = &self.program[id];
        let span = self.b.span;
        let init = var.init.expect("the checker asked for a default");
        let default = self.scalar(init)?;
        self.b.span = span;
        let Some(default) = self.b.as_const(default) else {
            let message = "the default of a specialization constant must be a constant";
            return error(self.program[init].span, message);
        };
        let constant = SpecConstant {
            name: self.text(var.name).to_owned(),
            number,
            component: component(self.numeric(var.ty).scalar, Modifiers::empty()),
            default: default.bits,
            span: var.span,
        };
        let constants = &mut self.module.interface.spec_constants;
        let known = constants.iter().find(|(_, known)| known.span == var.span);
        let known = known.map(|(id, _)| id);
        let constant = known.unwrap_or_else(|| constants.push(constant));
        let value = self.b.op_as(Op::SpecConstant(constant), default.ty, &[]);
        Ok(self.hold(var.ty, &[value]))
    }

    /// Whether any part of a `ty` is a number, and so takes bytes in a buffer.
    fn has_data(&self, ty: TypeId) -> bool {
        let types = &self.program.types;
        let innermost = types.innermost(ty);
        if !types.has_objects(ty) {
            return innermost != TypeId::STRING;
        }
        let fields = self.fields(innermost);
        fields.iter().any(|field| self.has_data(field.ty))
    }
}
