//! Which lanes reach a wave op together, for an editor to show.

use frontend::hlsl::editor::Place;
use midend::diagnostic::Reported;
use midend::ir::{Convergence, Uniformity};
use midend::pipeline;

use crate::Session;

impl Session<'_> {
    /// Compiles the source as far as the passes, and gives the uniformity of control at each copy
    /// of the convergent op that is called where `name` is written.
    pub fn control_at(&mut self, name: &Place) -> Result<Vec<Uniformity>, Reported> {
        let lowered = self.front_end()?;
        let module = self.run_passes(lowered, pipeline::run_to_tree)?;
        let mut found = Vec::new();
        let functions = module.functions.values();
        for tree in functions.filter_map(|function| function.body.as_ref()) {
            let uniformities = tree.uniformities(&module.globals);
            tree.walk(tree.body, |inst| {
                if tree.dfg[inst].convergence() != Convergence::None
                    && let Some(call) = Place::of(tree.dfg[inst].span, &self.report.sources)
                    && is_call_of(&call, name)
                {
                    found.push(uniformities.control(inst));
                }
            });
        }
        Ok(found)
    }
}

/// A call starts with its function's name, or with the object before its method's.
fn is_call_of(call: &Place, name: &Place) -> bool {
    let text = &call.file.text;
    let ahead = text.get(call.bytes.start..name.bytes.start);
    call.file.name == name.file.name
        && ahead.is_some_and(|ahead| {
            ahead.is_empty() || call.bytes.contains(&name.bytes.start) && is_receiver(ahead)
        })
}

fn is_receiver(text: &str) -> bool {
    text.trim_end().ends_with('.') && text.matches('(').count() == text.matches(')').count()
}
