// Dynamic programming, table look-ups and random walks.

kernel void edit_distance(global uint *out, global const uchar *words, global const uchar *query, int length) {
    uint row[17], id = get_global_id(0), n = get_global_size(0);
    for (int j = 0; j <= 16; j++) row[j] = j;
    for (int i = 0; i < length; i++) {
        uchar letter = words[i * n + id];
        uint diagonal = row[0]++;
        for (int j = 1; j <= 16; j++) {
            uint best = min(min(row[j], row[j - 1]) + 1, diagonal + (letter != query[j - 1]));
            diagonal = row[j];
            row[j] = best;
        }
    }
    out[id] = row[16];
}

// One step of Floyd and Warshall. Row and column `via` never change in it.
kernel void shortest_paths(global uint *distance, int via) {
    int to = get_global_id(0), from = get_global_id(1), n = get_global_size(0);
    uint through = distance[from * n + via] + distance[via * n + to];
    if (through < distance[from * n + to]) distance[from * n + to] = through;
}

// The cheapest way down a strip of 128 columns, moving at most one column a row.
kernel void cheapest_descent(global int *out, global const int *cost, int rows) {
    local int above[128];
    int id = get_local_id(0), n = get_global_size(0), best = 0;
    for (int row = 0; row < rows; row++) {
        above[id] = best;
        barrier(CLK_LOCAL_MEM_FENCE);
        best = min(best, min(above[max(id - 1, 0)], above[min(id + 1, 127)])) + cost[row * n + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = best;
}

kernel void crc32(global uint *out, global const uint *data, int words) {
    local uint table[256];
    uint entry = get_local_id(0), crc = ~0u;
    for (int bit = 0; bit < 8; bit++) entry = (entry >> 1) ^ (entry & 1 ? 0xEDB88320 : 0);
    table[get_local_id(0)] = entry;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < words; i++) {
        crc ^= data[i * get_global_size(0) + get_global_id(0)];
        for (int k = 0; k < 4; k++) crc = (crc >> 8) ^ table[crc & 255];
    }
    out[get_global_id(0)] = ~crc;
}

// Trilinear look-up in a colour cube of 17 points a side.
kernel void grade_colours(global float4 *out, global const uchar4 *pixels, global const float4 *cube) {
    float4 at = convert_float4(pixels[get_global_id(0)]) / 16.0f, corner = floor(at), part = at - corner;
    global const float4 *p = cube + ((int)corner.z * 17 + (int)corner.y) * 17 + (int)corner.x;
    float4 near = mix(mix(p[0], p[1], part.x), mix(p[17], p[18], part.x), part.y);
    float4 far = mix(mix(p[289], p[290], part.x), mix(p[306], p[307], part.x), part.y);
    out[get_global_id(0)] = mix(near, far, part.z);
}

float uniform_random(uint *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return ((*state >> 8) + 1) * 0x1p-24f;
}

kernel void random_walk(global float *out, global const uint *seeds, int steps) {
    uint state = seeds[get_global_id(0)] | 1;
    float price = 1, sum = 0;
    for (int s = 0; s < steps; s++) {
        float radius = sqrt(-2 * log(uniform_random(&state)));
        price *= exp(0.02f * radius * cos(2 * M_PI_F * uniform_random(&state)));
        sum += price;
    }
    out[get_global_id(0)] = sum / steps;
}
