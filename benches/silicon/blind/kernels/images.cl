// Imaging, vision and graphics.

// The four gradients and the diffusion coefficient of speckle-reducing anisotropic diffusion.
kernel void srad(global float *coefficients, global float *north, global float *south, global float *west,
                 global float *east, global const float *image, int width, int height, float speckle) {
    int x = get_global_id(0), y = get_global_id(1), at = y * width + x;
    float own = image[at];
    float n = image[max(y - 1, 0) * width + x] - own, s = image[min(y + 1, height - 1) * width + x] - own;
    float w = image[y * width + max(x - 1, 0)] - own, e = image[y * width + min(x + 1, width - 1)] - own;
    float gradient = (n * n + s * s + w * w + e * e) / (own * own), laplacian = (n + s + w + e) / own;
    float mean = 1 + 0.25f * laplacian;
    float variation = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (mean * mean);
    coefficients[at] = clamp(1 / (1 + (variation - speckle) / (speckle * (1 + speckle))), 0.0f, 1.0f);
    north[at] = n;
    south[at] = s;
    west[at] = w;
    east[at] = e;
}

// The Q matrix of non-Cartesian MRI: each voxel sums a wave for every sample of k-space, whose power is in w.
kernel void mri_q(global float2 *q, global const float *xs, global const float *ys, global const float *zs,
                  constant float4 *samples, int count) {
    int voxel = get_global_id(0);
    float x = xs[voxel], y = ys[voxel], z = zs[voxel];
    float2 sum = 0;
    for (int i = 0; i < count; i++) {
        float4 k = samples[i];
        float phase = 2 * M_PI_F * (k.x * x + k.y * y + k.z * z);
        sum += k.w * (float2)(cos(phase), sin(phase));
    }
    q[voxel] = sum;
}

float density_at(global const uchar *volume, int side, float3 point) {
    int3 cell = clamp(convert_int3(point), 0, side - 2);
    float3 f = point - convert_float3(cell);
    global const uchar *front = volume + (cell.z * side + cell.y) * side + cell.x, *back = front + side * side;
    float a = mix((float)front[0], (float)front[1], f.x), b = mix((float)front[side], (float)front[side + 1], f.x);
    float c = mix((float)back[0], (float)back[1], f.x), d = mix((float)back[side], (float)back[side + 1], f.x);
    return mix(mix(a, b, f.y), mix(c, d, f.y), f.z) / 255;
}

// Volume rendering: a ray composites samples from front to back, until it leaves the cube or is opaque.
kernel void cast_rays(global float4 *image, global const uchar *volume, int side, float threshold) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    float3 eye = (float3)(0.2f, 0.3f, -1.5f) * (float)side;
    float3 ray = normalize((float3)((x + 0.5f) / width - 0.25f, (y + 0.5f) / width - 0.3f, 1.6f));
    float3 low = -eye / ray, high = (side - 1.0f - eye) / ray, first = fmin(low, high), last = fmax(low, high);
    float enter = fmax(fmax(first.x, first.y), first.z), leave = fmin(fmin(last.x, last.y), last.z);
    float4 colour = 0;
    for (float t = enter; t < leave && colour.w < 0.95f; t += 1.5f) {
        float density = density_at(volume, side, eye + t * ray);
        if (density > threshold)
            colour += (1 - colour.w) * (density - threshold) * (float4)(density, 0.6f, 1 - density, 1);
    }
    image[y * width + x] = colour;
}

int edge(int2 from, int2 to, int2 point) {
    return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

// Draws a small triangle to each work-item into a depth buffer, and culls those that face away.
kernel void rasterise(global uint *depths, global const short4 *corners, int width, int height) {
    int triangle = get_global_id(0);
    int4 a = convert_int4(corners[3 * triangle]), b = convert_int4(corners[3 * triangle + 1]);
    int4 c = convert_int4(corners[3 * triangle + 2]);
    int area = edge(a.xy, b.xy, c.xy);
    if (area <= 0) return;
    int2 low = max(min(min(a.xy, b.xy), c.xy), 0);
    int2 high = min(max(max(a.xy, b.xy), c.xy), (int2)(width - 1, height - 1));
    for (int y = low.y; y <= high.y; y++)
        for (int x = low.x; x <= high.x; x++) {
            int2 pixel = (int2)(x, y);
            int u = edge(b.xy, c.xy, pixel), v = edge(c.xy, a.xy, pixel), w = area - u - v;
            if (u >= 0 && v >= 0 && w >= 0) atomic_min(depths + y * width + x, (u * a.z + v * b.z + w * c.z) / area);
        }
}

float box_area(float4 box) { return fmax(box.z - box.x, 0.0f) * fmax(box.w - box.y, 0.0f); }

// Non-maximum suppression: a bit for each later box that overlaps this one by more than a share of their union.
kernel void suppress_boxes(global ulong *masks, global const float4 *boxes, float share) {
    local float4 others[64];
    int l = get_local_id(0), column = get_group_id(0), row = get_group_id(1);
    if (column < row) return;
    others[l] = boxes[column * 64 + l];
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 own = boxes[row * 64 + l];
    ulong mask = 0;
    for (int i = column == row ? l + 1 : 0; i < 64; i++) {
        float4 other = others[i];
        float overlap = box_area((float4)(fmax(own.xy, other.xy), fmin(own.zw, other.zw)));
        if (overlap > share * (box_area(own) + box_area(other) - overlap)) mask |= 1ul << i;
    }
    masks[(row * 64 + l) * get_num_groups(0) + column] = mask;
}

#define MODES 3

// Background subtraction: updates each pixel's mixture of Gaussians, and marks the pixels that it does not explain.
kernel void background(global uchar *foreground, global float *weights, global float *means, global float *variances,
                       global const uchar *frame, float rate) {
    int pixel = get_global_id(0), pixels = get_global_size(0), matched = -1, weakest = 0;
    float value = frame[pixel], weight[MODES], total = 0, least = INFINITY;
    bool is_background = false;
    for (int k = 0; k < MODES; k++) {
        int at = k * pixels + pixel;
        float old = weights[at], distance = value - means[at], variance = variances[at];
        weight[k] = (1 - rate) * old;
        if (matched < 0 && distance * distance < 6.25f * variance) {
            matched = k;
            is_background = old > 0.2f;
            weight[k] += rate;
            float pace = rate / weight[k];
            means[at] += pace * distance;
            variances[at] = fmax(variance + pace * (distance * distance - variance), 4.0f);
        }
        if (old < least) least = old, weakest = k;
        total += weight[k];
    }
    if (matched < 0) {
        means[weakest * pixels + pixel] = value;
        variances[weakest * pixels + pixel] = 225;
    }
    for (int k = 0; k < MODES; k++) weights[k * pixels + pixel] = weight[k] / total;
    foreground[pixel] = is_background ? 0 : 255;
}

void add_float(volatile global float *sum, float term) {
    uint seen = as_uint(*sum), expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg((volatile global uint *)sum, expected, as_uint(as_float(expected) + term));
    } while (seen != expected);
}

// Each triangle of a mesh adds its normal, weighted by its area, to its three vertices.
kernel void vertex_normals(global float *normals, global const float *positions, global const int *corners) {
    int3 v = vload3(get_global_id(0), corners);
    float3 a = vload3(v.x, positions), normal = cross(vload3(v.y, positions) - a, vload3(v.z, positions) - a);
    int vertices[3] = {v.x, v.y, v.z};
    for (int i = 0; i < 3; i++) {
        add_float(normals + 3 * vertices[i], normal.x);
        add_float(normals + 3 * vertices[i] + 1, normal.y);
        add_float(normals + 3 * vertices[i] + 2, normal.z);
    }
}
