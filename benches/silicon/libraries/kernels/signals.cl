// Transforms and filters, on complex numbers and on bytes.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#ifndef COMPLEX
#define COMPLEX float2
#endif
typedef COMPLEX Complex;

Complex times(Complex a, Complex b) { return (Complex)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

void butterfly(Complex *a, Complex *b) {
    const Complex difference = *a - *b;
    *a += *b;
    *b = difference;
}

void transform_4(Complex *a, Complex *b, Complex *c, Complex *d) {
    butterfly(a, c);
    butterfly(b, d);
    *d = (Complex)(d->y, -d->x);
    butterfly(a, b);
    butterfly(c, d);
    const Complex second = *c;
    *c = *b;
    *b = second;
}

// Leaves output k in v[k % 2 * 4 + k / 2].
void transform_8(Complex *v) {
    for (int i = 0; i < 4; i++) butterfly(v + i, v + i + 4);
    v[5] = times(v[5], (Complex)(M_SQRT1_2_F, -M_SQRT1_2_F));
    v[6] = (Complex)(v[6].y, -v[6].x);
    v[7] = times(v[7], (Complex)(-M_SQRT1_2_F, -M_SQRT1_2_F));
    transform_4(v, v + 1, v + 2, v + 3);
    transform_4(v + 4, v + 5, v + 6, v + 7);
}

// Transforms of 512 points in three passes of radix 8, with a table of twiddles.
kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void fft_radix_8(global Complex *data, constant Complex *twiddles) {
    local Complex exchange[512 + 64];
    const uint id = get_local_id(0);
    data += get_group_id(0) * 512;
    Complex v[8];
    for (int i = 0; i < 8; i++) v[i] = data[id + 64 * i];
#pragma unroll
    for (uint span = 1; span < 512; span *= 8) {
        const uint k = id % span, first = (id - k) * 8 + k;
        if (span > 1)
            for (int i = 1; i < 8; i++) v[i] = times(v[i], twiddles[k * i * (64 / span)]);
        transform_8(v);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 8; i++) exchange[(first + i * span) * 9 / 8] = v[i % 2 * 4 + i / 2];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 8; i++) v[i] = exchange[(id + 64 * i) * 9 / 8];
    }
    for (int i = 0; i < 8; i++) data[id + 64 * i] = v[i];
}

// One pass of a long transform, which computes its twiddles.
kernel void fft_pass(global Complex *out, global const Complex *in, uint span) {
    const uint id = get_global_id(0), count = get_global_size(0), k = id & (span - 1);
    Complex v[8];
    for (int i = 0; i < 8; i++) {
        const double angle = -2 * M_PI * k * i / (8 * span);
        v[i] = times(in[id + i * count], (Complex)(cos(angle), sin(angle)));
    }
    transform_8(v);
    for (int i = 0; i < 8; i++) out[(id - k) * 8 + k + i * span] = v[i % 2 * 4 + i / 2];
}

constant short COSINES[32] = {256,  251,  237,  213,  181,  142,  98,   50,  0, -50, -98, -142, -181, -213, -237, -251,
                              -256, -251, -237, -213, -181, -142, -98, -50, 0, 50,  98,  142,  181,  213,  237,  251};

// An integer cosine transform of 8 x 8 blocks, a row and then a column to each work-item, and quantisation.
kernel void dct(global short *out, global const uchar *image, constant ushort *steps, int width) {
    local short rows[16][8][9];
    const int line = get_local_id(0) % 8, own = get_local_id(0) / 8, block = get_global_id(0) / 8;
    const int left = block % (width / 8) * 8, top = block / (width / 8) * 8;
    int v[8];
    for (int i = 0; i < 8; i++) v[i] = image[(top + line) * width + left + i] - 128;
    for (int u = 0; u < 8; u++) {
        int sum = 0;
        for (int i = 0; i < 8; i++) sum += v[i] * COSINES[(2 * i + 1) * u % 32];
        rows[own][line][u] = sum >> 8;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 8; i++) v[i] = rows[own][i][line];
    for (int u = 0; u < 8; u++) {
        int sum = 0;
        for (int i = 0; i < 8; i++) sum += v[i] * COSINES[(2 * i + 1) * u % 32];
        out[block * 64 + u * 8 + line] = (sum >> 10) / steps[u * 8 + line];
    }
}

#define ORDER(a, b) { const uchar4 low = min(p[a], p[b]); p[b] = max(p[a], p[b]); p[a] = low; }
#define ORDER_3(a, b, c) ORDER(a, b) ORDER(b, c) ORDER(a, b)

kernel void median(global uchar4 *out, global const uchar4 *in, int width, int height) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    uchar4 p[9];
    for (int i = 0; i < 9; i++)
        p[i] = in[mad24(clamp(y + i / 3 - 1, 0, height - 1), width, clamp(x + i % 3 - 1, 0, width - 1))];
    ORDER_3(0, 1, 2) ORDER_3(3, 4, 5) ORDER_3(6, 7, 8)
    ORDER_3(0, 3, 6) ORDER_3(1, 4, 7) ORDER_3(2, 5, 8)
    ORDER_3(2, 4, 6)
    out[mad24(y, width, x)] = p[4];
}

// A group finds the best of 16 x 16 displacements for one block of 16 x 16 pixels.
kernel void match_blocks(global uint *best, global const uchar *frame, global const uchar *earlier, int pitch) {
    local uchar block[16][16], window[32][32];
    local uint least;
    const int x = get_local_id(0), y = get_local_id(1), corner = get_group_id(1) * 16 * pitch + get_group_id(0) * 16;
    block[y][x] = frame[corner + y * pitch + x];
    for (int j = y; j < 32; j += 16)
        for (int i = x; i < 32; i += 16) window[j][i] = earlier[corner + j * pitch + i];
    if (x + y == 0) least = UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint sum = 0;
    for (int j = 0; j < 16; j++)
        for (int i = 0; i < 16; i++) sum += abs_diff(block[j][i], window[y + j][x + i]);
    atomic_min(&least, sum << 8 | y << 4 | x);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x + y == 0) best[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = least;
}
