//! The named constants of root signatures, with Direct3D 12's values.

use midend::interface::Visibility;

/// The names that one setting can take. Each is `prefix` followed by a row's name.
pub struct Names<T: 'static> {
    pub prefix: &'static str,
    pub rows: &'static [(&'static str, T)],
}

impl<T: Copy> Names<T> {
    pub fn find(&self, word: &str) -> Option<T> {
        let name = strip_prefix(word, self.prefix)?;
        self.rows
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|&(_, value)| value)
    }

    pub fn list(&self) -> String {
        self.rows
            .iter()
            .map(|(name, _)| format!("{}{name}", self.prefix))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

fn strip_prefix<'a>(word: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = word.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// A filter is a way of sampling, optionally after a way of reducing the samples.
pub fn filter(word: &str) -> Option<u32> {
    let reductions = [
        ("FILTER_", 0),
        ("FILTER_COMPARISON_", 0x80),
        ("FILTER_MINIMUM_", 0x100),
        ("FILTER_MAXIMUM_", 0x180),
    ];
    reductions
        .into_iter()
        .find_map(|(prefix, bits)| Some(Names { prefix, ..FILTERS }.find(word)? | bits))
}

pub const FILTERS: Names<u32> = Names {
    prefix: "FILTER_",
    rows: &[
        ("MIN_MAG_MIP_POINT", 0),
        ("MIN_MAG_POINT_MIP_LINEAR", 0x1),
        ("MIN_POINT_MAG_LINEAR_MIP_POINT", 0x4),
        ("MIN_POINT_MAG_MIP_LINEAR", 0x5),
        ("MIN_LINEAR_MAG_MIP_POINT", 0x10),
        ("MIN_LINEAR_MAG_POINT_MIP_LINEAR", 0x11),
        ("MIN_MAG_LINEAR_MIP_POINT", 0x14),
        ("MIN_MAG_MIP_LINEAR", 0x15),
        ("ANISOTROPIC", 0x55),
    ],
};

pub const ROOT_FLAGS: Names<u32> = Names {
    prefix: "",
    rows: &[
        ("ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", 0x1),
        ("DENY_VERTEX_SHADER_ROOT_ACCESS", 0x2),
        ("DENY_HULL_SHADER_ROOT_ACCESS", 0x4),
        ("DENY_DOMAIN_SHADER_ROOT_ACCESS", 0x8),
        ("DENY_GEOMETRY_SHADER_ROOT_ACCESS", 0x10),
        ("DENY_PIXEL_SHADER_ROOT_ACCESS", 0x20),
        ("ALLOW_STREAM_OUTPUT", 0x40),
        ("LOCAL_ROOT_SIGNATURE", 0x80),
        ("DENY_AMPLIFICATION_SHADER_ROOT_ACCESS", 0x100),
        ("DENY_MESH_SHADER_ROOT_ACCESS", 0x200),
        ("CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", 0x400),
        ("SAMPLER_HEAP_DIRECTLY_INDEXED", 0x800),
    ],
};

pub const RANGE_FLAGS: Names<u32> = Names {
    prefix: "",
    rows: &[
        ("DATA_VOLATILE", 0x2),
        ("DATA_STATIC_WHILE_SET_AT_EXECUTE", 0x4),
        ("DATA_STATIC", 0x8),
        ("DESCRIPTORS_VOLATILE", 0x1),
        ("DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS", 0x10000),
    ],
};

pub const DESCRIPTOR_FLAGS: Names<u32> = Names {
    prefix: "",
    rows: RANGE_FLAGS.rows.split_at(3).0,
};

pub const VISIBILITIES: Names<Visibility> = Names {
    prefix: "SHADER_VISIBILITY_",
    rows: &[
        ("ALL", Visibility::All),
        ("VERTEX", Visibility::Vertex),
        ("HULL", Visibility::Hull),
        ("DOMAIN", Visibility::Domain),
        ("GEOMETRY", Visibility::Geometry),
        ("PIXEL", Visibility::Pixel),
        ("AMPLIFICATION", Visibility::Amplification),
        ("MESH", Visibility::Mesh),
    ],
};

pub const ADDRESS_MODES: Names<u32> = Names {
    prefix: "TEXTURE_ADDRESS_",
    rows: &[
        ("WRAP", 1),
        ("MIRROR", 2),
        ("CLAMP", 3),
        ("BORDER", 4),
        ("MIRROR_ONCE", 5),
    ],
};

pub const COMPARISONS: Names<u32> = Names {
    prefix: "COMPARISON_",
    rows: &[
        ("NEVER", 1),
        ("LESS", 2),
        ("EQUAL", 3),
        ("LESS_EQUAL", 4),
        ("GREATER", 5),
        ("NOT_EQUAL", 6),
        ("GREATER_EQUAL", 7),
        ("ALWAYS", 8),
    ],
};

pub const BORDER_COLORS: Names<u32> = Names {
    prefix: "STATIC_BORDER_COLOR_",
    rows: &[
        ("TRANSPARENT_BLACK", 0),
        ("OPAQUE_BLACK", 1),
        ("OPAQUE_WHITE", 2),
        ("OPAQUE_BLACK_UINT", 3),
        ("OPAQUE_WHITE_UINT", 4),
    ],
};
