//! The builder and the passes obey a target other than DXIL.

use midend::interface::Profile;
use midend::ir::{Module, Type};
use midend::pipeline::{Options, Report, Runner};
use midend::target::{Capability, Target};

use crate::judge;

/// Checks that `passes` leave `word` in the text of `function` for DXIL exactly if `in_dxil`, and
/// do the opposite once the target has had `change`.
fn check(passes: &[&str], function: &str, word: &str, in_dxil: bool, change: fn(&mut Target)) {
    let apply = |module: Module| {
        let options = Options::default();
        let mut report = Report::default();
        let mut runner = Runner::new(module, &options, &mut report).unwrap();
        for name in passes {
            runner.apply(judge::pass(name)).unwrap();
        }
        runner.module.to_string()
    };
    let dxil = judge::parse(&format!("fn use(i32)\n{function}"));
    let mut other = dxil.clone();
    change(&mut other.target);
    for (text, expected) in [(apply(dxil), in_dxil), (apply(other), !in_dxil)] {
        assert_eq!(text.contains(word), expected, "`{word}` in\n{text}");
    }
}

#[test]
fn undef_is_computed_with_where_it_may_be() {
    let function = "fn f(%x: i32) { %y = Mul %x, undef:i32\n Return %y }";
    check(&["clean"], function, "undef", false, |target| {
        target.refuses_undef = false
    });
}

#[test]
fn a_zero_divisor_stays_where_it_may() {
    let function = "fn f(%x: i32) { %y = UDiv %x, 0\n Return %y }";
    check(&["clean"], function, "UDiv", false, |target| {
        target.refuses_zero_divisors = false
    });
}

#[test]
fn an_endless_loop_stays_where_it_may() {
    let function = "fn f() { Loop @1 { Call(use) 1 }\n Unreachable }";
    check(&["endless"], function, "OpaqueZero", true, |target| {
        target.needs_loop_exits = false
    });
}

#[test]
fn guards_are_opaque_only_where_they_must_be() {
    let function = "fn f(%c: i1, %x: i32) {
        Loop @1 {
            If @2 %c {
                %first = WaveReadFirst %x
                Call(use) %first
                Exit @1
            }
        }
    }";
    check(&["guard"], function, "OpaqueZero", true, |target| {
        target.opaque_guards = false
    });
}

#[test]
fn booleans_are_stored_as_the_target_wants() {
    let function = "fn f(%c: i1, %i: i32, %j: i32) {
        %v = Variable 4 x i1
        Store %v, %i, %c
        %r: i1 = Load %v, %j
        Return %r
    }";
    check(&["arrays"], function, "4 x i32", true, |target| {
        target.stored_bool = Type::I1
    });
}

#[test]
fn a_small_buffer_is_indexed_where_there_are_no_root_constants() {
    let function = "resource Rows = CBuffer CBuffer
    fn f(%i: i32) {
        %rows = Handle(Rows) 0
        %v = Variable 2 x i32
        %x0: i32 = CBufferLoad %rows, 0
        Store %v, 0, %x0
        %x1: i32 = CBufferLoad %rows, 1
        Store %v, 1, %x1
        %r: i32 = Load %v, %i
        Return %r
    }";
    check(&["mirror", "clean"], function, "Variable", true, |target| {
        target.root_constant_bytes = 0
    });
}

#[test]
fn loops_are_unrolled_within_the_budget() {
    let function = "fn f() {
        Loop @1 0 as %i: i32 {
            %done = ICmp(Eq) %i, 4
            If @2 %done { Exit @1 }
            Call(use) %i
            %next = Add %i, 1
            Repeat %next
        }
    }";
    check(&["unroll"], function, "Loop", false, |target| {
        target.unrolling.budget = 4
    });
}

#[test]
fn loops_are_unrolled_for_the_immediates_of_the_target() {
    let function = "resource Image = Srv Texture2D
    fn f() {
        %image = Handle(Image) 0
        Loop @1 0 as %i: i32 {
            %done = ICmp(Eq) %i, 32
            If @2 %done { Exit @1 }
            %texel: i32 = TextureLoad %image, 0, 0, 0, _, %i, 0, _
            Call(use) %texel
            %next = Add %i, 1
            Repeat %next
        }
    }";
    check(&["unroll"], function, "Loop", false, |target| {
        target.immediates = &[]
    });
}

#[test]
fn a_capability_starts_at_its_model() {
    let target = |profile: &str| Target::dxil(profile.parse::<Profile>().unwrap());
    assert_eq!(
        target("cs_6_3").lacks(Capability::PackedDot),
        Some("shader model 6.4")
    );
    assert!(target("cs_6_3").has(Capability::Native16Bit));
    assert!(target("cs_6_4").has(Capability::PackedDot));
}
