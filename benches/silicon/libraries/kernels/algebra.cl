// Linear algebra beyond the plain product.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// One query to a work-item, with keys and values staged 32 at a time and a running softmax.
kernel void attention(global float4 *out, global const float4 *queries, global const float4 *keys,
                      global const float4 *values, int length) {
    local float4 key_tile[32][4], value_tile[32][4];
    const int id = get_local_id(0), row = get_global_id(0), head = get_group_id(0) / 4 * length * 4;
    float4 query[4], blend[4];
    for (int d = 0; d < 4; d++) query[d] = queries[row * 4 + d], blend[d] = 0;
    float top = -INFINITY, total = 0;
    for (int base = 0; base < length; base += 32) {
        barrier(CLK_LOCAL_MEM_FENCE);
        key_tile[id / 4][id % 4] = keys[head + base * 4 + id];
        value_tile[id / 4][id % 4] = values[head + base * 4 + id];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 32; j++) {
            float score = 0;
            for (int d = 0; d < 4; d++) score += dot(query[d], key_tile[j][d]);
            const float new_top = fmax(top, score), fade = native_exp(top - new_top);
            const float weight = native_exp(score - new_top);
            for (int d = 0; d < 4; d++) blend[d] = blend[d] * fade + weight * value_tile[j][d];
            total = total * fade + weight;
            top = new_top;
        }
    }
    for (int d = 0; d < 4; d++) out[row * 4 + d] = blend[d] / total;
}

// The matrix is stored by columns, and the vector goes through local memory.
kernel __attribute__((reqd_work_group_size(128, 1, 1)))
void gemv_columns(global float *y, global const float *restrict a, global const float *restrict x, int rows,
                  int columns, int x_step) {
    local float part[128];
    const int id = get_local_id(0), row = get_global_id(0), whole = columns - columns % 128;
    float sum = 0;
    for (int base = 0; base < whole; base += 128) {
        part[id] = x[(base + id) * x_step];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (row < rows)
            for (int outer = 0; outer < 128; outer += 32)
#pragma unroll
                for (int k = 0; k < 32; k++) sum += a[(base + outer + k) * rows + row] * part[outer + k];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row >= rows) return;
    for (int k = whole; k < columns; k++) sum += a[k * rows + row] * x[k * x_step];
    y[row] = sum;
}

// Each work-item factorises a matrix of its own, in a private array.
kernel void cholesky(global double *matrices) {
    const size_t id = get_global_id(0), count = get_global_size(0);
    double m[8][8];
    for (int i = 0; i < 8; i++)
        for (int j = 0; j <= i; j++) m[i][j] = matrices[(i * (i + 1) / 2 + j) * count + id] + (i == j ? 8 : 0);
    for (int j = 0; j < 8; j++) {
        for (int k = 0; k < j; k++) m[j][j] -= m[j][k] * m[j][k];
        m[j][j] = sqrt(m[j][j]);
        for (int i = j + 1; i < 8; i++) {
            for (int k = 0; k < j; k++) m[i][j] -= m[i][k] * m[j][k];
            m[i][j] /= m[j][j];
        }
    }
    for (int i = 0; i < 8; i++)
        for (int j = 0; j <= i; j++) matrices[(i * (i + 1) / 2 + j) * count + id] = m[i][j];
}

// A quantised layer: four outputs to a work-item, from signed bytes.
kernel void gemm_bytes(global char4 *out, global const char4 *inputs, global const char4 *weights, int depth) {
    const int column = get_global_id(0), row = get_global_id(1), columns = get_global_size(0);
    int4 sum = 0;
    for (int k = 0; k < depth / 4; k++) {
        const int4 in = convert_int4(inputs[row * (depth / 4) + k]);
        global const char4 *w = weights + 4 * k * columns + column;
        sum += in.x * convert_int4(w[0]) + in.y * convert_int4(w[columns]);
        sum += in.z * convert_int4(w[2 * columns]) + in.w * convert_int4(w[3 * columns]);
    }
    out[row * columns + column] = convert_char4_sat(sum >> 10);
}

// The first stage of a reduction on a small grid, whose work-items stride through the vectors.
kernel void dot_product(global double *parts, global const double *x, global const double *y, ulong n) {
    local double sums[256];
    const uint id = get_local_id(0);
    double sum = 0;
    for (ulong i = get_global_id(0); i < n; i += get_global_size(0)) sum += x[i] * y[i];
    sums[id] = sum;
    for (uint active = 128; active > 0; active >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active) sums[id] += sums[id + active];
    }
    if (id == 0) parts[get_group_id(0)] = sums[0];
}

// Each work-item solves a tridiagonal system, and keeps the forward sweep in private arrays.
kernel void tridiagonal(global float *x, global const float *lower, global const float *diagonal,
                        global const float *upper, int n) {
    const int id = get_global_id(0), count = get_global_size(0);
    float factors[128], rests[128], factor = 0, rest = 0;
    for (int i = 0; i < n; i++) {
        const int at = i * count + id;
        const float pivot = 1 / (diagonal[at] - lower[at] * factor);
        factors[i] = factor = upper[at] * pivot;
        rests[i] = rest = (x[at] - lower[at] * rest) * pivot;
    }
    float next = 0;
    for (int i = n - 1; i >= 0; i--) x[i * count + id] = next = rests[i] - factors[i] * next;
}

// Rows padded to one length and stored by columns. A negative column is padding.
kernel void spmv_padded(global double *y, global const int *columns, global const double *values,
                        global const double *x, int rows, int longest) {
    for (int row = get_global_id(0); row < rows; row += get_global_size(0)) {
        double sum = 0;
        for (int k = 0; k < longest; k++) {
            const int column = columns[k * rows + row];
            if (column >= 0) sum += values[k * rows + row] * x[column];
        }
        y[row] = sum;
    }
}
