//! No row of the op table escapes the folder or the interpreter.

use midend::entity::Entity;
use midend::interface::ResourceClass;
use midend::interpret::{self, BindPoint, Buffer, Resources, Sampler};
use midend::ir::{FuncId, Op, OpClass, Operand, Type, TypeRule};

use crate::judge;

#[test]
fn the_folder_has_a_case_for_each_arithmetic_op() {
    let cases = include_str!("folder.txt");
    let has_case = |op: &Op| {
        cases
            .lines()
            .any(|line| line.split([' ', '(']).next() == Some(op.info().name))
    };
    let mut missing = Op::examples();
    missing.retain(|op| op.info().class.is_arithmetic() && !has_case(op));
    assert_eq!(missing, [], "add these to folder.txt");
}

/// Whether a compute shader for Direct3D without records, feedback maps, multisampling or rays can
/// use `op`.
fn is_interpreted(op: Op) -> bool {
    use OpClass::*;
    let is_graphics = matches!(op.info().class, Feedback | Signature | Stage | Ray);
    let is_left_out = matches!(
        op,
        Op::Record(_) | Op::Member(_) | Op::TextureStoreSample | Op::SamplePosition
    );
    !is_graphics && !is_left_out && !op.is_for_vulkan()
}

/// A function that runs `op` on zeros.
fn function_with(op: Op) -> String {
    let info = op.info();
    let operand_types = info.operands.iter().map(|operand| &operand.ty);
    let is_float = operand_types
        .chain(info.results)
        .any(|&ty| ty == TypeRule::FloatOverload);
    let overload = if is_float { Type::F32 } else { Type::I32 };
    let args: Vec<String> = info
        .operands
        .iter()
        .map(|operand| match operand.ty.at(overload) {
            Type::Handle if operand.role == Operand::Sampler => "%sampler".into(),
            Type::Handle => "%image".into(),
            Type::Ptr => "%array".into(),
            ty => format!("0x0:{ty}"),
        })
        .collect();
    let result = match info.results.first() {
        Some(result) => format!("%result: {} =", result.at(overload)),
        None => String::new(),
    };
    format!(
        "resource Image = Uav Texture2D
        resource Nearest = Sampler Sampler
        fn f() {{
            %image = Handle(Image) 0
            %sampler = Handle(Nearest) 0
            %array = Variable 1 x i32
            {result} {op:?} {}
        }}",
        args.join(", ")
    )
}

fn resources() -> Resources {
    let image = Buffer {
        bytes: vec![0; 4],
        channel_size: 4,
        channels: 1,
        size: [1; 3],
        mip_levels: 1,
        ..Buffer::default()
    };
    let sampler = Sampler {
        address: [interpret::Address::Clamp; 3],
        is_min_linear: false,
        is_mag_linear: false,
        passes: [true; 3],
        lod_range: [0.0; 2],
        lod_bias: 0.0,
    };
    let slot = |space| BindPoint::Register { space, register: 0 };
    let bindings = [
        ((ResourceClass::Uav, slot(0)), 0),
        ((ResourceClass::Sampler, slot(1)), 0),
    ];
    Resources {
        buffers: vec![image],
        samplers: vec![sampler],
        bindings: bindings.into_iter().collect(),
    }
}

#[test]
fn the_interpreter_runs_each_op_of_a_compute_shader() {
    for op in Op::examples() {
        // The folder's cases cover arithmetic, and every other test has control flow, handles and
        // variables.
        let info = op.info();
        let is_covered = info.class.is_arithmetic()
            || matches!(info.class, OpClass::Control | OpClass::Call)
            || matches!(op, Op::Handle(_) | Op::HeapHandle(_) | Op::Variable(_));
        if is_covered {
            continue;
        }
        let mut module = judge::parse(&function_with(op));
        judge::assign_registers(&mut module);
        let lanes = vec![Vec::new(); 4];
        let options = interpret::Options::default();
        let outcome = interpret::call(&module, FuncId::new(0), &lanes, &mut resources(), options);
        match outcome {
            Ok(execution) => {
                assert!(is_interpreted(op), "{op:?} is run after all");
                assert_eq!(execution.hazards, [], "{op:?}");
            }
            Err(error) => assert!(!is_interpreted(op), "{}", error.message),
        }
    }
}
