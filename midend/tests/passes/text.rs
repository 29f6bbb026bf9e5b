//! The text of a tree parses back, and bad text gets a located error.

use midend::ir;

use crate::{cases, judge, random};

#[test]
fn text_parses_back_as_it_was() {
    let written = cases::files().into_iter().map(|file| file.module);
    for module in written.chain((0..50).map(|seed| judge::parse(&random::program(seed)))) {
        let text = module.to_string();
        assert_eq!(judge::parse(&text).to_string(), text);
    }
}

#[test]
fn every_form_is_printed_as_it_was_written() {
    let text = "\
all_resources_bound
resources_may_alias
resource Lights = Srv StructuredBuffer stride 12 count 3
resource Out = Uav RawBuffer !globally_coherent
heap restype0 = Srv Texture2D
global $table = Constant 3 x float [1.0, -0.0, 0x7fc00000]
global $payload = GroupShared 0 x void record type2
fn outside(i32, half) -> i1
fn main(%a: i64) -> double [Entry] threads 8, 4, 1 {
  %texture: handle = HeapHandle(restype0) 7 !non_uniform
  %v0: i1 = Call(outside) -1, 0.5:half !convergent
  Switch @1 %a [Branch] case 0, 18446744073709551615 {
    Loop @2 undef:float as %x: float [Unroll 3] {
      Repeat 0x7f800000:float
    }
    Unreachable
  } default {
    Exit @1
  }
  Return 0.1:double
}
";
    assert_eq!(judge::parse(text).to_string(), text);
}

#[test]
fn mistakes_are_located() {
    for (text, place, message) in [
        ("fn f() { Jump }", "Jump", "there is no such op"),
        ("fn f() { Return %x }", "%x", "no value has this name"),
        (
            "fn f() { Exit @1 }",
            "@1",
            "the label of an enclosing scope",
        ),
        (
            "fn f() { %h = Handle(res0) 0 }",
            "Handle",
            "nothing that it names",
        ),
        ("fn f() { %x: float = Add 1, 2 }", "%x", "has type i32"),
        ("fn f() { %x, %y = Add 1, 2 }", "%y", "no such result"),
        ("fn f() { Return 256:i8 }", "256", "fits its type"),
        (
            "fn g(i32)\nfn f() { Call(g) 1.0 }",
            "Call",
            "not the arguments",
        ),
        ("fn f()\nfn f()", "f", "declared twice"),
        ("fn f() { If @1 true { }", "{", "never closed"),
    ] {
        let error = ir::parse(text, 1).expect_err(text);
        assert!(error.message.contains(message), "{text}: {}", error.message);
        assert_eq!(
            &text[error.span.start as usize - 1..error.span.end as usize - 1],
            place,
            "{text}"
        );
    }
}
