// Physics and engineering.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define BINS 32

// Two-point angular correlation: a histogram of the angles between two sets of stars, by falling cosine.
kernel void angular_pairs(global uint *histogram, global const float4 *observed, global const float4 *random,
                          global const float *cosines) {
    local float4 tile[128];
    local float edges[BINS];
    local uint counts[BINS];
    int l = get_local_id(0);
    tile[l] = random[get_group_id(1) * 128 + l];
    if (l < BINS) edges[l] = cosines[l], counts[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 own = observed[get_global_id(0)];
    for (int i = 0; i < 128; i++) {
        float4 other = tile[i];
        float cosine = fma(own.x, other.x, fma(own.y, other.y, own.z * other.z));
        int bin = 0;
        for (int step = BINS / 2; step > 0; step /= 2)
            if (cosine < edges[bin + step]) bin += step;
        atomic_inc(counts + bin);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < BINS) atomic_add(histogram + l, counts[l]);
}

void annihilate(double *pp, double *qq, double *pq, double *rp, double *rq) {
    if (fabs(*pq) < 1e-14) return;
    double theta = (*qq - *pp) / (2 * *pq), t = copysign(1.0, theta) / (fabs(theta) + sqrt(theta * theta + 1));
    double c = rsqrt(t * t + 1), s = t * c, old = *rp;
    *pp -= t * *pq;
    *qq += t * *pq;
    *pq = 0;
    *rp = c * old - s * *rq;
    *rq = s * old + c * *rq;
}

// The eigenvalues of symmetric 3 x 3 stress tensors, in falling order, by Jacobi rotations.
kernel void principal_stresses(global double *principal, global const double *stress) {
    int i = get_global_id(0), n = get_global_size(0);
    double xx = stress[i], yy = stress[n + i], zz = stress[2 * n + i];
    double xy = stress[3 * n + i], xz = stress[4 * n + i], yz = stress[5 * n + i];
    for (int sweep = 0; sweep < 10 && fabs(xy) + fabs(xz) + fabs(yz) > 1e-12; sweep++) {
        annihilate(&xx, &yy, &xy, &xz, &yz);
        annihilate(&xx, &zz, &xz, &xy, &yz);
        annihilate(&yy, &zz, &yz, &xy, &xz);
    }
    double most = fmax(fmax(xx, yy), zz), least = fmin(fmin(xx, yy), zz);
    principal[i] = most;
    principal[n + i] = xx + yy + zz - most - least;
    principal[2 * n + i] = least;
}

#define GAMMA 1.4f

typedef struct {
    float density, energy, pressure, fastest;
    float3 momentum, velocity;
} Gas;

float3 load_planes(global const float *planes, int at, int stride) {
    return (float3)(planes[at], planes[at + stride], planes[at + 2 * stride]);
}

Gas load_gas(global const float *state, int cell, int cells) {
    Gas gas;
    gas.density = state[cell];
    gas.momentum = load_planes(state, cells + cell, cells);
    gas.energy = state[4 * cells + cell];
    gas.velocity = gas.momentum / gas.density;
    gas.pressure = (GAMMA - 1) * (gas.energy - 0.5f * dot(gas.momentum, gas.velocity));
    gas.fastest = sqrt(dot(gas.velocity, gas.velocity)) + sqrt(GAMMA * gas.pressure / gas.density);
    return gas;
}

// Rusanov fluxes of the Euler equations out of each cell of a mesh of tetrahedra. A negative neighbour is a wall.
kernel void euler_flux(global float *fluxes, global const float *state, global const int *neighbours,
                       global const float *normals) {
    int cell = get_global_id(0), cells = get_global_size(0);
    Gas own = load_gas(state, cell, cells);
    float mass = 0, energy = 0;
    float3 momentum = 0;
    for (int face = 0; face < 4; face++) {
        int neighbour = neighbours[face * cells + cell];
        float3 normal = load_planes(normals, 3 * face * cells + cell, cells);
        if (neighbour < 0) {
            momentum += own.pressure * normal;
            continue;
        }
        Gas other = load_gas(state, neighbour, cells);
        float u = dot(own.velocity, normal), v = dot(other.velocity, normal);
        float damping = sqrt(dot(normal, normal)) * fmax(own.fastest, other.fastest), a = u + damping, b = v - damping;
        mass += 0.5f * (a * own.density + b * other.density);
        momentum += 0.5f * (a * own.momentum + b * other.momentum + (own.pressure + other.pressure) * normal);
        energy += 0.5f * (a * own.energy + b * other.energy + u * own.pressure + v * other.pressure);
    }
    fluxes[cell] = mass;
    fluxes[cells + cell] = momentum.x;
    fluxes[2 * cells + cell] = momentum.y;
    fluxes[3 * cells + cell] = momentum.z;
    fluxes[4 * cells + cell] = energy;
}

#define CHANNELS 5

typedef struct {
    double energy, sections[CHANNELS];
} GridPoint;

// Neutron transport: a material's cross sections at one energy, interpolated in the table of each of its nuclides.
kernel void cross_sections(global double *totals, global const double *energies, global const uint *materials,
                           global const uint *starts, global const uint *nuclides, global const double *densities,
                           global const GridPoint *tables, int points) {
    int neutron = get_global_id(0), material = materials[neutron];
    double energy = energies[neutron], sums[CHANNELS] = {0};
    for (uint i = starts[material]; i < starts[material + 1]; i++) {
        global const GridPoint *table = tables + nuclides[i] * points;
        int low = 0, high = points - 1;
        while (high - low > 1) {
            int middle = (low + high) / 2;
            if (table[middle].energy > energy) high = middle;
            else low = middle;
        }
        double f = (energy - table[low].energy) / (table[high].energy - table[low].energy);
        for (int c = 0; c < CHANNELS; c++)
            sums[c] += densities[i] * mix(table[low].sections[c], table[high].sections[c], f);
    }
    for (int c = 0; c < CHANNELS; c++) totals[neutron * CHANNELS + c] = sums[c];
}

#define NODES 8
#define VOLUME (NODES * NODES * NODES)

// The Laplacian of spectral elements with 8 nodes a side, a group to each, with six geometric factors a node.
kernel void spectral_laplace(global double *out, global const double *in, global const double *geometry,
                             global const double *derivative) {
    local double d[NODES][NODES], u[NODES][NODES][NODES];
    local double r[NODES][NODES][NODES], s[NODES][NODES][NODES], t[NODES][NODES][NODES];
    int node = get_local_id(0), i = node % NODES, j = node / NODES % NODES, k = node / (NODES * NODES);
    if (k == 0) d[j][i] = derivative[node];
    u[k][j][i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    double ur = 0, us = 0, ut = 0;
    for (int m = 0; m < NODES; m++) {
        ur += d[i][m] * u[k][j][m];
        us += d[j][m] * u[k][m][i];
        ut += d[k][m] * u[m][j][i];
    }
    global const double *g = geometry + get_group_id(0) * 6 * VOLUME + node;
    r[k][j][i] = g[0] * ur + g[VOLUME] * us + g[2 * VOLUME] * ut;
    s[k][j][i] = g[VOLUME] * ur + g[3 * VOLUME] * us + g[4 * VOLUME] * ut;
    t[k][j][i] = g[2 * VOLUME] * ur + g[4 * VOLUME] * us + g[5 * VOLUME] * ut;
    barrier(CLK_LOCAL_MEM_FENCE);
    double sum = 0;
    for (int m = 0; m < NODES; m++) sum += d[m][i] * r[k][j][m] + d[m][j] * s[k][m][i] + d[m][k] * t[m][j][i];
    out[get_global_id(0)] = sum;
}

double3 field_at(global const double *field, int row, int at, double2 f) {
    double3 below = mix(vload3(at, field), vload3(at + 1, field), f.x);
    return mix(below, mix(vload3(at + row, field), vload3(at + row + 1, field), f.x), f.y);
}

// The Boris push of a plasma's particles through the fields of a periodic plane, which has side + 1 nodes a row.
kernel void boris(global double2 *positions, global double *velocities, global const double *electric,
                  global const double *magnetic, int side, double step) {
    size_t particle = get_global_id(0);
    double2 position = positions[particle], cell = floor(position);
    int at = (int)cell.y * (side + 1) + (int)cell.x;
    double3 kick = 0.5 * step * field_at(electric, side + 1, at, position - cell);
    double3 turn = 0.5 * step * field_at(magnetic, side + 1, at, position - cell);
    double3 v = vload3(particle, velocities) + kick;
    v += cross(v + cross(v, turn), turn) * (2 / (1 + dot(turn, turn))) + kick;
    vstore3(v, particle, velocities);
    position += step * v.xy;
    positions[particle] = position - (double)side * floor(position * (1.0 / side));
}
