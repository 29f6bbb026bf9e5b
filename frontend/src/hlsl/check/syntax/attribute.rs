//! Attributes in square brackets, on functions and on statements.

use std::ops::RangeInclusive;

use midend::diagnostic::{Diagnostic, Warning};
use midend::interface::Stage;
use midend::source::Span;
use smallvec::SmallVec;

use super::vulkan;
use crate::hlsl::check::constant::convert_scalar;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::{Args, Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{Argument, Attribute, AttributeKind, ExprId, ExprKind, Hint};
use crate::hlsl::types::Scalar;

pub type Attributes = Vec<Attribute>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Takes {
    /// Any numbers, whose fractions are dropped.
    Integers,
    WholeNumbers,
    /// An integer. A float counts as 0, which stands for no count.
    Count,
    Float,
    Text,
    OneOf(&'static [&'static str]),
    Stage,
    WaveSizes,
    Planes,
    BuiltIn,
    Format,
    Nothing,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Function(AttributeKind),
    Statement(Hint),
    RayPayload,
}

/// What an attribute means, and the kind and number of its arguments.
pub(super) struct KnownAttribute {
    /// In lower case, unless it is Vulkan's.
    pub name: &'static str,
    meaning: Meaning,
    takes: Takes,
    least: usize,
    most: usize,
}

impl KnownAttribute {
    const fn new(name: &'static str, meaning: Meaning) -> Self {
        Self {
            name,
            meaning,
            takes: Takes::Nothing,
            least: 0,
            most: 0,
        }
    }

    pub const fn takes(self, takes: Takes, counts: RangeInclusive<usize>) -> Self {
        Self {
            takes,
            least: *counts.start(),
            most: *counts.end(),
            ..self
        }
    }
}

const fn statement(name: &'static str, hint: Hint) -> KnownAttribute {
    KnownAttribute::new(name, Meaning::Statement(hint))
}

pub(super) const fn function(name: &'static str, kind: AttributeKind) -> KnownAttribute {
    KnownAttribute::new(name, Meaning::Function(kind))
}

const ATTRIBUTES: &[KnownAttribute] = {
    use AttributeKind::*;
    use Takes::{Count, Float, Integers, OneOf, Planes, Text, WaveSizes, WholeNumbers};
    const DOMAINS: &[&str] = &["isoline", "tri", "quad"];
    const TOPOLOGIES: &[&str] = &["point", "line", "triangle", "triangle_cw", "triangle_ccw"];
    const PARTITIONINGS: &[&str] = &["integer", "pow2", "fractional_even", "fractional_odd"];
    &[
        statement("unroll", Hint::Unroll(0)).takes(Count, 0..=1),
        statement("branch", Hint::Branch),
        statement("flatten", Hint::Flatten),
        statement("loop", Hint::Loop),
        statement("fastopt", Hint::FastOpt),
        statement("allow_uav_condition", Hint::AllowUavCondition),
        statement("forcecase", Hint::ForceCase),
        statement("call", Hint::Call),
        function("numthreads", NumThreads).takes(WholeNumbers, 3..=3),
        function("rootsignature", RootSignature).takes(Text, 1..=1),
        function("shader", Shader).takes(Takes::Stage, 1..=1),
        function("clipplanes", ClipPlanes).takes(Planes, 1..=6),
        function("domain", Domain).takes(OneOf(DOMAINS), 1..=1),
        function("earlydepthstencil", EarlyDepthStencil),
        function("instance", Instance).takes(Integers, 1..=1),
        function("maxtessfactor", MaxTessFactor).takes(Float, 1..=1),
        function("maxvertexcount", MaxVertexCount).takes(Integers, 1..=1),
        function("nodiscard", NoDiscard),
        function("noinline", NoInline),
        function("outputcontrolpoints", OutputControlPoints).takes(Integers, 1..=1),
        function("outputtopology", OutputTopology).takes(OneOf(TOPOLOGIES), 1..=1),
        function("partitioning", Partitioning).takes(OneOf(PARTITIONINGS), 1..=1),
        function("patchconstantfunc", PatchConstantFunc).takes(Text, 1..=1),
        function("waveopsincludehelperlanes", WaveOpsIncludeHelperLanes),
        function("wavesize", WaveSize).takes(WaveSizes, 1..=3),
        KnownAttribute::new("raypayload", Meaning::RayPayload),
    ]
};

impl AttributeKind {
    pub fn name(self) -> &'static str {
        let mut rows = ATTRIBUTES.iter().chain(vulkan::ATTRIBUTES);
        let row = rows.find(|row| row.meaning == Meaning::Function(self));
        row.expect("only its row can make an attribute").name
    }

    pub fn is_for_vulkan(self) -> bool {
        let mut rows = vulkan::ATTRIBUTES.iter();
        rows.any(|row| row.meaning == Meaning::Function(self))
    }
}

fn contradicts(a: Hint, b: Hint) -> bool {
    matches!(
        (a, b),
        (Hint::Unroll(_), Hint::Loop | Hint::FastOpt) | (Hint::Branch, Hint::Flatten)
    )
}

#[derive(Default)]
pub(super) struct StructAttributes {
    pub is_ray_payload: bool,
    pub is_no_discard: bool,
}

type Arguments = SmallVec<[Argument; 3]>;

impl Checker<'_> {
    /// The attributes that mean something on a declaration.
    #[inline]
    pub(in crate::hlsl::check) fn attributes(&mut self) -> Checked<Attributes> {
        let mut found = Attributes::new();
        self.each_attribute(|meaning, args, span| {
            if let Meaning::Function(kind) = meaning {
                found.push(Attribute { kind, args, span });
            }
        })?;
        Ok(found)
    }

    pub(super) fn misplaced_attribute<T>(&mut self, attribute: &Attribute) -> Checked<T> {
        fail!(
            self,
            attribute.span,
            "the attribute '{}' applies only to {}",
            attribute.kind.name(),
            if attribute.kind.is_for_vulkan() {
                "some declarations outside functions"
            } else {
                "functions"
            }
        )
    }

    /// What the attributes at the cursor ask of the statement that follows them.
    pub(super) fn statement_hint(&mut self) -> Checked<Hint> {
        let mut written = SmallVec::<[_; 2]>::new();
        self.each_attribute(|meaning, args, span| written.push((meaning, args, span)))?;
        let mut found = Hint::None;
        for (meaning, args, span) in written {
            let hint = match (meaning, args.first()) {
                (Meaning::Statement(Hint::Unroll(_)), Some(&Argument::Int(count))) => {
                    Hint::Unroll(count)
                }
                (Meaning::Statement(hint), _) => hint,
                (Meaning::Function(AttributeKind::ImageFormat), _) => continue,
                (Meaning::Function(kind), _) => {
                    return self.misplaced_attribute(&Attribute { kind, args, span });
                }
                (Meaning::RayPayload, _) => continue,
            };
            let (keywords, what): (&[Symbol], _) = match hint {
                Hint::Branch | Hint::Flatten => (&[sym::IF, sym::SWITCH], "an 'if' or a 'switch'"),
                Hint::ForceCase | Hint::Call => (&[sym::SWITCH], "a 'switch'"),
                Hint::None
                | Hint::Unroll(_)
                | Hint::Loop
                | Hint::FastOpt
                | Hint::AllowUavCondition => (&[sym::FOR, sym::WHILE, sym::DO], "a loop"),
            };
            if !keywords.contains(&self.cursor.token.symbol) {
                self.warn(
                    Warning::AttributeStatement,
                    span,
                    format!("this attribute is ignored, as it applies to {what}"),
                );
            } else if contradicts(found, hint) || contradicts(hint, found) {
                self.report(Diagnostic::error(
                    span,
                    "this attribute contradicts the one before it",
                ));
            } else if found == Hint::None || hint != Hint::AllowUavCondition {
                found = hint;
            }
        }
        Ok(found)
    }

    /// The attributes between `struct` and its name.
    pub(super) fn struct_attributes(&mut self) -> Checked<StructAttributes> {
        let mut found = StructAttributes::default();
        self.each_attribute(|meaning, _, _| {
            found.is_ray_payload |= meaning == Meaning::RayPayload;
            found.is_no_discard |= meaning == Meaning::Function(AttributeKind::NoDiscard);
        })?;
        Ok(found)
    }

    fn each_attribute(&mut self, mut found: impl FnMut(Meaning, Arguments, Span)) -> Checked<()> {
        while self.cursor.at(LeftBracket) {
            let is_double = self.cursor.ahead(1).kind == LeftBracket;
            if is_double && self.cursor.ahead(2).symbol == sym::NODISCARD {
                found(
                    Meaning::Function(AttributeKind::NoDiscard),
                    Arguments::new(),
                    self.cursor.ahead(2).span(),
                );
                self.cursor.skip_group();
                continue;
            }
            if self.context.is_pattern || is_double && !self.dialect.reads_vulkan_attributes {
                self.cursor.skip_group();
                continue;
            }
            if is_double {
                for Attribute { kind, args, span } in self.vulkan_attributes()? {
                    found(Meaning::Function(kind), args, span);
                }
                continue;
            }
            self.cursor.advance();
            while self.cursor.at(Identifier) {
                let token = self.cursor.advance();
                let text = self.names.text(token.symbol);
                let span = token.span();
                let is_for_nodes = || text.to_ascii_lowercase().starts_with("node");
                match ATTRIBUTES
                    .iter()
                    .find(|row| row.name.eq_ignore_ascii_case(text))
                {
                    Some(row) => {
                        let args = self.attribute_arguments(row, span)?;
                        found(row.meaning, args, self.cursor.span_from(span));
                    }
                    None if is_for_nodes() => {
                        return fail!(
                            self,
                            span,
                            "'{text}' belongs to work graphs, which are not supported"
                        );
                    }
                    None => {
                        let message = format!("the unknown attribute '{text}' is ignored");
                        self.warn(Warning::UnknownAttribute, span, message);
                        self.cursor.skip_to(&[Comma]);
                    }
                }
                self.cursor.eat(Comma);
            }
            self.expect(RightBracket)?;
        }
        Ok(())
    }

    /// The attribute of `row`, whose name at `start` has been read.
    pub(super) fn function_attribute(
        &mut self,
        row: &KnownAttribute,
        start: Span,
    ) -> Checked<Attribute> {
        let Meaning::Function(kind) = row.meaning else {
            unreachable!("this row is no hint")
        };
        let args = self.attribute_arguments(row, start)?;
        let span = self.cursor.span_from(start);
        Ok(Attribute { kind, args, span })
    }

    /// What follows the name of an attribute, which stands at `start`.
    fn attribute_arguments(&mut self, row: &KnownAttribute, start: Span) -> Checked<Arguments> {
        let &KnownAttribute {
            name,
            takes,
            least,
            most,
            ..
        } = row;
        let given = if self.cursor.at(LeftParen) {
            self.arguments()?
        } else {
            Args::new()
        };
        let span = self.cursor.span_from(start);
        let count = given.len();
        if !(least..=most).contains(&count) {
            let wanted = if least == most {
                least.to_string()
            } else {
                format!("{least} to {most}")
            };
            return fail!(self, span, "'{name}' takes {wanted} arguments, not {count}");
        }
        let mut args = Arguments::new();
        for arg in given {
            args.push(self.attribute_argument(name, takes, arg)?);
        }
        if takes == Takes::WaveSizes {
            self.check_wave_sizes(&args, span)?;
        }
        Ok(args)
    }

    fn attribute_argument(&mut self, name: &str, takes: Takes, arg: ExprId) -> Checked<Argument> {
        let span = self.span_of(arg);
        match takes {
            Takes::Nothing => unreachable!("the arguments have been counted"),
            Takes::Planes => Ok(Argument::Expr(self.clip_plane(arg)?)),
            Takes::BuiltIn => Ok(Argument::BuiltIn(self.named_among(
                vulkan::BUILT_INS,
                name,
                arg,
            )?)),
            Takes::Format => Ok(Argument::Format(self.named_among(
                vulkan::FORMATS,
                name,
                arg,
            )?)),
            Takes::Text => Ok(Argument::String(self.string_constant(arg)?)),
            Takes::Float => {
                let (bits, scalar) = self.number_argument(name, arg)?;
                let value = f64::from_bits(convert_scalar(bits, scalar, Scalar::Float));
                Ok(Argument::Float(value as f32))
            }
            Takes::Integers | Takes::WholeNumbers | Takes::WaveSizes | Takes::Count => {
                let (bits, scalar) = self.number_argument(name, arg)?;
                if takes == Takes::Count && scalar.is_float() {
                    let message = format!("the count of '{name}' is ignored, as it is a float");
                    self.warn(Warning::AttributeType, span, message);
                    return Ok(Argument::Int(0));
                }
                let Ok(value) = u32::try_from(convert_scalar(bits, scalar, Scalar::Int64)) else {
                    return fail!(
                        self,
                        span,
                        "the argument of '{name}' is negative or too large"
                    );
                };
                let has_fraction = scalar.is_float() && f64::from_bits(bits).fract() != 0.0;
                if has_fraction && takes == Takes::WholeNumbers {
                    return fail!(
                        self,
                        span,
                        "the argument of '{name}' must be a whole number"
                    );
                }
                Ok(Argument::Int(value))
            }
            Takes::OneOf(known) => {
                let word = self.word_argument(arg)?;
                let text = self.text(word);
                if !known.contains(&text) {
                    let known = known.join(", ");
                    return fail!(self, span, "'{name}' takes one of {known}, not '{text}'");
                }
                Ok(Argument::String(word))
            }
            Takes::Stage => {
                let word = self.word_argument(arg)?;
                match self.text(word) {
                    "node" => fail!(self, span, "work graphs are not supported"),
                    text if Stage::from_name(text).is_some() => Ok(Argument::String(word)),
                    text => fail!(self, span, "'{text}' is not a shader stage"),
                }
            }
        }
    }

    /// What the string `arg` names in `table`.
    fn named_among<T: Copy>(&mut self, table: &[(&str, T)], name: &str, arg: ExprId) -> Checked<T> {
        let text = self.string_constant(arg)?;
        let text = self.text(text);
        if let Some(&(_, found)) = table.iter().find(|&&(known, _)| known == text) {
            return Ok(found);
        }
        let known: Vec<_> = table.iter().map(|&(known, _)| known).collect();
        let known = known.join(", ");
        fail!(
            self,
            self.span_of(arg),
            "'{name}' takes one of {known}, not '{text}'"
        )
    }

    /// The bits of a constant, and the type that they have.
    fn number_argument(&mut self, name: &str, arg: ExprId) -> Checked<(u64, Scalar)> {
        match (
            self.scalar_constant(arg),
            self.types().numeric(self.type_of(arg)),
        ) {
            (Some(bits), Some(numeric)) => Ok((bits, numeric.scalar)),
            _ => fail!(
                self,
                self.span_of(arg),
                "the argument of '{name}' must be a constant number"
            ),
        }
    }

    /// A string in lower case.
    fn word_argument(&mut self, arg: ExprId) -> Checked<Symbol> {
        let text = self.string_constant(arg)?;
        let word = self.text(text).to_lowercase();
        Ok(self.names.intern(&word))
    }

    /// The contents of a string literal or of a `string` variable.
    pub(super) fn string_constant(&mut self, expr: ExprId) -> Checked<Symbol> {
        let literal = match self.program[expr].kind {
            ExprKind::Var(var) => self.program[var].init.unwrap_or(expr),
            _ => expr,
        };
        match self.program[literal].kind {
            ExprKind::String(text) => Ok(text),
            _ => fail!(
                self,
                self.span_of(expr),
                "expected a string, found '{}'",
                self.type_name_of(expr)
            ),
        }
    }
}
