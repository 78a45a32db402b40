// Stencils and convolutions.

kernel void jacobi_3d(global float *out, global const float *in, int nx, int ny, int nz) {
    int x = get_global_id(0), y = get_global_id(1), plane = nx * ny;
    if (x == 0 || y == 0 || x == nx - 1 || y == ny - 1) return;
    int at = plane + y * nx + x;
    float below = in[at - plane], here = in[at];
    for (int z = 1; z < nz - 1; z++, at += plane) {
        float above = in[at + plane];
        out[at] = (below + above + in[at - 1] + in[at + 1] + in[at - nx] + in[at + nx]) / 6.0f - 0.1f * here;
        below = here;
        here = above;
    }
}

kernel void sobel(global uchar *out, global const uchar *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), p[3][3];
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) p[j][i] = in[clamp(y + j - 1, 0, height - 1) * width + clamp(x + i - 1, 0, width - 1)];
    int across = p[0][2] + 2 * p[1][2] + p[2][2] - p[0][0] - 2 * p[1][0] - p[2][0];
    int down = p[2][0] + 2 * p[2][1] + p[2][2] - p[0][0] - 2 * p[0][1] - p[0][2];
    out[y * width + x] = min(abs(across) + abs(down), 255u);
}

kernel void fir(global float *out, global const float *in, global const float *taps, int count) {
    local float window[256 + 64], weights[64];
    int id = get_local_id(0), at = get_global_id(0);
    window[id] = in[at];
    if (id < count) {
        window[256 + id] = in[at + 256];
        weights[id] = taps[id];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int t = 0; t < count; t++) sum += weights[t] * window[id + t];
    out[at] = sum;
}

// One 3 x 3 layer of a neural network, on planes with a border of one pixel.
kernel void conv_layer(global float *out, global const float *in, global const float *weights, int channels) {
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2), n = get_global_size(0), pitch = n + 2;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                sum += in[(c * pitch + y + j) * pitch + x + i] * weights[(filter * channels + c) * 9 + j * 3 + i];
    out[(filter * n + y) * n + x] = fmax(sum, 0.0f);
}

// Lattice Boltzmann with nine directions, on a torus whose side is a power of two.
kernel void lattice(global float *out, global const float *in, float relaxation) {
    int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
    float f[9], density = 0, ux = 0, uy = 0;
    for (int d = 0; d < 9; d++) {
        int dx = d % 3 - 1, dy = d / 3 - 1;
        f[d] = in[(d * n + ((y - dy) & (n - 1))) * n + ((x - dx) & (n - 1))];
        density += f[d];
        ux += dx * f[d];
        uy += dy * f[d];
    }
    ux /= density;
    uy /= density;
    for (int d = 0; d < 9; d++) {
        int dx = d % 3 - 1, dy = d / 3 - 1;
        float along = 3 * (dx * ux + dy * uy), weight = (dx ? 1.0f : 4.0f) * (dy ? 1.0f : 4.0f) / 36;
        float settled = weight * density * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        out[(d * n + y) * n + x] = f[d] + relaxation * (settled - f[d]);
    }
}
