// Scales some numbers, and adds to each the scaled ones before it in its group of four.
override scale: f32 = 1;

@group(0) @binding(0) var<uniform> offset: vec4f;
@group(0) @binding(1) var<storage> numbers: array<f32>;
@group(0) @binding(2) var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(4)
fn scan(@builtin(global_invocation_id) thread: vec3u) {
    sums[thread.x] = offset.x + subgroupInclusiveAdd(numbers[thread.x] * scale);
}
