// A little of everything. `tour.spv` is this file, compiled with:
//   clang -cl-std=CL2.0 -target spir64 -O0 -gline-tables-only -fdebug-compilation-dir=. -emit-llvm -c tour.cl
//   llvm-spirv tour.bc
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef struct { char tag; float weights[3]; } Filter;

constant int PRIMES[] = {2, 3, 5, 7, 11};
constant sampler_t NEAREST = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
global int launches = 1;
global int *global counter = &launches;

__attribute__((noinline)) float weigh(const Filter *filter, int at) { return filter->weights[at % 3] + filter->tag; }

kernel void numbers(global float4 *out, global const uchar4 *in, Filter filter, int n) {
    size_t id = get_global_id(0);
    float4 sum = convert_float4(in[id]);
    for (int i = 0; i < n; i++) sum = fmax(sum.wzyx, weigh(&filter, i)) + PRIMES[i % 5];
    switch (id & 3) {
    case 0: sum.x = sqrt(sum.y); break;
    case 2: sum.y = (half)sum.z * (half)0.5f; break;
    default: sum.z = convert_uchar_sat_rte(sum.w) + rotate((uint)id, 30u) % 7;
    }
    out[id] = sum;
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void together(global int *out, local int *tile) {
    size_t id = get_local_id(0);
    event_t copied = async_work_group_copy(tile, out, 64, 0);
    wait_group_events(1, &copied);
    int total = work_group_scan_inclusive_add(tile[63 - id]);
    out[id] = total + work_group_broadcast(total, 1) + work_group_any(id == 5);
    if (id == 0) out[64] = atomic_fetch_add((global atomic_int *)counter, 2);
}

kernel void handles(read_only image2d_t image, write_only pipe int queue) {
    int texel = read_imagei(image, NEAREST, (int2)(get_global_id(0), get_image_height(image) - 1)).x;
    if (write_pipe(queue, &texel)) printf("%d is lost\n", texel);
}
