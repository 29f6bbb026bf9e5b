//! Attributes in double brackets, which are read only when compiling for Vulkan.

use std::ops::RangeInclusive;

use midend::diagnostic::Warning;
use midend::source::Span;
use rspirv::spirv::{BuiltIn, ExecutionMode, ImageFormat};

use super::attribute::{KnownAttribute, Takes, function};
use crate::hlsl::check::report::{fail, suggestion};
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{Attribute, AttributeKind, Storage, VarId};
use crate::hlsl::types::{ObjectKind, Shape, Type};

/// What an attribute is written on.
#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    Variable(VarId),
    Buffer,
    Field,
    Parameter,
    Function,
}

const fn numbers(
    name: &'static str,
    kind: AttributeKind,
    counts: RangeInclusive<usize>,
) -> KnownAttribute {
    function(name, kind).takes(Takes::WholeNumbers, counts)
}

const fn mode(name: &'static str, mode: ExecutionMode) -> KnownAttribute {
    function(name, AttributeKind::Mode(mode))
}

pub(super) const ATTRIBUTES: &[KnownAttribute] = {
    use AttributeKind as Kind;
    use ExecutionMode::*;
    &[
        numbers("vk::binding", Kind::Binding, 1..=2),
        numbers("vk::counter_binding", Kind::CounterBinding, 1..=1),
        numbers("vk::location", Kind::Location, 1..=1),
        numbers("vk::index", Kind::BlendIndex, 1..=1),
        numbers("vk::constant_id", Kind::ConstantId, 1..=1),
        numbers("vk::offset", Kind::Offset, 1..=1),
        numbers(
            "vk::input_attachment_index",
            Kind::InputAttachmentIndex,
            1..=1,
        ),
        function("vk::builtin", Kind::BuiltIn).takes(Takes::BuiltIn, 1..=1),
        function("vk::image_format", Kind::ImageFormat).takes(Takes::Format, 1..=1),
        function("vk::combinedImageSampler", Kind::CombinedImageSampler),
        function("vk::push_constant", Kind::PushConstant),
        function("vk::shader_record_ext", Kind::ShaderRecord),
        function("vk::shader_record_nv", Kind::ShaderRecord),
        mode("vk::post_depth_coverage", PostDepthCoverage),
        mode("vk::early_and_late_tests", EarlyAndLateFragmentTestsAMD),
        mode("vk::depth_unchanged", DepthUnchanged),
        mode(
            "vk::stencil_ref_unchanged_front",
            StencilRefUnchangedFrontAMD,
        ),
        mode(
            "vk::stencil_ref_greater_equal_front",
            StencilRefGreaterFrontAMD,
        ),
        mode("vk::stencil_ref_less_equal_front", StencilRefLessFrontAMD),
        mode("vk::stencil_ref_unchanged_back", StencilRefUnchangedBackAMD),
        mode(
            "vk::stencil_ref_greater_equal_back",
            StencilRefGreaterBackAMD,
        ),
        mode("vk::stencil_ref_less_equal_back", StencilRefLessBackAMD),
    ]
};

pub(super) const BUILT_INS: &[(&str, BuiltIn)] = &[
    ("PointSize", BuiltIn::PointSize),
    ("HelperInvocation", BuiltIn::HelperInvocation),
    ("BaseVertex", BuiltIn::BaseVertex),
    ("BaseInstance", BuiltIn::BaseInstance),
    ("DrawIndex", BuiltIn::DrawIndex),
    ("DeviceIndex", BuiltIn::DeviceIndex),
];

pub(super) const FORMATS: &[(&str, ImageFormat)] = {
    use ImageFormat::*;
    &[
        ("unknown", Unknown),
        ("rgba32f", Rgba32f),
        ("rgba16f", Rgba16f),
        ("r32f", R32f),
        ("rgba8", Rgba8),
        ("rgba8snorm", Rgba8Snorm),
        ("rg32f", Rg32f),
        ("rg16f", Rg16f),
        ("r11g11b10f", R11fG11fB10f),
        ("r16f", R16f),
        ("rgba16", Rgba16),
        ("rgb10a2", Rgb10A2),
        ("rg16", Rg16),
        ("rg8", Rg8),
        ("r16", R16),
        ("r8", R8),
        ("rgba16snorm", Rgba16Snorm),
        ("rg16snorm", Rg16Snorm),
        ("rg8snorm", Rg8Snorm),
        ("r16snorm", R16Snorm),
        ("r8snorm", R8Snorm),
        ("rgba32i", Rgba32i),
        ("rgba16i", Rgba16i),
        ("rgba8i", Rgba8i),
        ("r32i", R32i),
        ("rg32i", Rg32i),
        ("rg16i", Rg16i),
        ("rg8i", Rg8i),
        ("r16i", R16i),
        ("r8i", R8i),
        ("rgba32ui", Rgba32ui),
        ("rgba16ui", Rgba16ui),
        ("rgba8ui", Rgba8ui),
        ("r32ui", R32ui),
        ("rgb10a2ui", Rgb10a2ui),
        ("rg32ui", Rg32ui),
        ("rg16ui", Rg16ui),
        ("rg8ui", Rg8ui),
        ("r16ui", R16ui),
        ("r8ui", R8ui),
        ("r64ui", R64ui),
        ("r64i", R64i),
    ]
};

impl Checker<'_> {
    /// One list in double brackets.
    pub(super) fn vulkan_attributes(&mut self) -> Checked<Vec<Attribute>> {
        self.cursor.advance();
        self.cursor.advance();
        let mut found = Vec::new();
        while self.cursor.at(Identifier) {
            let start = self.cursor.span();
            let mut name = self.names.text(self.cursor.advance().symbol).to_owned();
            while self.cursor.eat(ColonColon) && self.cursor.at(Identifier) {
                name += "::";
                name += self.names.text(self.cursor.advance().symbol);
            }
            let span = self.cursor.span_from(start);
            match ATTRIBUTES.iter().find(|row| row.name == name) {
                Some(row) => found.push(self.function_attribute(row, span)?),
                None => self.unknown_vulkan_attribute(&name, span)?,
            }
            self.cursor.eat(Comma);
        }
        self.expect(RightBracket)?;
        self.expect(RightBracket)?;
        Ok(found)
    }

    fn unknown_vulkan_attribute(&mut self, name: &str, span: Span) -> Checked<()> {
        if name.starts_with("vk::ext_") || name == "vk::spvexecutionmode" {
            return fail!(
                self,
                span,
                "'{name}' is inline SPIR-V, which is not supported"
            );
        }
        let hint = suggestion(name, ATTRIBUTES.iter().map(|row| row.name));
        let message = format!("the unknown attribute '{name}' is ignored{hint}");
        self.warn(Warning::UnknownAttribute, span, message);
        self.cursor.skip_to(&[Comma]);
        Ok(())
    }

    /// Notes the Vulkan attributes of the declaration whose name is at `span`: those among
    /// `attributes`, and those that stood between its modifiers.
    #[inline]
    pub(super) fn attach(
        &mut self,
        attributes: &[Attribute],
        span: Span,
        site: Site,
    ) -> Checked<()> {
        if attributes.is_empty() && self.inner_attributes.is_empty() {
            return Ok(());
        }
        let mut attached = std::mem::take(&mut self.inner_attributes);
        attached.extend_from_slice(attributes);
        attached.retain(|attribute| attribute.kind.is_for_vulkan());
        for attribute in &attached {
            if let Err(wanted) = self.suits(attribute.kind, site) {
                let name = attribute.kind.name();
                return fail!(self, attribute.span, "'{name}' applies only to {wanted}");
            }
        }
        if site != Site::Function {
            self.program.vulkan_attributes.insert(span, attached);
        }
        Ok(())
    }

    /// Whether an attribute can stand at `site`, or else where it can.
    fn suits(&self, kind: AttributeKind, site: Site) -> Result<(), &'static str> {
        use AttributeKind as Kind;
        let types = self.types();
        let uniform = match site {
            Site::Variable(id) => Some(&self.program[id]),
            _ => None,
        };
        let uniform = uniform.filter(|var| matches!(var.storage, Storage::Uniform(_)));
        let object = uniform.and_then(|var| types.object(types.innermost(var.ty)));
        let is_object =
            |test: fn(ObjectKind) -> bool| object.is_some_and(|object| test(object.kind));
        let is_block = site == Site::Buffer
            || uniform.is_some_and(|var| match types.get(var.ty) {
                Type::Object(object) => object.kind == ObjectKind::ConstantBuffer,
                other => matches!(other, Type::Struct(_)),
            });
        let (fits, wanted) = match kind {
            Kind::Binding => (
                site == Site::Buffer || uniform.is_some_and(|var| types.has_objects(var.ty)),
                "a global resource or a cbuffer",
            ),
            Kind::CounterBinding => (
                is_object(ObjectKind::has_counter),
                "a global structured buffer with a counter",
            ),
            Kind::Location | Kind::BlendIndex | Kind::BuiltIn => (
                matches!(site, Site::Field | Site::Parameter | Site::Function),
                "a field, a parameter or a function's result",
            ),
            Kind::ConstantId => (
                uniform.is_some_and(|var| {
                    let numeric = types.numeric(var.ty);
                    var.storage == Storage::Uniform(None)
                        && var.init.is_some()
                        && numeric.is_some_and(|numeric| numeric.shape == Shape::Scalar)
                }),
                "a global scalar that is not 'static' and has a default",
            ),
            Kind::Offset => (
                site == Site::Field
                    || uniform.is_some_and(|var| var.storage != Storage::Uniform(None)),
                "a field or a member of a cbuffer",
            ),
            Kind::InputAttachmentIndex => (
                is_object(|kind| matches!(kind, ObjectKind::SubpassInput { .. })),
                "a global subpass input",
            ),
            // DXC lets the type of a local or a parameter repeat the format. The resource decides.
            Kind::ImageFormat => (
                uniform.is_none()
                    || is_object(|kind| {
                        matches!(kind, ObjectKind::Texture(..) | ObjectKind::Buffer(_))
                    }),
                "a texture or a typed buffer",
            ),
            Kind::CombinedImageSampler => (
                is_object(|kind| {
                    kind.is_sampler() || kind.dimension().is_some() && !kind.is_writable()
                }),
                "a global read-only texture or sampler",
            ),
            Kind::PushConstant | Kind::ShaderRecord => {
                (is_block, "a global struct, a ConstantBuffer or a cbuffer")
            }
            _ => (site == Site::Function, "functions"),
        };
        if fits { Ok(()) } else { Err(wanted) }
    }
}
