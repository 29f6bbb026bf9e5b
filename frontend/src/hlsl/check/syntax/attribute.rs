//! Attributes in square brackets, on functions and on statements.

use std::ops::RangeInclusive;

use midend::diagnostic::{Diagnostic, Warning};
use midend::interface::Stage;
use midend::source::Span;
use smallvec::SmallVec;

use crate::hlsl::check::constant::convert_scalar;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::{Args, Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{Argument, Attribute, AttributeKind, ExprId, ExprKind, Hint};
use crate::hlsl::types::Scalar;

pub type Attributes = Vec<Attribute>;

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Integers,
    Float,
    Text,
    OneOf(&'static [&'static str]),
    Stage,
    WaveSizes,
    Planes,
    Nothing,
}

#[derive(Clone, Copy)]
enum Meaning {
    Function(AttributeKind),
    Statement(Hint),
    RayPayload,
}

/// Each attribute's name in lower case, its meaning, and the kind and number of its arguments.
const ATTRIBUTES: &[(&str, Meaning, Takes, RangeInclusive<usize>)] = {
    use AttributeKind::*;
    use Meaning::{Function, Statement};
    const TOPOLOGIES: &[&str] = &["point", "line", "triangle", "triangle_cw", "triangle_ccw"];
    const PARTITIONINGS: &[&str] = &["integer", "pow2", "fractional_even", "fractional_odd"];
    &[
        ("unroll", Statement(Hint::Unroll(0)), Takes::Integers, 0..=1),
        ("branch", Statement(Hint::Branch), Takes::Nothing, 0..=0),
        ("flatten", Statement(Hint::Flatten), Takes::Nothing, 0..=0),
        ("loop", Statement(Hint::Loop), Takes::Nothing, 0..=0),
        ("fastopt", Statement(Hint::FastOpt), Takes::Nothing, 0..=0),
        (
            "allow_uav_condition",
            Statement(Hint::AllowUavCondition),
            Takes::Nothing,
            0..=0,
        ),
        (
            "forcecase",
            Statement(Hint::ForceCase),
            Takes::Nothing,
            0..=0,
        ),
        ("call", Statement(Hint::Call), Takes::Nothing, 0..=0),
        ("numthreads", Function(NumThreads), Takes::Integers, 3..=3),
        ("rootsignature", Function(RootSignature), Takes::Text, 1..=1),
        ("shader", Function(Shader), Takes::Stage, 1..=1),
        ("clipplanes", Function(ClipPlanes), Takes::Planes, 1..=6),
        (
            "domain",
            Function(Domain),
            Takes::OneOf(&["isoline", "tri", "quad"]),
            1..=1,
        ),
        (
            "earlydepthstencil",
            Function(EarlyDepthStencil),
            Takes::Nothing,
            0..=0,
        ),
        ("instance", Function(Instance), Takes::Integers, 1..=1),
        (
            "maxtessfactor",
            Function(MaxTessFactor),
            Takes::Float,
            1..=1,
        ),
        (
            "maxvertexcount",
            Function(MaxVertexCount),
            Takes::Integers,
            1..=1,
        ),
        ("noinline", Function(NoInline), Takes::Nothing, 0..=0),
        (
            "outputcontrolpoints",
            Function(OutputControlPoints),
            Takes::Integers,
            1..=1,
        ),
        (
            "outputtopology",
            Function(OutputTopology),
            Takes::OneOf(TOPOLOGIES),
            1..=1,
        ),
        (
            "partitioning",
            Function(Partitioning),
            Takes::OneOf(PARTITIONINGS),
            1..=1,
        ),
        (
            "patchconstantfunc",
            Function(PatchConstantFunc),
            Takes::Text,
            1..=1,
        ),
        (
            "waveopsincludehelperlanes",
            Function(WaveOpsIncludeHelperLanes),
            Takes::Nothing,
            0..=0,
        ),
        ("wavesize", Function(WaveSize), Takes::WaveSizes, 1..=3),
        ("raypayload", Meaning::RayPayload, Takes::Nothing, 0..=0),
    ]
};

impl AttributeKind {
    pub fn name(self) -> &'static str {
        ATTRIBUTES
            .iter()
            .find(|row| matches!(row.1, Meaning::Function(kind) if kind == self))
            .map_or("", |row| row.0)
    }
}

fn contradicts(a: Hint, b: Hint) -> bool {
    matches!(
        (a, b),
        (Hint::Unroll(_), Hint::Loop | Hint::FastOpt) | (Hint::Branch, Hint::Flatten)
    )
}

type Arguments = SmallVec<[Argument; 3]>;

impl Checker<'_> {
    /// The attributes that mean something on a function.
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
            "the attribute '{}' applies only to functions",
            attribute.kind.name()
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
                (Meaning::Function(kind), _) => {
                    return self.misplaced_attribute(&Attribute { kind, args, span });
                }
                (Meaning::RayPayload, _) => continue,
            };
            let (keywords, what): (&[Symbol], _) = match hint {
                Hint::Branch | Hint::Flatten => (&[sym::IF, sym::SWITCH], "an 'if' or a 'switch'"),
                Hint::ForceCase | Hint::Call => (&[sym::SWITCH], "a 'switch'"),
                _ => (&[sym::FOR, sym::WHILE, sym::DO], "a loop"),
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

    /// Whether the attributes on a struct make it a ray payload.
    pub(super) fn struct_attributes(&mut self) -> Checked<bool> {
        let mut is_ray_payload = false;
        self.each_attribute(|meaning, _, _| {
            is_ray_payload |= matches!(meaning, Meaning::RayPayload)
        })?;
        Ok(is_ray_payload)
    }

    fn each_attribute(&mut self, mut found: impl FnMut(Meaning, Arguments, Span)) -> Checked<()> {
        while self.cursor.at(LeftBracket) {
            // Double brackets are for other targets, as in `[[vk::binding(0)]]`.
            if self.cursor.ahead(1).kind == LeftBracket || self.context.is_pattern {
                self.cursor.skip_group();
                continue;
            }
            self.cursor.advance();
            while self.cursor.at(Identifier) {
                let token = self.cursor.advance();
                let text = self.names.text(token.symbol);
                if let Some((name, meaning, takes, counts)) = ATTRIBUTES
                    .iter()
                    .find(|row| row.0.eq_ignore_ascii_case(text))
                {
                    let given = if self.cursor.at(LeftParen) {
                        self.arguments()?
                    } else {
                        Args::new()
                    };
                    let span = self.cursor.span_from(token.span());
                    if !counts.contains(&given.len()) {
                        let least = counts.start();
                        let most = counts.end();
                        let wanted = if least == most {
                            least.to_string()
                        } else {
                            format!("{least} to {most}")
                        };
                        return fail!(
                            self,
                            span,
                            "'{name}' takes {wanted} arguments, not {}",
                            given.len()
                        );
                    }
                    let args = given
                        .iter()
                        .map(|&arg| self.attribute_argument(name, *takes, arg));
                    let args: Arguments = args.collect::<Checked<_>>()?;
                    if *takes == Takes::WaveSizes {
                        self.check_wave_sizes(&args, span)?;
                    }
                    found(*meaning, args, span);
                } else if text
                    .get(..4)
                    .is_some_and(|start| start.eq_ignore_ascii_case("node"))
                {
                    return fail!(
                        self,
                        token.span(),
                        "'{text}' belongs to work graphs, which are not supported"
                    );
                } else {
                    let message = format!("the unknown attribute '{text}' is ignored");
                    self.warn(Warning::UnknownAttribute, token.span(), message);
                    self.cursor.skip_to(&[Comma]);
                }
                self.cursor.eat(Comma);
            }
            self.expect(RightBracket)?;
        }
        Ok(())
    }

    fn attribute_argument(&mut self, name: &str, takes: Takes, arg: ExprId) -> Checked<Argument> {
        let span = self.span_of(arg);
        let scalar = self
            .program
            .types
            .numeric(self.type_of(arg))
            .map(|numeric| numeric.scalar);
        match (takes, scalar.zip(self.scalar_constant(arg))) {
            (Takes::Planes | Takes::Nothing, _) => self.clip_plane(arg).map(Argument::Expr),
            (Takes::Float, Some((scalar, bits))) => Ok(Argument::Float(f64::from_bits(
                convert_scalar(bits, scalar, Scalar::Float),
            ) as f32)),
            (Takes::Integers | Takes::WaveSizes, Some((scalar, bits))) => {
                match u32::try_from(convert_scalar(bits, scalar, Scalar::Int64)) {
                    Ok(_)
                        if scalar.is_float()
                            && f64::from_bits(bits).fract() != 0.0
                            && name == "numthreads" =>
                    {
                        fail!(
                            self,
                            span,
                            "the argument of '{name}' must be a whole number"
                        )
                    }
                    Ok(value) => Ok(Argument::Int(value)),
                    Err(_) => fail!(
                        self,
                        span,
                        "the argument of '{name}' is negative or too large"
                    ),
                }
            }
            (Takes::Integers | Takes::WaveSizes | Takes::Float, None) => {
                fail!(
                    self,
                    span,
                    "the argument of '{name}' must be a constant number"
                )
            }
            (Takes::Text, _) => self.string_constant(arg).map(Argument::String),
            (Takes::Stage | Takes::OneOf(_), _) => {
                let text = self.string_constant(arg)?;
                let text = self.text(text).to_lowercase();
                match takes {
                    Takes::OneOf(known) if !known.contains(&&*text) => {
                        fail!(
                            self,
                            span,
                            "'{name}' takes one of {}, not '{text}'",
                            known.join(", ")
                        )
                    }
                    Takes::Stage if text == "node" => {
                        fail!(self, span, "work graphs are not supported")
                    }
                    Takes::Stage if Stage::from_name(&text).is_none() => {
                        fail!(self, span, "'{text}' is not a shader stage")
                    }
                    _ => Ok(Argument::String(self.names.intern(&text))),
                }
            }
        }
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
