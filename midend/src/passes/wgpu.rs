//! Makes HLSL's code reach its resources in the way that wgpu binds them on Direct3D 12.
//!
//! ```text
//! sample texture, linear           =>    sample texture, samplers[sampler_indices[0]]
//! load particles, i, 8             =>    load particles, i * stride + 8 + dynamic offset
//! SV_InstanceID                    =>    SV_InstanceID + first instance
//! ```
//!
//! It runs after `handles`, so every handle comes straight from its resource. Only operands
//! change, so every op keeps its lanes.

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::diagnostic::Diagnostic;
use crate::interface::{
    Contents, Element, ResourceId, ResourceKind, ResourceUses, SystemValue, WgpuInterface,
    WgpuRoute,
};
use crate::ir::*;

/// Notes what the code does with each resource, refuses what wgpu cannot supply, and gives storage
/// buffers the type that [`run`] assumes.
pub(crate) fn prepare(module: &mut Module) -> Result<(), Box<Diagnostic>> {
    let interface = &mut module.interface;
    let wgpu = interface.wgpu.as_mut().expect("the module is for wgpu");
    for function in module.functions.values() {
        let Some(tree) = &function.body else { continue };
        let live = tree.liveness();
        for &inst in tree.all_insts().iter().filter(|&&inst| live.needs(inst)) {
            note_uses(&tree.dfg, inst, wgpu)
                .map_err(|reason| Diagnostic::error(tree.dfg[inst].span, reason))?;
        }
    }
    for (id, resource) in wgpu.resources.iter() {
        if let WgpuRoute::Storage { .. } = resource.route {
            let ty = &mut interface.resources[id].ty;
            ty.kind = ResourceKind::RawBuffer;
            ty.contents = Contents::Untyped;
        }
    }
    Ok(())
}

fn note_uses(dfg: &Dfg, inst: Inst, wgpu: &mut WgpuInterface) -> Result<(), String> {
    let op = dfg[inst].op;
    if let Op::HeapHandle(_) | Op::AddressHandle(_) = op {
        return Err("wgpu has no descriptor heaps or buffer addresses; bind the resource".into());
    }
    for &arg in dfg.args(inst) {
        let Some((Op::Handle(id), _)) = dfg.view(arg) else {
            continue;
        };
        let resource = &mut wgpu.resources[id];
        let name = &resource.name;
        match (&resource.route, op) {
            (WgpuRoute::Refused(reason), _) => return Err(reason.clone()),
            (_, Op::UpdateCounter) => {
                return Err(format!(
                    "wgpu gives '{name}' no counter; count with InterlockedAdd in a buffer"
                ));
            }
            (WgpuRoute::Immediates, Op::CBufferLoad)
                if dfg.as_bits(dfg.named(inst)[Operand::Row]).is_none() =>
            {
                return Err(format!(
                    "'{name}' holds wgpu's immediates, which Direct3D cannot index at run time"
                ));
            }
            _ => {}
        }
        resource.uses |= ResourceUses::ANY;
        resource.uses |= match op {
            Op::TextureLoad => ResourceUses::LOAD,
            Op::TextureStore => ResourceUses::STORE,
            Op::ResourceAtomic(_) | Op::ResourceCompareExchange => ResourceUses::ATOMIC,
            _ => ResourceUses::empty(),
        };
    }
    Ok(())
}

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let wgpu = cx.interface.wgpu.as_ref()?;
    let mut adapter = Adapter {
        draw_offsets: wgpu.draw_offsets?,
        replay: Replay::thorough(tree, cx.target),
        wgpu,
        inputs: &cx.interface.entries[0].inputs,
    };
    adapter.body();
    Some(adapter.replay.new.finish())
}

struct Adapter<'a> {
    replay: Replay<'a>,
    wgpu: &'a WgpuInterface,
    draw_offsets: ResourceId,
    inputs: &'a [Element],
}

/// What turns an address in a storage buffer into one in its raw view.
#[derive(Clone, Copy)]
struct RawView {
    /// That of a structured buffer.
    stride: Option<u32>,
    /// The dynamic offset, or zero.
    start: Value,
}

impl Adapter<'_> {
    /// Emits code that takes none of the flags of the instruction in hand.
    fn aside<T>(&mut self, emit: impl FnOnce(&mut Builder) -> T) -> T {
        let b = &mut self.replay.new;
        let flags = std::mem::replace(&mut b.flags, Flags::empty());
        let result = emit(b);
        b.flags = flags;
        result
    }

    fn constant_word(&mut self, buffer: ResourceId, word: u32) -> Value {
        self.aside(|b| {
            let [first, row] = [0, word / 4].map(|number| b.i32(number));
            let handle = b.op(Op::Handle(buffer), &[first]);
            b.emit_as(Op::CBufferLoad, Type::I32, &[handle, row])[word as usize % 4]
        })
    }

    fn handle(&mut self, inst: Inst, id: ResourceId) {
        let WgpuRoute::Sampler {
            heap,
            indices,
            first,
        } = self.wgpu.resources[id].route
        else {
            return self.copy(inst);
        };
        let element = self.replay.args(inst)[0];
        let index = self.aside(|b| {
            let zero = b.i32(0);
            let buffer = b.op(Op::Handle(indices), &[zero]);
            let position = b.op_imm(Op::Add, element, first.into());
            b.flags = Flags::INVARIANT;
            b.emit_as(Op::RawLoad, Type::I32, &[buffer, position, zero])[0]
        });
        let handle = self.replay.new.op(Op::Handle(heap), &[index]);
        let old = self.replay.old.tree.dfg.result(inst);
        self.replay.bind(old, handle);
    }

    /// `None` unless `inst` works on a storage buffer.
    fn view_of(&mut self, inst: Inst) -> Option<RawView> {
        let dfg = &self.replay.old.tree.dfg;
        let (Op::Handle(id), _) = dfg.view(dfg.named(inst)[Operand::Resource])? else {
            return None;
        };
        let resource = &self.wgpu.resources[id];
        let WgpuRoute::Storage { offset } = resource.route else {
            return None;
        };
        let stride = match resource.ty.contents {
            Contents::Elements { stride, .. } => Some(stride.max(1)),
            _ => None,
        };
        let start = match offset {
            Some((buffer, word)) => self.constant_word(buffer, word),
            None => self.replay.new.i32(0),
        };
        Some(RawView { stride, start })
    }

    /// An op whose operands start with a handle, an index and an offset in the element.
    fn access(&mut self, inst: Inst) {
        /// wgpu's views end before this byte, so an address there is out of range.
        const OUTSIDE: u32 = 1 << 31;
        let Some(view) = self.view_of(inst) else {
            return self.copy(inst);
        };
        let mut args = self.replay.args(inst);
        self.aside(|b| {
            let mut address = args[1];
            if let Some(stride) = view.stride {
                // Otherwise a large index could wrap round to an element that exists.
                let index = b.op_imm(Op::UMin, address, OUTSIDE.div_ceil(stride).into());
                let element = b.op_imm(Op::Mul, index, stride.into());
                address = b.op(Op::Add, &[element, args[2]]);
                args[2] = b.absent(Type::I32);
            }
            args[1] = b.op(Op::Add, &[address, view.start]);
        });
        self.replay.emit(inst, &args);
    }

    fn dimensions(&mut self, inst: Inst) {
        self.copy(inst);
        let Some(view) = self.view_of(inst) else {
            return;
        };
        let old = self.replay.old.tree.dfg[inst].results.get(0);
        let size = self.replay.value(old);
        let length = self.aside(|b| {
            let bytes = b.op(Op::Sub, &[size, view.start]);
            b.op_imm(Op::UDiv, bytes, view.stride.unwrap_or(1).into())
        });
        self.replay.bind(old, length);
    }

    /// wgpu counts vertices and instances from the first of the draw, as Vulkan does.
    fn input(&mut self, inst: Inst) {
        self.copy(inst);
        let dfg = &self.replay.old.tree.dfg;
        let element = dfg.as_bits(dfg.named(inst)[Operand::Element]);
        let element = &self.inputs[element.expect("an element is named by a constant") as usize];
        let word = match element.system_value {
            // The back end refuses any other type for them.
            _ if dfg[inst].ty != Type::I32 => return,
            SystemValue::VertexId => 0,
            SystemValue::InstanceId => 1,
            _ => return,
        };
        let old = dfg.result(inst);
        let counted = self.replay.value(old);
        let first = self.constant_word(self.draw_offsets, word);
        let index = self.aside(|b| b.op(Op::Add, &[counted, first]));
        self.replay.bind(old, index);
    }
}

impl<'a> Rewrite<'a> for Adapter<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        match self.replay.old.tree.dfg[inst].op {
            Op::Handle(id) => self.handle(inst, id),
            Op::RawLoad | Op::RawStore | Op::ResourceAtomic(_) | Op::ResourceCompareExchange => {
                self.access(inst)
            }
            Op::GetDimensions => self.dimensions(inst),
            Op::LoadInput => self.input(inst),
            _ => self.copy(inst),
        }
    }
}
