// Steps of graph algorithms, and particles with neighbour lists.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void page_rank(global float *next, global const uint *starts, global const uint *sources,
                      global const float *rank) {
    uint node = get_global_id(0), end = starts[node + 1];
    float sum = 0;
    for (uint i = starts[node]; i < end; i++) {
        uint from = sources[i];
        sum += rank[from] / (starts[from + 1] - starts[from]);
    }
    next[node] = 0.15f + 0.85f * sum;
}

kernel void relax_edges(global uint *next, global const uint *distance, global const uint2 *ends,
                        global const uint *lengths) {
    uint2 edge = ends[get_global_id(0)];
    uint through = distance[edge.x] + lengths[get_global_id(0)];
    if (through < distance[edge.y]) atomic_min(&next[edge.y], through);
}

// Every node has `degree` neighbours, in rising order. A work-item intersects the lists at the ends of one edge.
kernel void triangles(global uint *counts, global const uint *neighbours, uint degree) {
    uint edge = get_global_id(0), i = 0, j = 0, found = 0;
    global const uint *left = neighbours + edge / degree * degree, *right = neighbours + neighbours[edge] * degree;
    while (i < degree && j < degree) {
        uint a = left[i], b = right[j];
        found += a == b;
        i += a <= b;
        j += b <= a;
    }
    counts[edge] = found;
}

kernel void lennard_jones(global double *energy, global const double4 *atoms, global const uint *neighbours, int count) {
    int i = get_global_id(0), n = get_global_size(0);
    double4 self = atoms[i];
    double sum = 0;
    for (int k = 0; k < count; k++) {
        double4 d = atoms[(i + neighbours[k * n + i]) % n] - self;
        double square = d.x * d.x + d.y * d.y + d.z * d.z + 0.5;
        if (square < 1.2) {
            double sixth = 1 / (square * square * square);
            sum += sixth * (sixth - 1);
        }
    }
    energy[i] = sum;
}
