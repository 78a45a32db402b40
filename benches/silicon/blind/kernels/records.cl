// Codes, tables, graphs and learning.

#define STATES 64

// Viterbi's forward pass, a group to each sequence: the last scores, and every state's best predecessor at each step.
kernel void viterbi(global float *last, global uchar *predecessors, global const uchar *symbols,
                    global const float *transitions, global const float *emissions, int steps) {
    local float moves[STATES][STATES], scores[STATES];
    int state = get_local_id(0), first = get_group_id(0) * steps;
    for (int from = 0; from < STATES; from++) moves[from][state] = transitions[from * STATES + state];
    float score = 0;
    for (int step = first; step < first + steps; step++) {
        scores[state] = score;
        barrier(CLK_LOCAL_MEM_FENCE);
        float best = -INFINITY;
        int best_from = 0;
        for (int from = 0; from < STATES; from++) {
            float candidate = scores[from] + moves[from][state];
            if (candidate > best) best = candidate, best_from = from;
        }
        score = best + emissions[symbols[step] * STATES + state];
        predecessors[step * STATES + state] = best_from;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    last[get_global_id(0)] = score;
}

#define PRIME 3329
#define PRIME_INVERSE -3327

short montgomery(int product) { return (product - (short)((short)product * PRIME_INVERSE) * PRIME) >> 16; }

// The number-theoretic transform of lattice cryptography, in place, on polynomials of 256 coefficients.
kernel void ntt(global short *polynomials, global const short *roots) {
    local short a[256];
    int l = get_local_id(0);
    global short *own = polynomials + get_group_id(0) * 256;
    a[l] = own[l];
    a[l + 128] = own[l + 128];
    for (int level = 7; level >= 1; level--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int span = 1 << level, block = l >> level, at = l + block * span;
        short product = montgomery(roots[(128 >> level) + block] * a[at + span]);
        a[at + span] = a[at] - product;
        a[at] += product;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    own[l] = a[l];
    own[l + 128] = a[l + 128];
}

#define LONGEST_CODE 10

// Decodes a chunk of Huffman codes to each work-item, by a table of the symbol and length for every 10 bits.
kernel void huffman(global uint *text, global const uint *stream, global const uint *starts,
                    global const uchar2 *table, int words) {
    int chunk = get_global_id(0), held = 0;
    global const uint *next = stream + starts[chunk];
    ulong window = 0;
    for (int i = 0; i < words; i++) {
        uint word = 0;
        for (int byte = 0; byte < 4; byte++) {
            if (held < LONGEST_CODE) {
                window |= (ulong)*next++ << (32 - held);
                held += 32;
            }
            uchar2 code = table[window >> (64 - LONGEST_CODE)];
            word |= (uint)code.x << 8 * byte;
            window <<= code.y;
            held -= code.y;
        }
        text[chunk * words + i] = word;
    }
}

// A query's distance to vectors that are product-quantised to 16 bytes, as a sum of entries of its table.
kernel void quantised_search(global float *distances, global const uint4 *codes, global const float *table, int each) {
    local float parts[16 * 256];
    int l = get_local_id(0), size = get_local_size(0), first = get_group_id(0) * size * each;
    for (int i = l; i < 16 * 256; i += size) parts[i] = table[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = first + l; i < first + size * each; i += size) {
        uint4 code = codes[i];
        uint words[4] = {code.x, code.y, code.z, code.w};
        float sum = 0;
        for (int part = 0; part < 16; part++) sum += parts[part * 256 + (words[part / 4] >> part % 4 * 8 & 255)];
        distances[i] = sum;
    }
}

// A warehouse query on columns: each group's sum of price times discount, over the small orders of one year.
kernel void revenue(global ulong *sums, global const ushort *days, global const uchar *discounts,
                    global const uchar *quantities, global const uint *prices, int first_day, int each) {
    local ulong partial[256];
    int l = get_local_id(0);
    ulong sum = 0;
    for (int i = 0; i < each; i++) {
        int row = (get_group_id(0) * each + i) * 256 + l;
        if (days[row] < first_day || days[row] >= first_day + 365) continue;
        if (discounts[row] >= 5 && discounts[row] <= 7 && quantities[row] < 24)
            sum += (ulong)prices[row] * discounts[row];
    }
    partial[l] = sum;
    for (int span = 128; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < span) partial[l] += partial[l + span];
    }
    if (l == 0) sums[get_group_id(0)] = partial[0];
}

// A round of Jones and Plassmann: a node that outranks its uncoloured neighbours takes the lowest free colour.
kernel void colour_graph(global int *next, global const int *colours, global const uint *ranks,
                         global const uint *starts, global const uint *neighbours) {
    int node = get_global_id(0), colour = colours[node];
    if (colour < 0) {
        uint rank = ranks[node], taken = 0;
        bool is_first = true;
        for (uint i = starts[node], end = starts[node + 1]; i < end && is_first; i++) {
            uint other = neighbours[i];
            if (colours[other] >= 0) taken |= 1u << colours[other];
            else is_first = ranks[other] <= rank;
        }
        if (is_first) colour = 31 - clz(~taken & (taken + 1));
    }
    next[node] = colour;
}

void turn_pairs(global half *head, int i, float4 cosine, float4 sine) {
    float4 a = vloada_half4(i, head), b = vloada_half4(i + 16, head);
    vstorea_half4(a * cosine - b * sine, i, head);
    vstorea_half4(b * cosine + a * sine, i + 16, head);
}

// Rotary position embedding, in place, of a transformer's queries and keys, with 128 halves to a head.
kernel void rotary(global half *queries, global half *keys, global const uint *positions,
                   global const float4 *cosines, global const float4 *sines) {
    int i = get_global_id(0), token = get_global_id(2), at = positions[token] * 16 + i;
    size_t head = (token * get_global_size(1) + get_global_id(1)) * 128;
    float4 cosine = cosines[at], sine = sines[at];
    turn_pairs(queries + head, i, cosine, sine);
    turn_pairs(keys + head, i, cosine, sine);
}
