//! The names of the DWARF constants that describe HLSL. Any other is written as its number.

use crate::bitcode::debug::Form;

pub const ARGUMENT_VARIABLE: u64 = 0x101;

pub fn keyword(form: Form, number: u64) -> Option<&'static str> {
    Some(match (form, number) {
        (Form::Tag, 0x01) => "DW_TAG_array_type",
        (Form::Tag, 0x02) => "DW_TAG_class_type",
        (Form::Tag, 0x04) => "DW_TAG_enumeration_type",
        (Form::Tag, 0x08) => "DW_TAG_imported_declaration",
        (Form::Tag, 0x0d) => "DW_TAG_member",
        (Form::Tag, 0x0f) => "DW_TAG_pointer_type",
        (Form::Tag, 0x10) => "DW_TAG_reference_type",
        (Form::Tag, 0x13) => "DW_TAG_structure_type",
        (Form::Tag, 0x15) => "DW_TAG_subroutine_type",
        (Form::Tag, 0x16) => "DW_TAG_typedef",
        (Form::Tag, 0x17) => "DW_TAG_union_type",
        (Form::Tag, 0x1c) => "DW_TAG_inheritance",
        (Form::Tag, 0x24) => "DW_TAG_base_type",
        (Form::Tag, 0x26) => "DW_TAG_const_type",
        (Form::Tag, 0x2a) => "DW_TAG_friend",
        (Form::Tag, 0x30) => "DW_TAG_template_value_parameter",
        (Form::Tag, 0x35) => "DW_TAG_volatile_type",
        (Form::Tag, 0x37) => "DW_TAG_restrict_type",
        (Form::Tag, 0x3a) => "DW_TAG_imported_module",
        (Form::Tag, 0x3b) => "DW_TAG_unspecified_type",
        (Form::Tag, 0x42) => "DW_TAG_rvalue_reference_type",
        (Form::Tag, 0x100) => "DW_TAG_auto_variable",
        (Form::Tag, ARGUMENT_VARIABLE) => "DW_TAG_arg_variable",
        (Form::Tag, 0x4106) => "DW_TAG_GNU_template_template_param",
        (Form::Tag, 0x4107) => "DW_TAG_GNU_template_parameter_pack",
        (Form::Encoding, 0x2) => "DW_ATE_boolean",
        (Form::Encoding, 0x4) => "DW_ATE_float",
        (Form::Encoding, 0x5) => "DW_ATE_signed",
        (Form::Encoding, 0x6) => "DW_ATE_signed_char",
        (Form::Encoding, 0x7) => "DW_ATE_unsigned",
        (Form::Encoding, 0x8) => "DW_ATE_unsigned_char",
        (Form::Language, 0x4) => "DW_LANG_C_plus_plus",
        _ => return None,
    })
}

/// The name of an operator of an expression, and how many operands it takes.
pub fn operator(number: u64) -> Option<(&'static str, usize)> {
    match number {
        0x06 => Some(("DW_OP_deref", 0)),
        0x22 => Some(("DW_OP_plus", 1)),
        0x9d => Some(("DW_OP_bit_piece", 2)),
        _ => None,
    }
}

/// Each is a value of the bits of its mask.
pub struct Flag {
    pub mask: u64,
    pub value: u64,
    pub name: &'static str,
}

const fn access(value: u64, name: &'static str) -> Flag {
    Flag {
        mask: 3,
        value,
        name,
    }
}

const fn bit(position: u32, name: &'static str) -> Flag {
    Flag {
        mask: 1 << position,
        value: 1 << position,
        name,
    }
}

pub const FLAGS: [Flag; 12] = [
    access(1, "DIFlagPrivate"),
    access(2, "DIFlagProtected"),
    access(3, "DIFlagPublic"),
    bit(2, "DIFlagFwdDecl"),
    bit(5, "DIFlagVirtual"),
    bit(6, "DIFlagArtificial"),
    bit(7, "DIFlagExplicit"),
    bit(8, "DIFlagPrototyped"),
    bit(10, "DIFlagObjectPointer"),
    bit(11, "DIFlagVector"),
    bit(12, "DIFlagStaticMember"),
    bit(13, "DIFlagLValueReference"),
];
