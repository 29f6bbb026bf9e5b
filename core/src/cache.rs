//! What compilations leave for later ones.

use std::sync::{Mutex, MutexGuard, PoisonError};

use frontend::{Recent, digest, hlsl};
use midend::diagnostic::Diagnostic;

use crate::{Options, Product};

/// About the most bytes that kept products take.
const MAX_PRODUCTS: usize = 16 << 20;
/// What each counts for beyond its code, mostly for its interface.
const PRODUCT_OVERHEAD: usize = 16 << 10;

/// Saves work when compilations, on any number of threads, have something in common.
///
/// Everything in it is found by its contents, so it never changes a result and is never stale.
pub struct Cache {
    /// Files, their tokens, and what has been checked.
    pub sources: frontend::Cache,
    products: Mutex<Recent<Compiled>>,
}

/// All that has come of a unit since it was preprocessed.
#[derive(Clone)]
pub(crate) struct Compiled {
    pub product: Product,
    pub diagnostics: Vec<Diagnostic>,
}

impl Default for Cache {
    fn default() -> Self {
        Self {
            sources: frontend::Cache::default(),
            products: Mutex::new(Recent::new(MAX_PRODUCTS)),
        }
    }
}

impl Cache {
    pub(crate) fn compiled(&self, key: u128) -> Option<Compiled> {
        self.products().get(key).cloned()
    }

    pub(crate) fn keep(&self, key: u128, compiled: Compiled) {
        let code = match &compiled.product {
            Product::Shader { dxil, .. } => {
                dxil.container.len() + dxil.listing.as_ref().map_or(0, String::len)
            }
            Product::Spirv { module, .. } => size_of_val(module.words.as_slice()),
            Product::RootSignature(_) | Product::Preprocessed(_) | Product::Checked => return,
        };
        let size = code + size_of_val(compiled.diagnostics.as_slice()) + PRODUCT_OVERHEAD;
        self.products().insert(key, compiled, size);
    }

    fn products(&self) -> MutexGuard<'_, Recent<Compiled>> {
        self.products.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What finds the product of `unit` again, if a permutation with other macros may have the same.
pub(crate) fn product_key(unit: &hlsl::Unit, options: &Options) -> Option<u128> {
    let Options {
        hlsl,
        passes,
        dxil,
        spirv_output,
        puts_pdb_in_private,
        goal: _,
        language: _,
        spirv_input: _,
        warnings: _,
        argument_warnings: _,
    } = options;
    // Debug information holds the macros and the text as they were written.
    let shows_source = dxil.debug.is_some()
        || spirv_output
            .as_ref()
            .is_some_and(|spirv| spirv.debug != Default::default());
    if hlsl.defines.is_empty() || shows_source || passes.print_after_all {
        return None;
    }
    let options = (passes, dxil, spirv_output, puts_pdb_in_private);
    Some(digest((unit.digest(), options)))
}
