//! naga's errors as our diagnostics.
//!
//! Its validator speaks of its own IR, by the numbers of handles. So the errors that a WGSL source
//! can cause are worded again here, with the source's names and types.

use std::fmt::Display;

use midend::diagnostic::Diagnostic;
use midend::source::Span;
use naga::common::wgsl::{TryToWgsl, TypeContext};
use naga::front::Typifier;
use naga::front::wgsl::ParseError;
use naga::proc::{ResolveContext, TypeResolution};
use naga::valid::{
    CallError, ComposeError, Disalignment, EntryPointError, ExpressionError, FunctionError,
    GlobalVariableError, LocalVariableError, SubgroupError, TypeError, ValidationError,
    VaryingError,
};
use naga::{Expression, Handle, TypeInner, UnaryOperator, WithSpan};

use super::{Source, locate, tokens};

/// One of naga's sentences, in the style of ours.
fn lower_case(message: impl Display) -> String {
    let mut text = message.to_string();
    let is_acronym = text.chars().nth(1).is_some_and(char::is_uppercase);
    if !is_acronym && let Some(first) = text.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    text.truncate(text.trim_end_matches('.').len());
    text.replace('`', "'")
}

/// A sentence of the validator's that is not worded again here, less any handles such as `[3]`.
fn without_handles(error: impl Display) -> String {
    let is_handle = |word: &str| {
        let number = word.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        number.is_some_and(|(number, _)| number.parse::<u32>().is_ok())
    };
    let text = lower_case(error);
    let words: Vec<&str> = text.split(' ').filter(|word| !is_handle(word)).collect();
    words.join(" ")
}

/// An error of the parser's that has no label. It calls those with a note internal, though the
/// source causes them.
fn of_unlabelled(source: Source, error: &ParseError) -> Box<Diagnostic> {
    if let Some(attribute) = locate::stray_binding(source.text) {
        let message = "only a 'var' can have @group and @binding";
        return Diagnostic::error(source.range(attribute), message).into();
    }
    let message = match error.notes().next() {
        Some(note) => lower_case(note),
        None => "an operator or an index here does not suit the types of its operands".to_owned(),
    };
    Diagnostic::error(search(source), message).into()
}

/// Where the parser's error is, if it does not say.
fn search(source: Source) -> Span {
    let text = source.text;
    match locate::faulty_statement(text).or_else(|| locate::faulty_initializer(text)) {
        Some(bytes) => source.range(bytes),
        None => Span::NONE,
    }
}

pub fn of_parser(source: Source, error: &ParseError) -> Box<Diagnostic> {
    if error.labels().len() == 0 {
        return of_unlabelled(source, error);
    }
    let span_of = |span| source.span(span).unwrap_or(Span::NONE);
    let span = error
        .labels()
        .find_map(|(span, _)| source.span(span))
        .unwrap_or_else(|| search(source));
    let mut diagnostic = Diagnostic::error(span, lower_case(error.message()));
    for (labelled, label) in error.labels() {
        if !error.message().starts_with(label) {
            let note_span = if span_of(labelled) == span {
                Span::NONE
            } else {
                span_of(labelled)
            };
            diagnostic.notes.push((note_span, lower_case(label)));
        }
    }
    diagnostic
        .notes
        .extend(error.notes().map(|note| (Span::NONE, lower_case(note))));
    diagnostic.into()
}

pub fn of_validator(
    source: Source,
    module: &naga::Module,
    error: &WithSpan<ValidationError>,
) -> Box<Diagnostic> {
    // naga lists places from the outermost, so the last is the most exact.
    let mut span = error
        .spans()
        .filter_map(|&(span, _)| source.span(span))
        .last();
    let names = Names { module };
    let mut in_body = |function, cause| {
        let body = Body { names, function };
        span = body
            .statement_of(cause)
            .and_then(|span| source.span(span))
            .or(span);
        body.describe(cause)
    };
    let message = match error.as_inner() {
        ValidationError::Function { handle, source, .. } => {
            in_body(&module.functions[*handle], source)
        }
        ValidationError::EntryPoint {
            name,
            stage,
            source: cause,
        } => {
            let message = match cause {
                EntryPointError::Function(cause) => {
                    let mut entries = module.entry_points.iter();
                    let entry = entries.find(|entry| entry.name == *name && entry.stage == *stage);
                    in_body(
                        &entry.expect("the error names an entry point").function,
                        cause,
                    )
                }
                _ => names.entry_point(cause),
            };
            let declared = tokens::function_name(source.text, name);
            span = span.or(declared.map(|bytes| source.range(bytes)));
            message
        }
        ValidationError::GlobalVariable { name, source, .. } => names.global(name, source),
        ValidationError::Type {
            handle,
            source: cause,
            ..
        } => {
            span = span.or_else(|| source.span(locate::user_of_type(module, *handle)?));
            names.declared_type(*handle, cause)
        }
        ValidationError::Constant { source, .. } => without_handles(source),
        ValidationError::Override { source, .. } => without_handles(source),
        ValidationError::ConstExpression { source, .. } => without_handles(source),
        ValidationError::ArraySizeError { .. } => "an array needs a length above 0".to_owned(),
        ValidationError::Layouter(error) => {
            span = span.or_else(|| source.span(locate::user_of_type(module, error.ty)?));
            format!("'{}' is too large", names.ty(error.ty))
        }
        other => without_handles(other),
    };
    Diagnostic::error(span.unwrap_or(Span::NONE), message).into()
}

#[derive(Clone, Copy)]
struct Names<'a> {
    module: &'a naga::Module,
}

impl Names<'_> {
    fn ty(self, ty: Handle<naga::Type>) -> String {
        self.module.to_ctx().type_to_string(ty)
    }

    fn inner(self, inner: &TypeInner) -> String {
        let mut declared = self.module.types.iter();
        match declared.find(|(_, ty)| ty.inner == *inner) {
            Some((handle, _)) => self.ty(handle),
            None => self
                .module
                .to_ctx()
                .type_resolution_to_string(&TypeResolution::Value(inner.clone())),
        }
    }

    fn variable(self, handle: Handle<naga::GlobalVariable>) -> String {
        self.module.global_variables[handle]
            .name
            .clone()
            .unwrap_or_default()
    }

    fn declared_type(self, faulty: Handle<naga::Type>, error: &TypeError) -> String {
        use TypeError::*;
        match *error {
            InvalidPointerBase(ty) => format!("nothing can point to '{}'", self.ty(ty)),
            InvalidPointerToUnsized { base, .. } => format!(
                "'{}' has no fixed size, so it can be only in storage",
                self.ty(base)
            ),
            InvalidAtomicWidth(..) | UnsupportedImageType { .. } => {
                format!("there is no type '{}'", self.ty(faulty))
            }
            InvalidData(ty) => format!("a struct cannot hold '{}'", self.ty(ty)),
            InvalidArrayBaseType(ty) | BindingArrayBaseTypeNotStruct(ty) => {
                format!("this array cannot hold '{}'", self.ty(ty))
            }
            InvalidDynamicArray(ref name, _) => {
                format!("'{name}' has no fixed size, so it must be the last member of a buffer")
            }
            _ => without_handles(error),
        }
    }

    fn global(self, name: &str, error: &GlobalVariableError) -> String {
        use GlobalVariableError::*;
        match error {
            InvalidUsage(_)
            | InvalidType(_)
            | MissingTypeFlags { .. }
            | Alignment(_, _, Disalignment::NonHostShareable) => {
                format!("the type of '{name}' is not allowed in its address space")
            }
            InvalidBindingArray(ty) => format!("a binding array cannot hold '{}'", self.ty(*ty)),
            InvalidBinding => format!(
                "'{name}' must have @group and @binding if it is a resource, and otherwise neither"
            ),
            Alignment(_, ty, cause) => format!(
                "the layout of '{}' is not allowed in '{name}': {}",
                self.ty(*ty),
                without_handles(cause)
            ),
            InitializerNotAllowed(_) => {
                format!("'{name}' cannot have an initializer in its address space")
            }
            InvalidImmediateType(cause) => without_handles(cause),
            _ => without_handles(error),
        }
    }

    fn entry_point(self, error: &EntryPointError) -> String {
        use EntryPointError::*;
        match error {
            Argument(_, cause) | Result(cause) => self.varying(cause),
            InvalidGlobalUsage(variable, _) => format!(
                "this stage cannot use '{}' in this way",
                self.variable(*variable)
            ),
            BindingCollision(variable) => format!(
                "'{}' has the binding of another resource that is used",
                self.variable(*variable)
            ),
            ForbiddenStageOperations => {
                "this entry point reaches an operation that its stage lacks".to_owned()
            }
            _ => without_handles(error),
        }
    }

    fn varying(self, error: &VaryingError) -> String {
        use VaryingError::*;
        let built_in = |built_in: &naga::BuiltIn| built_in.to_wgsl_for_diagnostics();
        match error {
            InvalidType(ty) | NotIOShareableType(ty) => {
                format!("'{}' cannot pass between stages", self.ty(*ty))
            }
            InvalidBuiltInStage(name) => {
                format!("this stage has no @builtin({}) here", built_in(name))
            }
            InvalidBuiltInType(name, ty) => format!(
                "@builtin({}) cannot be '{}'",
                built_in(name),
                self.inner(ty)
            ),
            DuplicateBuiltIn(name) => format!("@builtin({}) is declared twice", built_in(name)),
            MissingBinding | MemberMissingBinding(_) => {
                "an input or output of an entry point needs @location or @builtin".to_owned()
            }
            InvalidInterpolationInStage(..) => {
                "this stage cannot have this kind of @interpolate".to_owned()
            }
            InvalidInterpolationSamplingCombination { .. } => {
                "the two arguments of this @interpolate do not go together".to_owned()
            }
            BlendSrcOutputTypeMismatch { .. } => {
                "both @blend_src members must have one type".to_owned()
            }
            _ => without_handles(error),
        }
    }
}

/// A function that has an error.
struct Body<'a> {
    names: Names<'a>,
    function: &'a naga::Function,
}

impl Body<'_> {
    /// Where the operand that `error` blames is used, if naga has no span for it. Loads have none.
    fn statement_of(&self, error: &FunctionError) -> Option<naga::Span> {
        use FunctionError::*;
        let operand = match *error {
            Expression {
                handle: operand, ..
            }
            | InvalidIfType(operand)
            | InvalidSwitchType(operand)
            | InvalidStoreTypes { value: operand, .. }
            | InvalidReturnType {
                expression: Some(operand),
                ..
            }
            | InvalidCall {
                error:
                    CallError::ArgumentType {
                        seen_expression: operand,
                        ..
                    },
                ..
            }
            | InvalidSubgroup(SubgroupError::InvalidOperand(operand)) => operand,
            _ => return None,
        };
        if self.function.expressions.get_span(operand).is_defined() {
            return None;
        }
        locate::statement_after(&self.function.body, operand)
    }

    fn type_of(&self, expression: Handle<Expression>) -> String {
        let module = self.names.module;
        let context = ResolveContext::with_locals(
            module,
            &self.function.local_variables,
            &self.function.arguments,
        );
        let mut types = Typifier::new();
        match types.grow(expression, &self.function.expressions, &context) {
            Ok(()) => self
                .names
                .inner(types[expression].inner_with(&module.types)),
            Err(_) => "?".to_owned(),
        }
    }

    /// `role` must be `wanted`, which `expression` is not.
    fn mismatch(&self, role: &str, wanted: &str, expression: Handle<Expression>) -> String {
        format!(
            "{role} must be {wanted}, not '{}'",
            self.type_of(expression)
        )
    }

    fn describe(&self, error: &FunctionError) -> String {
        use FunctionError::*;
        match *error {
            Expression { ref source, .. }
            | InvalidImageStore(ref source)
            | InvalidImageAtomic(ref source) => self.expression(source),
            LocalVariable {
                source: LocalVariableError::InvalidType(ty),
                ..
            } => format!("a variable cannot hold '{}'", self.names.ty(ty)),
            LocalVariable { ref source, .. } => without_handles(source),
            InvalidReturnType {
                expression: Some(value),
                expected_ty: Some(ty),
            } => self.mismatch("the result", &format!("'{}'", self.names.ty(ty)), value),
            InvalidReturnType {
                expected_ty: Some(ty),
                ..
            } => format!(
                "every path must return a value of type '{}'",
                self.names.ty(ty)
            ),
            InvalidReturnType { .. } => "the function has no result to return".to_owned(),
            InvalidArgumentPointerSpace { ref name, .. } => {
                format!("'{name}' must point into the function or private address space")
            }
            InvalidIfType(condition) => self.mismatch("a condition", "'bool'", condition),
            InvalidSwitchType(selector) => self.mismatch("a selector", "an integer", selector),
            ConflictingSwitchCase(_) => "the switch has this case twice".to_owned(),
            InvalidStorePointer(_) | RayQueryStore(_) | HitObjectStore(_) => {
                "this cannot be assigned to".to_owned()
            }
            InvalidStoreTypes { pointer, value } => {
                format!(
                    "'{}' cannot be stored through '{}'",
                    self.type_of(value),
                    self.type_of(pointer)
                )
            }
            InvalidStoreTexture { actual, .. } => {
                self.mismatch("the texture", "a storage texture", actual)
            }
            InvalidStoreValue {
                actual,
                ref expected_ty,
                ..
            } => self.mismatch(
                "the texel",
                &format!("'{}'", self.names.inner(expected_ty)),
                actual,
            ),
            InvalidImageAtomicValue(value) => {
                self.mismatch("the value", "of the texture's type", value)
            }
            InvalidCall {
                function,
                ref error,
            } => self.call(function, error),
            InvalidAtomic(_) => "this atomic operation does not suit its operands".to_owned(),
            InvalidRayQueryExpression(_) | InvalidRayQueryType(_) => {
                "this needs a pointer to a local 'ray_query'".to_owned()
            }
            InvalidAccelerationStructure(scene) => {
                self.mismatch("the scene", "an 'acceleration_structure'", scene)
            }
            InvalidRayDescriptor(ray) => self.mismatch("the ray", "a 'RayDesc'", ray),
            InvalidHitDistanceType(distance) => self.mismatch("the distance", "an 'f32'", distance),
            NonUniformControlFlow(..) | NonUniformWorkgroupUniformLoad(_) => {
                "this must be in uniform control flow".to_owned()
            }
            WorkgroupUniformLoadInvalidPointer(pointer) => {
                self.mismatch("the argument", "a pointer into the workgroup", pointer)
            }
            InvalidSubgroup(SubgroupError::InvalidOperand(operand)) => format!(
                "this subgroup operation cannot take '{}'",
                self.type_of(operand)
            ),
            InvalidSubgroup(ref cause) => without_handles(cause),
            _ => without_handles(error),
        }
    }

    fn call(&self, callee: Handle<naga::Function>, error: &CallError) -> String {
        let name = self.names.module.functions[callee]
            .name
            .as_deref()
            .unwrap_or_default();
        match *error {
            CallError::Argument { ref source, .. } => self.expression(source),
            CallError::ArgumentCount { required, seen } => {
                format!("'{name}' takes {required} arguments, not {seen}")
            }
            CallError::ArgumentType {
                index,
                required,
                seen_expression,
            } => {
                let role = format!("argument {} of '{name}'", index + 1);
                self.mismatch(
                    &role,
                    &format!("'{}'", self.names.ty(required)),
                    seen_expression,
                )
            }
            _ => without_handles(error),
        }
    }

    fn expression(&self, error: &ExpressionError) -> String {
        use ExpressionError::*;
        match *error {
            InvalidBinaryOperandTypes {
                op,
                ref lhs_type,
                ref rhs_type,
                ..
            } => format!(
                "'{}' cannot take '{}' and '{}'",
                naga::back::binary_operation_str(op),
                self.names.inner(lhs_type),
                self.names.inner(rhs_type)
            ),
            InvalidUnaryOperandType(op, operand) => format!(
                "'{}' cannot take '{}'",
                unary_symbol(op),
                self.type_of(operand)
            ),
            InvalidBaseType(base) => format!("'{}' cannot be indexed", self.type_of(base)),
            InvalidIndexType(index) => self.mismatch("an index", "an integer", index),
            NegativeIndex(_) => "an index cannot be negative".to_owned(),
            IndexOutOfBounds(base, index) => {
                format!("index {index} is past the end of '{}'", self.type_of(base))
            }
            InvalidPointerType(pointer) => {
                format!("'{}' cannot be read whole", self.type_of(pointer))
            }
            InvalidArrayType(array) => {
                self.mismatch("the argument", "a pointer to a runtime array", array)
            }
            InvalidSplatType(value) => self.mismatch("the argument", "a scalar", value),
            InvalidVectorType(value) => format!("'{}' has no components", self.type_of(value)),
            InvalidSwizzleComponent(_, size) => {
                format!("the vector has only {} components", u8::from(size))
            }
            InvalidZeroValue(ty) | Compose(ComposeError::Type(ty)) => {
                format!("'{}' cannot be constructed", self.names.ty(ty))
            }
            Compose(ComposeError::ComponentCount { given, expected }) => {
                format!("this needs {expected} components, not {given}")
            }
            Compose(ComposeError::ComponentType { index }) => {
                format!("argument {} has the wrong type", index + 1)
            }
            SelectValuesTypeMismatch {
                ref accept,
                ref reject,
            } => {
                format!(
                    "'select' cannot choose between '{}' and '{}'",
                    self.names.inner(reject),
                    self.names.inner(accept)
                )
            }
            SelectConditionNotABool { ref actual } => format!(
                "'{}' cannot be the condition here",
                self.names.inner(actual)
            ),
            InvalidBooleanVector(value) => self.mismatch("the argument", "booleans", value),
            InvalidFloatArgument(value) => self.mismatch("the argument", "floats", value),
            ExpectedImageType(ty) => format!("'{}' is not a texture", self.names.ty(ty)),
            ExpectedSamplerType(ty) => format!("'{}' is not a sampler", self.names.ty(ty)),
            InvalidImageClass(_)
            | InvalidImageFormat(_)
            | InvalidImageStorageAccess(_)
            | InvalidGatherDimension(_)
            | InvalidSampleLevelBiasDimension(_) => {
                "this function cannot take this kind of texture".to_owned()
            }
            InvalidImageArrayIndexType(index) | InvalidImageOtherIndexType(index) => {
                self.mismatch("a layer, a level or a sample", "an integer", index)
            }
            InvalidImageCoordinateType(_, value) => format!(
                "'{}' cannot be this texture's coordinates",
                self.type_of(value)
            ),
            InvalidSampleOffset(_, value) => {
                format!("'{}' cannot be this texture's offset", self.type_of(value))
            }
            InvalidSampleLevelGradientType(_, value) => format!(
                "'{}' cannot be this texture's gradient",
                self.type_of(value)
            ),
            InvalidSampleLevelExactType(value) => {
                format!("'{}' cannot be this texture's level", self.type_of(value))
            }
            InvalidSampleLevelBiasType(value) => self.mismatch("a bias", "an 'f32'", value),
            InvalidDepthReference(value) => self.mismatch("the reference", "an 'f32'", value),
            ComparisonSamplingMismatch { .. } => {
                "a comparison takes a depth texture and a 'sampler_comparison', and nothing else \
                 takes such a sampler"
                    .to_owned()
            }
            InvalidGatherComponent(_) => "this texture has no such component".to_owned(),
            InvalidWorkGroupUniformLoadResultType(ty) => {
                format!("'{}' cannot be read whole", self.names.ty(ty))
            }
            UnsupportedWidth(function, _, bytes) => format!(
                "'{}' cannot take numbers of {} bits",
                function.to_wgsl_for_diagnostics(),
                8 * bytes
            ),
            InvalidBitcast(ty) => format!("these bits cannot be cast to '{}'", self.names.ty(ty)),
            WrongArgumentCount(function) => format!(
                "'{}' takes another number of arguments",
                function.to_wgsl_for_diagnostics()
            ),
            InvalidArgumentType(function, index, value) => format!(
                "argument {} of '{}' cannot be '{}'",
                index + 1,
                function.to_wgsl_for_diagnostics(),
                self.type_of(value)
            ),
            ShiftAmountTooLarge { ref lhs_type, .. } => format!(
                "this shifts by all the bits of '{}', or more",
                self.names.inner(lhs_type)
            ),
            _ => without_handles(error),
        }
    }
}

fn unary_symbol(op: UnaryOperator) -> &'static str {
    match op {
        UnaryOperator::Negate => "-",
        UnaryOperator::LogicalNot => "!",
        UnaryOperator::BitwiseNot => "~",
    }
}
