//! The text form of root signatures. Whether the result makes sense is for the back end to say.

mod names;
mod syntax;

use midend::diagnostic::Diagnostic;
use midend::interface::{
    DescriptorRange, ResourceClass, RootParameter, RootParameterKind, RootSignature,
    RootSignatureVersion, StaticSampler, Visibility,
};
use midend::source::Span;

use names::Names;
use syntax::{Clause, Result, any_of, float, number, number_or, one_of};

/// Remembers the latest signature, since an engine's shaders mostly have the same one.
#[derive(Default)]
pub struct Parser {
    latest: Option<(String, RootSignature)>,
}

impl Parser {
    /// As [`parse`].
    pub fn parse(
        &mut self,
        text: &str,
        span: Span,
        version: RootSignatureVersion,
    ) -> std::result::Result<RootSignature, Diagnostic> {
        let latest = self.latest.take();
        let latest =
            match latest.filter(|(known, parsed)| known == text && parsed.version == version) {
                Some(latest) => latest,
                None => (text.to_owned(), parse(text, span, version)?),
            };
        let (_, signature) = self.latest.insert(latest);
        Ok(RootSignature {
            span,
            ..signature.clone()
        })
    }
}

/// Parses `text`, which came from the string at `span`.
pub fn parse(
    text: &str,
    span: Span,
    version: RootSignatureVersion,
) -> std::result::Result<RootSignature, Diagnostic> {
    let mut signature = RootSignature {
        version,
        flags: 0,
        parameters: Vec::new(),
        samplers: Vec::new(),
        span,
    };
    match fill(&mut signature, text) {
        Ok(()) => Ok(signature),
        Err(message) => Err(Diagnostic::error(
            span,
            format!("invalid root signature: {message}"),
        )),
    }
}

fn fill(signature: &mut RootSignature, mut text: &str) -> Result<()> {
    let mut whole = Clause::parse("the signature", &mut text, 0)?;
    let mut has_flags = false;
    for mut clause in std::mem::take(&mut whole.clauses) {
        if clause.is("RootFlags") {
            if std::mem::replace(&mut has_flags, true) {
                return Err("RootFlags appears twice".into());
            }
            let words = clause.bare().ok_or("RootFlags needs 0 or some flags")?;
            signature.flags = any_of(names::ROOT_FLAGS)(words)
                .map_err(|wanted| format!("RootFlags is '{words}', but must be {wanted}"))?;
        } else if clause.is("StaticSampler") {
            signature.samplers.push(static_sampler(&mut clause)?);
        } else {
            let kind = parameter(&mut clause, signature.version)?;
            signature.parameters.push(RootParameter {
                kind,
                visibility: visibility(&mut clause)?,
            });
        }
        clause.finish()?;
    }
    whole.finish()
}

fn parameter(clause: &mut Clause, version: RootSignatureVersion) -> Result<RootParameterKind> {
    if clause.is("DescriptorTable") {
        if clause.clauses.is_empty() {
            return Err("a descriptor table needs at least one range".into());
        }
        let ranges = clause
            .clauses
            .drain(..)
            .map(|clause| range(clause, version));
        return ranges.collect::<Result<_>>().map(RootParameterKind::Table);
    }
    let space = clause.setting("space", 0, number)?;
    if clause.is("RootConstants") {
        let words = clause.setting("num32BitConstants", None, |word| number(word).map(Some))?;
        let words = words.ok_or("RootConstants needs 'num32BitConstants'")?;
        return Ok(RootParameterKind::Constants {
            register: clause.register('b')?,
            space,
            words,
        });
    }
    let class = class(clause)
        .filter(|&class| class != ResourceClass::Sampler)
        .ok_or_else(|| {
            let known = "RootFlags, RootConstants, CBV, SRV, UAV, DescriptorTable or StaticSampler";
            format!("expected {known}, not '{}'", clause.name)
        })?;
    let flags = flags(clause, names::DESCRIPTOR_FLAGS, version)?;
    Ok(RootParameterKind::Descriptor {
        class,
        register: clause.register(class.letter())?,
        space,
        flags,
    })
}

fn range(mut clause: Clause, version: RootSignatureVersion) -> Result<DescriptorRange> {
    let class = class(&clause).ok_or_else(|| {
        format!(
            "a descriptor table holds CBV, SRV, UAV or Sampler, not '{}'",
            clause.name
        )
    })?;
    let range = DescriptorRange {
        class,
        register: clause.register(class.letter())?,
        count: clause.setting("numDescriptors", 1, number_or("unbounded"))?,
        space: clause.setting("space", 0, number)?,
        flags: flags(&mut clause, names::RANGE_FLAGS, version)?,
        offset: clause.setting(
            "offset",
            u32::MAX,
            number_or("DESCRIPTOR_RANGE_OFFSET_APPEND"),
        )?,
    };
    clause.finish()?;
    Ok(range)
}

fn static_sampler(clause: &mut Clause) -> Result<StaticSampler> {
    const ANISOTROPIC: u32 = 0x55;
    const WRAP: u32 = 1;
    const LESS_EQUAL: u32 = 4;
    const OPAQUE_WHITE: u32 = 2;
    let filter = |word: &str| {
        let variants = "COMPARISON_, MINIMUM_ or MAXIMUM_ may follow FILTER_";
        names::filter(word).ok_or_else(|| format!("one of {} ({variants})", names::FILTERS.list()))
    };
    let mut address = |key| clause.setting(key, WRAP, one_of(names::ADDRESS_MODES));
    Ok(StaticSampler {
        address: [
            address("addressU")?,
            address("addressV")?,
            address("addressW")?,
        ],
        filter: clause.setting("filter", ANISOTROPIC, filter)?,
        mip_lod_bias: clause.setting("mipLODBias", 0.0, float)?,
        max_anisotropy: clause.setting("maxAnisotropy", 16, number)?,
        comparison: clause.setting("comparisonFunc", LESS_EQUAL, one_of(names::COMPARISONS))?,
        border_color: clause.setting("borderColor", OPAQUE_WHITE, one_of(names::BORDER_COLORS))?,
        min_lod: clause.setting("minLOD", 0.0, float)?,
        max_lod: clause.setting("maxLOD", f32::MAX, float)?,
        register: clause.register('s')?,
        space: clause.setting("space", 0, number)?,
        visibility: visibility(clause)?,
    })
}

fn class(clause: &Clause) -> Option<ResourceClass> {
    use ResourceClass::*;
    Names {
        prefix: "",
        rows: &[
            ("CBV", CBuffer),
            ("SRV", Srv),
            ("UAV", Uav),
            ("Sampler", Sampler),
        ],
    }
    .find(clause.name)
}

fn visibility(clause: &mut Clause) -> Result<Visibility> {
    clause.setting("visibility", Visibility::All, one_of(names::VISIBILITIES))
}

fn flags(clause: &mut Clause, names: Names<u32>, version: RootSignatureVersion) -> Result<u32> {
    clause.setting("flags", 0, |words| match version {
        RootSignatureVersion::V1_0 => Err("left out before version 1.1".into()),
        RootSignatureVersion::V1_1 => any_of(names)(words),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_settings_in_any_order_and_case() {
        let text = "rootflags(0), DescriptorTable(visibility = SHADER_VISIBILITY_PIXEL, \
                    srv(numDescriptors = unbounded, T3, \
                    flags = DATA_VOLATILE | descriptors_volatile)), \
                    StaticSampler(s1, filter = FILTER_COMPARISON_MIN_MAG_MIP_LINEAR, \
                    maxLOD = 2.5f),";
        let signature = parse(text, Span::NONE, RootSignatureVersion::V1_1).unwrap();
        let class = ResourceClass::Srv;
        let all = u32::MAX;
        let range = DescriptorRange {
            class,
            count: all,
            register: 3,
            space: 0,
            flags: 3,
            offset: all,
        };
        let table = RootParameter {
            kind: RootParameterKind::Table(vec![range]),
            visibility: Visibility::Pixel,
        };
        assert_eq!(signature.parameters, [table]);
        assert_eq!(
            (signature.samplers[0].filter, signature.samplers[0].max_lod),
            (0x95, 2.5)
        );
    }

    #[test]
    fn a_parser_gives_what_each_text_gives_alone() {
        let mut parser = Parser::default();
        let texts = [
            "CBV(b0)", "CBV(b0)", "CBV(b1)", "CBV(", "CBV(b1)", "CBV(b1)",
        ];
        let versions = [RootSignatureVersion::V1_1, RootSignatureVersion::V1_0];
        for (text, start) in texts.into_iter().zip(1..) {
            let span = Span { start, end: 9 };
            let version = versions[start as usize / texts.len()];
            let alone = parse(text, span, version);
            assert_eq!(
                format!("{:?}", parser.parse(text, span, version)),
                format!("{alone:?}")
            );
        }
    }

    #[test]
    fn names_the_mistake() {
        for (text, message) in [
            ("CBV(t0)", "CBV takes a register such as b0, not 't0'"),
            ("CBV(b0, space = 1, space = 2)", "CBV sets 'space' twice"),
            ("CBV(b0, offset = 1)", "unexpected 'offset' in CBV"),
            ("CBV(b0) SRV(t0)", "expected ',' before 'SRV(t0)'"),
            (
                "DescriptorTable(SRV(t0)",
                "the '(' of DescriptorTable is never closed",
            ),
            ("a(b(c(d(", "'b' cannot hold 'c(..)'"),
            (
                "DescriptorTable()",
                "a descriptor table needs at least one range",
            ),
            (
                "RootConstants(b0)",
                "RootConstants needs 'num32BitConstants'",
            ),
            (
                "UAV(u0, flags = 0)",
                "'flags' of UAV is '0', but must be left out before version 1.1",
            ),
        ] {
            let error = parse(text, Span::NONE, RootSignatureVersion::V1_0).unwrap_err();
            assert_eq!(error.message, format!("invalid root signature: {message}"));
        }
    }
}
