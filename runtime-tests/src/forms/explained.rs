//! The forms that only we write for DXC's test shaders, each with the reason why it is safe.

/// A regular expression for a whole form, and the reason.
pub const EXPLAINED: &[(&str, &str)] = &[
    (
        r"DXIL: (icmp sle i32|sub i16|sub i64|select i1 %, double) .*|DXIL: trunc i64 % to i16",
        "DXC writes the same instruction wherever its optimiser does not happen to rewrite it.",
    ),
    (
        r"DXIL: operation 49 with operand \d given",
        "UMad, for a dot product of unsigned vectors. DXC 1.8 has IMad there, and UMad for `mad`.",
    ),
    (
        r"DXIL: getelementptr inbounds <% x \w+>, .*",
        "The address of a component of a library function's vector parameter. DXC takes such \
         addresses in payloads.",
    ),
    (
        r"DXIL: alloca \[% x <% x \w+>\], align",
        "An array of vectors that a library passes to another, which expects that type.",
    ),
    (
        r"DXIL: global internal global .*|DXIL: (load|store) of a (global|constant address)",
        "A static that the functions of a library share, or `dx.ishelper`. DXC keeps those as \
         globals too.",
    ),
];
