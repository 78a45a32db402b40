// Simulations: a wide stencil, more state than registers, and arrays of structs.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define RADIUS 4

// A step of the wave equation. A group marches through the depth with a plane in local memory and a queue in registers.
kernel void wave(global float *next, global const float *now, constant float *weights, int side, int depth) {
    local float plane[8 + 2 * RADIUS][32 + 2 * RADIUS];
    const int x = get_local_id(0), y = get_local_id(1), pitch = side + 2 * RADIUS, area = pitch * pitch;
    int at = (get_global_id(1) + RADIUS) * pitch + get_global_id(0) + RADIUS;
    float queue[2 * RADIUS + 1];
    for (int i = 1; i <= 2 * RADIUS; i++) queue[i] = now[at + (i - 1) * area];
    at += RADIUS * area;
    for (int z = 0; z < depth; z++, at += area) {
        for (int i = 0; i < 2 * RADIUS; i++) queue[i] = queue[i + 1];
        queue[2 * RADIUS] = now[at + RADIUS * area];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (y < RADIUS) {
            plane[y][x + RADIUS] = now[at - RADIUS * pitch];
            plane[y + 8 + RADIUS][x + RADIUS] = now[at + 8 * pitch];
        }
        if (x < RADIUS) {
            plane[y + RADIUS][x] = now[at - RADIUS];
            plane[y + RADIUS][x + 32 + RADIUS] = now[at + 32];
        }
        plane[y + RADIUS][x + RADIUS] = queue[RADIUS];
        barrier(CLK_LOCAL_MEM_FENCE);
        float sum = weights[0] * queue[RADIUS];
        for (int i = 1; i <= RADIUS; i++)
            sum += weights[i] * (queue[RADIUS - i] + queue[RADIUS + i] + plane[y + RADIUS - i][x + RADIUS] +
                                 plane[y + RADIUS + i][x + RADIUS] + plane[y + RADIUS][x + RADIUS - i] +
                                 plane[y + RADIUS][x + RADIUS + i]);
        next[at] = sum - next[at];
    }
}

#define SPECIES 72

// Euler steps of a network of reactions, whose amounts and rates exceed a lane's registers.
kernel void reactions(global double *amounts, int steps, double dt) {
    const size_t id = get_global_id(0), count = get_global_size(0);
    double amount[SPECIES], rate[SPECIES];
#pragma unroll
    for (int s = 0; s < SPECIES; s++) amount[s] = amounts[s * count + id];
    for (int step = 0; step < steps; step++) {
#pragma unroll
        for (int s = 0; s < SPECIES; s++)
            rate[s] = amount[(5 * s + 1) % SPECIES] * amount[(11 * s + 7) % SPECIES] - amount[s] * (1 + 0.01 * s);
#pragma unroll
        for (int s = 0; s < SPECIES; s++)
            amount[s] += dt * (rate[s] - 0.5 * rate[(7 * s + 3) % SPECIES] + 0.25 * rate[(13 * s + 40) % SPECIES]);
    }
#pragma unroll
    for (int s = 0; s < SPECIES; s++) amounts[s * count + id] = amount[s];
}

typedef struct { double re, im; } Complex;
typedef struct { Complex colour[3]; } Spinor;
typedef struct { Complex entry[3][3]; } Link;

// Each site of a periodic lattice sums its four forward neighbours, each times the matrix on their link.
kernel void hop(global Spinor *out, global const Spinor *in, global const Link *links, int side) {
    const int site = get_global_id(0);
    Spinor sum = {0};
    for (int axis = 0, step = 1; axis < 4; axis++, step *= side) {
        const int place = site / step % side;
        const Spinor v = in[site + (place + 1 == side ? -place : 1) * step];
        const Link u = links[site * 4 + axis];
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++) {
                sum.colour[i].re += u.entry[i][j].re * v.colour[j].re - u.entry[i][j].im * v.colour[j].im;
                sum.colour[i].im += u.entry[i][j].re * v.colour[j].im + u.entry[i][j].im * v.colour[j].re;
            }
    }
    out[site] = sum;
}
