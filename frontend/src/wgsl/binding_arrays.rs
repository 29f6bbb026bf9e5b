//! The indexing of binding arrays on which naga's validator panics.
//!
//! `process_expression` in its `valid/analyzer.rs` cannot take a run-time index into a binding
//! array that is a value, unless that holds textures or samplers. So this is refused beforehand.

use naga::front::Typifier;
use naga::proc::ResolveContext;
use naga::{Expression, Function, Module, TypeInner};

use super::Source;
use crate::error::{Result, error};

pub fn check(source: Source, module: &Module) -> Result {
    let mut types = module.types.iter();
    if types.all(|(_, ty)| refusal(module, &ty.inner).is_none()) {
        return Ok(());
    }
    for (_, function) in module.functions.iter() {
        check_function(source, module, function)?;
    }
    for entry in &module.entry_points {
        check_function(source, module, &entry.function)?;
    }
    Ok(())
}

/// Why a value of type `ty` cannot be indexed at run time, if it is such an array.
fn refusal(module: &Module, ty: &TypeInner) -> Option<&'static str> {
    let &TypeInner::BindingArray { base, .. } = ty else {
        return None;
    };
    match module.types[base].inner {
        TypeInner::Image { .. } | TypeInner::Sampler { .. } => None,
        TypeInner::AccelerationStructure { .. } => {
            Some("a binding array of acceleration structures takes only constant indices")
        }
        _ => Some("a binding array of buffers can be indexed only through its variable"),
    }
}

fn check_function(source: Source, module: &Module, function: &Function) -> Result {
    let expressions = &function.expressions;
    let context =
        ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
    let mut types = Typifier::new();
    for (handle, expression) in expressions.iter() {
        if let &Expression::Access { base, .. } = expression
            && types.grow(base, expressions, &context).is_ok()
            && let Some(message) = refusal(module, types.get(base, &module.types))
        {
            let span = source.span(expressions.get_span(handle));
            return error(span.unwrap_or_default(), message);
        }
    }
    Ok(())
}
