//! Analyses as text, for `opt --print`.

use std::fmt::Write;

use super::{Interval, Ranges, SelectView, TripCounter};
use crate::ir::{FuncId, Module, Names, ScopeKind, Tree, Uniformity, Value};

/// Each body, with each value's uniformity beside its definition.
pub fn uniformity(module: &Module) -> String {
    each_body(module, |id, body| {
        let uniformities = body.uniformities(&module.globals);
        let comment = |value, names: &Names| {
            let level = match uniformities.value(value) {
                Uniformity::Group => "group-uniform",
                Uniformity::Wave => "wave-uniform",
                Uniformity::Varying => "varying",
            };
            Some(format!("{} is {level}", names.show(value)))
        };
        module.annotated(id, &comment)
    })
}

/// Each body, with the select form and the range of each value that has one, and its loops' trip
/// counts.
pub fn ranges(module: &Module) -> String {
    each_body(module, |id, body| {
        let ranges = Ranges::of(
            body,
            module
                .interface
                .entries
                .first()
                .and_then(|entry| entry.threads()),
        );
        let comment = |value: Value, names: &Names| {
            let view =
                SelectView::of(body, value).map(|view| format!(" = {}", view.display(names)));
            let is_narrow =
                body.dfg.ty(value).is_int() && ranges[value] != Interval::full(body.dfg.ty(value));
            let range = is_narrow.then(|| format!(" in range {}", ranges[value]));
            let facts: String = view.into_iter().chain(range).collect();
            (!facts.is_empty()).then(|| format!("{}{facts}", names.show(value)))
        };
        let mut text = module.annotated(id, &comment);
        let mut counter = TripCounter::new(body);
        let loops = body
            .placed_scopes()
            .filter(|(_, data)| data.kind == ScopeKind::Loop);
        for (number, (scope, _)) in (1..).zip(loops) {
            if let Some(trips) = counter.bound(scope, 1 << 14, |value| ranges[value]) {
                _ = writeln!(
                    text,
                    "; loop {number} enters its body at most {trips} times"
                );
            }
        }
        text
    })
}

fn each_body(module: &Module, describe: impl Fn(FuncId, &Tree) -> String) -> String {
    let functions = module.functions.iter();
    functions
        .filter_map(|(id, function)| function.body.as_ref().map(|body| describe(id, body)))
        .collect()
}
