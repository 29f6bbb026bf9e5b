//! What an editor shows of a shader that only compiling it can tell.

use backend::spirv::Bound;
use frontend::hlsl::editor::{Place, Resource};
use midend::diagnostic::Reported;
use midend::interface::{Interface, ResourceId};
use midend::ir::{Convergence, Linkage, Op, Uniformity};
use midend::pipeline;

use crate::{Product, Session};

impl Session<'_> {
    /// The uniformity of control at each copy of the convergent op that `call` makes in an entry
    /// point. That is before the optimiser merges or drops any.
    pub fn control_at(&mut self, call: &Place) -> Result<Vec<Uniformity>, Reported> {
        let mut lowered = self.front_end()?;
        lowered.passes.optimize = false;
        let module = self.run_passes(lowered, pipeline::run_to_tree)?;
        let mut found = Vec::new();
        for function in module.functions.values() {
            let (Linkage::Entry, Some(tree)) = (function.linkage, &function.body) else {
                continue;
            };
            let uniformities = tree.uniformities(&module.globals);
            let mut has_discarded = false;
            tree.walk(tree.body, |inst| {
                let data = &tree.dfg[inst];
                has_discarded |= data.op == Op::Discard;
                let is_it = || Place::of(data.span, &self.report.sources).as_ref() == Some(call);
                match data.convergence() {
                    Convergence::None => {}
                    _ if !is_it() => {}
                    // A lane that has discarded still helps with derivatives.
                    Convergence::Wave if has_discarded => found.push(Uniformity::Varying),
                    _ => found.push(uniformities.control(inst)),
                }
            });
        }
        Ok(found)
    }

    /// Where the shader binds `wanted`, in words. A struct may hold several resources, and what is
    /// not used has no place.
    pub fn slots_of(&mut self, wanted: &Resource) -> Result<Vec<String>, Reported> {
        let product = self.run()?;
        let is_wanted = |interface: &Interface, id: ResourceId| {
            let resource = &interface.resources[id];
            match &wanted.declaration {
                Some(place) => {
                    Place::of(resource.span, &self.report.sources).as_ref() == Some(place)
                }
                None => resource.name == wanted.name,
            }
        };
        let mut slots = Vec::new();
        match &product {
            Product::Shader { dxil, interface } => {
                for binding in dxil
                    .bindings
                    .iter()
                    .filter(|it| is_wanted(interface, it.resource))
                {
                    let letter = interface.resources[binding.resource].ty.class.letter();
                    slots.push(match binding.first {
                        backend::dxil::Binding::UNASSIGNED => "what the linker chooses".into(),
                        first => format!("register({letter}{first}, space{})", binding.space),
                    });
                }
            }
            Product::Spirv { module, interface } => {
                for binding in &module.bindings {
                    if matches!(binding.bound, Bound::Resource(id) if is_wanted(interface, id)) {
                        let slot = binding.slot;
                        slots.push(format!("binding {} of set {}", slot.binding, slot.set));
                    }
                }
            }
            Product::RootSignature(_) | Product::Preprocessed(_) | Product::Checked => {}
        }
        Ok(slots)
    }
}
