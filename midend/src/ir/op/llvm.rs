//! The names of ops in LLVM text.

use super::Op;

/// LLVM's name for each of its binary operators and conversions.
pub const LLVM_NAMES: &[(Op, &str)] = &[
    (Op::Add, "add"),
    (Op::Sub, "sub"),
    (Op::Mul, "mul"),
    (Op::UDiv, "udiv"),
    (Op::SDiv, "sdiv"),
    (Op::URem, "urem"),
    (Op::SRem, "srem"),
    (Op::Shl, "shl"),
    (Op::LShr, "lshr"),
    (Op::AShr, "ashr"),
    (Op::And, "and"),
    (Op::Or, "or"),
    (Op::Xor, "xor"),
    (Op::FAdd, "fadd"),
    (Op::FSub, "fsub"),
    (Op::FMul, "fmul"),
    (Op::FDiv, "fdiv"),
    (Op::FRem, "frem"),
    (Op::Trunc, "trunc"),
    (Op::ZExt, "zext"),
    (Op::SExt, "sext"),
    (Op::FTrunc, "fptrunc"),
    (Op::FExt, "fpext"),
    (Op::FToU, "fptoui"),
    (Op::FToS, "fptosi"),
    (Op::UToF, "uitofp"),
    (Op::SToF, "sitofp"),
    (Op::Bitcast, "bitcast"),
];

/// The ops that modern LLVM has as intrinsics, each named without its type.
pub const LLVM_INTRINSICS: &[(Op, &str)] = &[
    (Op::SMin, "llvm.smin"),
    (Op::SMax, "llvm.smax"),
    (Op::UMin, "llvm.umin"),
    (Op::UMax, "llvm.umax"),
];
