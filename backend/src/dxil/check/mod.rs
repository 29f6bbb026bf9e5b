//! Refuses, with a place in the source, whatever Microsoft's validator or Direct3D would refuse.
//!
//! What passes here can be legalized and emitted. The check also settles all that might not fit:
//! registers, and the packing of signatures.

mod code;
mod declarations;
mod limits;
mod mesh;
mod resource;
pub mod root_signature;
mod stage;

use midend::diagnostic::{Diagnostic, Warning};
use midend::entity::Table;
use midend::interface::{EntryPoint, Interface, Properties, SystemValue};
use midend::ir::{Cfg, FuncId, Module};
use midend::source::Span;

use self::code::Uses;
use super::bindings::Bindings;
use super::calls::CallGraph;
use super::flags::Flags;
use super::legalize::Plan;
use super::signature::{Side, Signatures};
use super::{Entry, Options, sizes};
use crate::Result;

/// What the check has learnt about a module that it accepts.
pub struct Checked<'a> {
    pub bindings: Bindings,
    pub entries: Vec<Entry<'a>>,
    pub calls: CallGraph,
    pub plan: Plan,
    pub warnings: Vec<Diagnostic>,
}

pub fn run<'a>(module: &'a Module<Cfg>, options: &Options) -> Result<Checked<'a>> {
    let interface = &module.interface;
    check_options(interface, options)?;
    let mut bindings = Bindings::used_by(module);
    for binding in &bindings.list {
        let declared = &interface.resources[binding.resource];
        resource::check_type(interface, declared.ty, binding.has_counter, declared.span)?;
    }
    bindings.assign_registers(interface, options)?;
    let mut signatures = Vec::with_capacity(interface.entries.len());
    for point in &interface.entries {
        signatures.push(Signatures::new(
            point,
            interface.native_16bit,
            options.pack_tightly,
        )?);
    }
    declarations::check_definitions(module)?;

    let mut checked = Checked {
        bindings,
        entries: Vec::with_capacity(interface.entries.len()),
        calls: CallGraph {
            callees: Table::filled(module.functions.len(), Vec::new()),
        },
        plan: Plan::default(),
        warnings: Vec::new(),
    };
    let uses = code::check(module, &mut checked)?;
    for (point, signatures) in interface.entries.iter().zip(signatures) {
        let entry = entry(module, point, signatures, &uses, &checked.calls)?;
        limits::check(&entry, interface, options.validator)?;
        if !interface.is_library() {
            checked.warnings.extend(partial_targets(&entry));
        }
        checked.entries.push(entry);
    }

    if interface.is_library() {
        declarations::check_subobjects(&interface.subobjects, interface.profile.model)?;
    } else if let Some(signature) = &interface.root_signature {
        root_signature::check_global(signature)?;
        root_signature::check_coverage(signature, interface, &checked.bindings.list)?;
    }
    Ok(checked)
}

/// A warning for each render target with a component that no path writes.
fn partial_targets(entry: &Entry) -> impl Iterator<Item = Diagnostic> {
    let outputs = entry.signatures[Side::Output].iter();
    outputs.filter_map(|packed| {
        let element = packed.element;
        let is_whole = packed.usage.columns.count_ones() == element.columns.into();
        if element.system_value != SystemValue::Target || is_whole {
            return None;
        }
        let message = format!(
            "some components of 'SV_Target{}' are never written",
            element.indices[0]
        );
        Some(Diagnostic::warning(
            Warning::PartialTarget,
            element.span,
            message,
        ))
    })
}

fn check_options(interface: &Interface, options: &Options) -> Result {
    let profile = interface.profile;
    let model = profile.model;
    let validator = options.validator;
    ensure!(
        validator >= model,
        Span::NONE,
        "{profile} needs validator version 1.{model}, not 1.{validator}"
    );
    ensure!(
        model >= 2 || options.denormals.is_none(),
        Span::NONE,
        "-denorm needs shader model 6.2"
    );
    ensure!(
        model >= 2 || !interface.native_16bit,
        Span::NONE,
        "-enable-16bit-types needs shader model 6.2"
    );
    if let Some(debug) = &options.debug
        && let Some(name) = &debug.file_name
    {
        ensure!(
            u16::try_from(name.len()).is_ok(),
            Span::NONE,
            "the name of the PDB file is too long"
        );
    }
    Ok(())
}

/// Adds up what an entry point's functions use, with all that they call.
fn entry<'a>(
    module: &Module<Cfg>,
    point: &'a EntryPoint,
    mut signatures: Signatures<'a>,
    uses: &Table<FuncId, Uses>,
    calls: &CallGraph,
) -> Result<Entry<'a>> {
    let interface = &module.interface;
    let stage = point.stage();
    let mut flags = Flags::empty();
    let mut shared = Vec::new();
    for own in point.functions() {
        for side in Side::ALL {
            for (packed, usage) in signatures[side].iter_mut().zip(&uses[own].elements[side]) {
                packed.usage.columns |= usage.columns;
                packed.usage.indexed |= usage.indexed;
            }
        }
        for function in calls.reached_from(own).chain([own]) {
            ensure!(
                uses[function].stages.has(stage),
                point.span,
                "'{}' calls a function that {stage} shaders cannot run",
                point.name
            );
            flags |= uses[function].flags;
            shared.extend_from_slice(&uses[function].shared);
        }
    }
    shared.sort_unstable();
    shared.dedup();
    let shared_sizes = shared
        .iter()
        .map(|&global| sizes::of_global(interface, &module.globals[global]));

    let size = |record: Option<_>| record.map_or(0, |record| sizes::of_record(interface, record));
    // The validator takes a mesh's payload to be at least as large as a pointer.
    let mesh_size = |payload: Option<_>| {
        if payload.is_some() {
            size(payload).max(4)
        } else {
            0
        }
    };
    let (payload_bytes, attribute_bytes) = match point.properties {
        Properties::Ray {
            payload,
            attributes,
            ..
        } => (size(payload), size(attributes)),
        Properties::Amplification { payload, .. } => (mesh_size(payload), 0),
        Properties::Mesh(mesh) => (mesh_size(mesh.payload), 0),
        _ => (0, 0),
    };
    Ok(Entry {
        point,
        signatures,
        takes_derivatives: flags.contains(Flags::DERIVATIVES),
        reads_view_id: flags.contains(Flags::VIEW_ID),
        shared_bytes: shared_sizes.fold(0, u32::saturating_add),
        payload_bytes,
        attribute_bytes,
    })
}
