//! Libraries: their entry points, the functions they export and import, and their subobjects.

use midend::interface::{self, Export, Parameter, Stage, Subobject};
use midend::ir::{FuncId, Function, Linkage, Type, Values};

use super::call::{Argument, Arguments};
use super::place::Place;
use super::properties::integer;
use super::{Lowering, Result, error};
use crate::exports::{self, Request};
use crate::hlsl::arithmetic::value_type;
use crate::hlsl::tree::{self, AttributeKind, FunctionId, Modifiers, SubobjectKind};
use crate::hlsl::types::TypeId;
use crate::memory::{self, TypeLayout};

impl<'a> Lowering<'a> {
    pub(super) fn lower_library(&mut self) -> Result {
        let program = self.program;
        let mut requests = exports::requests(&self.options.exports);
        for (id, function) in program.functions.iter() {
            let attribute = function.attribute(AttributeKind::Shader);
            let stage =
                attribute.and_then(|attribute| Stage::from_name(self.string(attribute.args[0])));
            if function.body.is_none() || stage.is_none() && !self.is_exported(id) {
                continue;
            }
            for name in self.export_names(id, &mut requests) {
                match stage {
                    Some(stage) => self.lower_library_entry(id, stage, name)?,
                    None if self.is_for_vulkan() => {
                        let message =
                            "Vulkan cannot link, so a library for it exports only shaders";
                        return error(function.span, message);
                    }
                    None => self.lower_export(id, name)?,
                }
            }
        }
        exports::require_all(&requests)?;
        for subobject in &program.subobjects {
            self.lower_subobject(subobject)?;
        }
        Ok(())
    }

    /// The names to export a function by: those that are asked for, or its own if none are.
    fn export_names(&self, id: FunctionId, requests: &mut [Request<'a>]) -> Vec<&'a str> {
        let own_name = self.text(self.program[id].name);
        if requests.is_empty() {
            return vec![own_name];
        }
        // A symbol starts with the byte 1, which a listing shows as `\01`.
        let symbol = self.mangle(id, own_name);
        let mut names = Vec::new();
        for request in requests {
            if request.source == own_name
                || symbol[1..] == *request.source.trim_start_matches("\\01")
            {
                let is_renamed = request.name != request.source;
                names.push(if is_renamed { request.name } else { own_name });
                request.is_granted = true;
            }
        }
        names
    }

    fn is_exported(&self, id: FunctionId) -> bool {
        let function = &self.program[id];
        let options = self.options;
        let is_patch_function = || {
            let attributes = self
                .program
                .functions
                .values()
                .filter_map(|other| other.attribute(AttributeKind::PatchConstantFunc));
            attributes
                .map(|attribute| attribute.args[0])
                .any(|named| named == tree::Argument::Function(id))
        };
        let is_external = options
            .external_linkage
            .unwrap_or(!options.exports.is_empty())
            && !function
                .modifiers
                .intersects(Modifiers::STATIC | Modifiers::INLINE)
            && !function.has_this
            && !function.is_instance;
        !options.export_shaders_only
            && (function.modifiers.contains(Modifiers::EXPORT) || is_external)
            && !is_patch_function()
    }

    fn lower_library_entry(&mut self, id: FunctionId, stage: Stage, name: &str) -> Result {
        let span = self.program[id].span;
        if stage.first_model() > self.options.profile.model {
            return error(
                span,
                format!(
                    "a {stage} shader needs shader model 6.{}",
                    stage.first_model()
                ),
            );
        }
        if self
            .module
            .interface
            .entries
            .iter()
            .any(|entry| entry.name == name && !stage.is_ray_tracing())
        {
            return error(
                span,
                format!("the library already has an entry point called '{name}'"),
            );
        }
        self.lower_entry(id, stage, name)
    }

    /// Whether a parameter or a result travels as its components, rather than in a record.
    fn is_passed_by_value(&self, ty: TypeId, modifiers: Modifiers) -> bool {
        self.program.types.numeric(ty).is_some() && !modifiers.contains(Modifiers::OUT)
    }

    fn returns_record(&self, function: &tree::Function) -> bool {
        function.result != TypeId::VOID
            && !self.is_passed_by_value(function.result, Modifiers::empty())
    }

    /// Declares a function that is linked, with DXC's way of passing each parameter.
    fn declare_linked(&mut self, id: FunctionId, name: &str) -> Result<FuncId> {
        let program = self.program;
        let symbol = self.mangle(id, name);
        let source = &program[id];
        let mut function = Function::new(&symbol, Linkage::Exported, source.span);
        let leaf_types = |this: &Self, ty| {
            std::iter::repeat_n(
                value_type(this.numeric(ty).scalar),
                this.layouts.leaves(ty) as usize,
            )
        };
        let mut parameters = Vec::new();
        let mut result = None;
        let returned = self.returns_record(source).then_some((
            source.result,
            source.modifiers | Modifiers::OUT,
            source.span,
        ));
        let params = program[source.params].iter().map(|&param| {
            (
                program[param].ty,
                program[param].modifiers,
                program[param].span,
            )
        });
        for (ty, modifiers, span) in returned.into_iter().chain(params) {
            self.b.span = span;
            let described = self.shared_type(ty, modifiers)?;
            if self.is_passed_by_value(ty, modifiers) {
                function.params.extend(leaf_types(self, ty));
                parameters.push(Parameter::Value(described));
            } else {
                function.params.push(Type::Ptr);
                parameters.push(Parameter::Reference(described));
            }
        }
        if returned.is_none() && source.result != TypeId::VOID {
            function.results.extend(leaf_types(self, source.result));
            result = Some(self.record_type(source.result, source.modifiers)?);
        }
        let function = self.module.functions.push(function);
        self.module.interface.exports.push(Export {
            function,
            name: name.to_owned(),
            symbol,
            parameters,
            result,
        });
        Ok(function)
    }

    fn lower_export(&mut self, id: FunctionId, name: &str) -> Result {
        let program = self.program;
        let function = self.declare_linked(id, name)?;
        let source = &program[id];
        self.begin_function(&self.module.functions[function].params.clone(), source.span);
        self.body.stage.stage = Stage::Library;
        self.initialize_statics(&self.reach(id, &[]), true)?;

        let mut values = self.b.params().iter();
        let mut next = |count: u32| values.by_ref().take(count as usize).collect::<Values>();
        let record = if self.returns_record(source) {
            Some(self.record_at(next(1)[0], source.result, source.modifiers)?)
        } else {
            None
        };
        let mut arguments = Arguments::new();
        for &param in &program[source.params] {
            let var = &program[param];
            if program.types.is_unsized(var.ty) {
                return error(
                    var.span,
                    "a parameter of an exported function needs a length",
                );
            }
            let place = if self.is_passed_by_value(var.ty, var.modifiers) {
                self.hold(var.ty, &next(self.layouts.leaves(var.ty)))
            } else {
                self.record_at(next(1)[0], var.ty, var.modifiers)?
            };
            let is_output = var.modifiers.contains(Modifiers::OUT);
            arguments.push(if is_output {
                Argument::Bound(place)
            } else {
                self.pass_value(param, place.frozen())
            });
        }
        let result = self.expand(id, &arguments)?;
        match record {
            Some(record) => self.copy(result, record)?,
            None => {
                let leaves = self.load(result)?;
                self.b.ret(&leaves);
            }
        }
        self.end_function(function);
        Ok(())
    }

    /// Calls a function that another library defines.
    pub(super) fn call_import(&mut self, id: FunctionId, arguments: &[Argument]) -> Result<Place> {
        let program = self.program;
        let span = self.b.span;
        let source = &program[id];
        if self.options.profile.stage != Stage::Library || self.is_for_vulkan() {
            return self.fail(format!(
                "'{}' is declared but never defined",
                self.text(source.name)
            ));
        }
        if !self.imports.contains_key(&id) {
            let function = self.declare_linked(id, self.text(source.name))?;
            self.imports.insert(id, function);
            self.b.span = span;
        }
        let mut operands = Values::new();
        let mut record = None;
        if self.returns_record(source) {
            let result = self.new_record(source.result, source.modifiers)?;
            operands.push(memory::member_address(self, result.root));
            record = Some(result);
        }
        let mut copies_out = Vec::new();
        for (var, &argument) in program[source.params]
            .iter()
            .map(|&param| &program[param])
            .zip(arguments)
        {
            let (from, to) = match argument {
                Argument::Bound(place) => (
                    Some(place),
                    var.modifiers.contains(Modifiers::OUT).then_some(place),
                ),
                Argument::Copied { from, to } => (from, to),
            };
            if let Some(from) = from.filter(|_| self.is_passed_by_value(var.ty, var.modifiers)) {
                operands.extend(self.load(from)?);
                continue;
            }
            let copy = self.new_record(var.ty, var.modifiers)?;
            if let Some(from) = from {
                self.copy(from, copy)?;
            }
            operands.push(memory::member_address(self, copy.root));
            if let Some(to) = to {
                copies_out.push((copy, to));
            }
        }
        let callee = self.imports[&id];
        let types = self.module.functions[callee].results.clone();
        let results = self.with_flags(midend::ir::Flags::CONVERGENT, |this| {
            this.b.call(callee, &operands, &types)
        });
        for (from, to) in copies_out {
            self.copy(from, to)?;
        }
        Ok(record.map_or_else(|| self.hold(source.result, &results), Place::frozen))
    }

    fn lower_subobject(&mut self, source: &tree::Subobject) -> Result {
        use interface::SubobjectKind as Kind;
        let args = &source.args[..];
        let text = |index: usize| args.get(index).map_or("", |&arg| self.string(arg));
        let signature = || {
            crate::root_signature::parse(text(0), source.span, self.options.root_signature_version)
        };
        let kind = match source.kind {
            SubobjectKind::StateObjectConfig => Kind::StateObjectConfig {
                flags: integer(args, 0),
            },
            SubobjectKind::GlobalRootSignature => Kind::GlobalRootSignature(signature()?),
            SubobjectKind::LocalRootSignature => Kind::LocalRootSignature(signature()?),
            SubobjectKind::SubobjectToExportsAssociation => {
                let exports = text(1)
                    .split(';')
                    .map(str::trim)
                    .filter(|name| !name.is_empty());
                Kind::Association {
                    subobject: text(0).to_owned(),
                    exports: exports.map(str::to_owned).collect(),
                }
            }
            SubobjectKind::RaytracingShaderConfig => Kind::ShaderConfig {
                max_payload_size: integer(args, 0),
                max_attribute_size: integer(args, 1),
            },
            SubobjectKind::RaytracingPipelineConfig | SubobjectKind::RaytracingPipelineConfig1 => {
                Kind::PipelineConfig {
                    max_recursion: integer(args, 0),
                    flags: (args.len() > 1).then(|| integer(args, 1)),
                }
            }
            SubobjectKind::TriangleHitGroup | SubobjectKind::ProceduralPrimitiveHitGroup => {
                let [any_hit, closest_hit, intersection] =
                    [0, 1, 2].map(|index| text(index).to_owned());
                let procedural = source.kind == SubobjectKind::ProceduralPrimitiveHitGroup;
                Kind::HitGroup {
                    procedural,
                    any_hit,
                    closest_hit,
                    intersection,
                }
            }
        };
        self.module.interface.subobjects.push(Subobject {
            name: self.text(source.name).to_owned(),
            kind,
            span: source.span,
        });
        Ok(())
    }
}
