//! A compiler remembers which uncalled functions it has checked. That must never show.

use fastrand::Rng;

use crate::{compile, compiler, messages};

const SOURCE: &str = "
    RWBuffer<float> output;
    static float scale = 2;
    struct Light { float FIELD; float twice() { return power * 2; } };
    struct Later { float early() { return late; } float LATE; };
    template<typename T> T pick(T value) { return value.MEMBER; }
    float brightness(Light light) { return light.power; }
    float3 shorten(VECTOR whole) { return whole; }
    float picked(float value) { return pick(value); }
    void dim() { static int calls; calls++; scale = VALUE; }
    float half_only() { float16_t small = 1; return small; }
    [numthreads(1, 1, 1)] void main() { CALL; output[0] = scale; }";

#[test]
fn a_job_gives_the_same_whatever_was_compiled_before() {
    let usual = [
        "FIELD=power",
        "LATE=late",
        "MEMBER=x",
        "VECTOR=float3",
        "VALUE=1",
        "CALL=0",
    ];
    let flags = |change: &str, options: &str| {
        let name = |define: &str| define.split('=').next().unwrap().to_owned();
        let defines = usual.map(|define| {
            format!(
                "-D{}",
                if name(define) == name(change) {
                    change
                } else {
                    define
                }
            )
        });
        format!("-T cs_6_2 {options} {}", defines.join(" "))
    };
    let jobs = [
        (flags("", "-enable-16bit-types"), ""),
        (flags("CALL=dim()", "-enable-16bit-types"), ""),
        (
            flags("FIELD=watts", "-enable-16bit-types"),
            "has no member 'power'",
        ),
        (
            flags("LATE=never", "-enable-16bit-types"),
            "unknown name 'late'",
        ),
        (
            flags("MEMBER=y", "-enable-16bit-types"),
            "has no member 'y'",
        ),
        (flags("VECTOR=float4", "-enable-16bit-types"), "truncated"),
        (
            flags("VALUE=missing", "-enable-16bit-types"),
            "unknown name 'missing'",
        ),
        (flags("", ""), "needs -enable-16bit-types"),
    ];
    let shared = compiler(&[("a.hlsl", SOURCE)]);
    for (flags, wanted) in jobs.iter().cycle().take(3 * jobs.len()) {
        let warm = compile(&shared, "a.hlsl", flags);
        let cold = compile(&compiler(&[("a.hlsl", SOURCE)]), "a.hlsl", flags);
        let said = messages(&warm);
        assert!(
            said.contains(wanted) && said.is_empty() == wanted.is_empty(),
            "{flags}: {said}"
        );
        assert_eq!(said, messages(&cold), "{flags}");
        assert_eq!(
            warm.ok().map(|shader| shader.container),
            cold.ok().map(|shader| shader.container),
            "{flags}"
        );
    }
}

/// Each `#if` changes how an uncalled body is judged, without changing the tokens of that body.
const SUBTLE: &str = "
    RWBuffer<float> output;
    #if A
    #pragma pack_matrix(row_major)
    #endif
    float pragma_ahead() { const float2x2 m = float2x2(1, 2, 3, 4); return m._12; }
    #pragma pack_matrix(column_major)
    float pragma_inside() {
    #if B
    #pragma pack_matrix(row_major)
    #endif
        const float2x2 m = float2x2(1, 2, 3, 4);
        return m._12;
    }
    #pragma pack_matrix(column_major)
    #if C
    #pragma dxc diagnostic error \"-Wconversion\"
    #endif
    template <typename T> struct Narrow { static const T VALUE = float2(1, 2); T field; };
    using Instance = Narrow<float>;
    int twin(int n) { return n; }
    void reached() {
    #if D
        Instance first_use;
    #endif
    #if E
        int twin(uint n);
    #endif
    }
    void instantiates() { Instance later_use; }
    int ambiguous() { return twin(1); }
    uint binds_builtin() { return RAY_FLAG_NONE + ((int3x4)0)._11; }
    #if F
    static const uint RAY_FLAG_NONE = 0;
    #endif
    [numthreads(1, 1, 1)] void main() {
        reached();
    #if G
        int3x5 misspelt;
    #endif
        output[0] = 1;
    }";

#[test]
fn shuffled_batches_give_what_each_job_gives_alone() {
    let mut random = Rng::with_seed(1);
    let mut jobs = Vec::new();
    for _ in 0..48 {
        let mut flags = format!("-T cs_6_{}", random.choice([2, 6]).unwrap());
        let switches = [
            "-DA",
            "-DB",
            "-DC",
            "-DD",
            "-DE",
            "-DF",
            "-DG",
            "-Zpr",
            "-WX",
            "-Werror=matrix-orientation",
        ];
        for switch in switches.into_iter().filter(|_| random.u8(..5) == 0) {
            flags = format!("{flags} {switch}");
        }
        let alone = compile(&compiler(&[("a.hlsl", SUBTLE)]), "a.hlsl", &flags);
        jobs.push((
            flags,
            messages(&alone),
            alone.ok().map(|shader| shader.container),
        ));
    }
    for wanted in ["transposes", "truncated", "ambiguous", "unknown"] {
        assert!(
            jobs.iter().any(|(_, said, _)| said.contains(wanted)),
            "no job says '{wanted}'"
        );
    }
    assert!(
        jobs.iter()
            .filter(|(.., container)| container.is_some())
            .count()
            > 8
    );
    for _ in 0..4 {
        random.shuffle(&mut jobs);
        let shared = compiler(&[("a.hlsl", SUBTLE)]);
        for (flags, said, container) in &jobs {
            let batched = compile(&shared, "a.hlsl", flags);
            assert_eq!(&messages(&batched), said, "{flags}");
            assert_eq!(
                &batched.ok().map(|shader| shader.container),
                container,
                "{flags}"
            );
        }
    }
}
