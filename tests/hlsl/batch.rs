//! A compiler remembers which uncalled functions it has checked. That must never show.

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
    let usual = ["FIELD=power", "LATE=late", "MEMBER=x", "VECTOR=float3", "VALUE=1", "CALL=0"];
    let flags = |change: &str, options: &str| {
        let name = |define: &str| define.split('=').next().unwrap().to_owned();
        let defines =
            usual.map(|define| format!("-D{}", if name(define) == name(change) { change } else { define }));
        format!("-T cs_6_2 {options} {}", defines.join(" "))
    };
    let jobs = [
        (flags("", "-enable-16bit-types"), ""),
        (flags("CALL=dim()", "-enable-16bit-types"), ""),
        (flags("FIELD=watts", "-enable-16bit-types"), "has no member 'power'"),
        (flags("LATE=never", "-enable-16bit-types"), "unknown name 'late'"),
        (flags("MEMBER=y", "-enable-16bit-types"), "has no member 'y'"),
        (flags("VECTOR=float4", "-enable-16bit-types"), "truncated"),
        (flags("VALUE=missing", "-enable-16bit-types"), "unknown name 'missing'"),
        (flags("", ""), "needs -enable-16bit-types"),
    ];
    let shared = compiler(&[("a.hlsl", SOURCE)]);
    for (flags, wanted) in jobs.iter().cycle().take(3 * jobs.len()) {
        let (warm, cold) =
            (compile(&shared, "a.hlsl", flags), compile(&compiler(&[("a.hlsl", SOURCE)]), "a.hlsl", flags));
        let said = messages(&warm);
        assert!(said.contains(wanted) && said.is_empty() == wanted.is_empty(), "{flags}: {said}");
        assert_eq!(said, messages(&cold), "{flags}");
        assert_eq!(
            warm.ok().map(|shader| shader.container),
            cold.ok().map(|shader| shader.container),
            "{flags}"
        );
    }
}
