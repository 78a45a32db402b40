// Matrix products as a tuner generates them: the tile sizes, vector widths and types are macros.
// A is stored by columns and B by rows. A group makes TILE_M x TILE_N of the result with ITEMS_M x ITEMS_N work-items.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define EACH_M (TILE_M / ITEMS_M / WIDTH)
#define EACH_N (TILE_N / ITEMS_N / WIDTH)
#define UNROLLED _Pragma("unroll") for

typedef JOIN(T, WIDTH) Vector;
typedef union { Vector whole; T parts[WIDTH]; } Parts;

inline void accumulate(Vector sums[EACH_N * WIDTH][EACH_M], const Vector a[EACH_M], const Parts b[EACH_N]) {
    UNROLLED (int n = 0; n < EACH_N * WIDTH; n++)
        UNROLLED (int m = 0; m < EACH_M; m++) sums[n][m] += a[m] * b[n / WIDTH].parts[n % WIDTH];
}

inline void stage(local Vector *tile, global const Vector *restrict from, int across, int pitch) {
    const int id = get_local_id(1) * ITEMS_M + get_local_id(0);
    UNROLLED (int part = 0; part < DEPTH * across / (ITEMS_M * ITEMS_N); part++) {
        const int at = id + part * ITEMS_M * ITEMS_N;
        tile[at] = from[at / across * pitch + at % across];
    }
}

kernel __attribute__((reqd_work_group_size(ITEMS_M, ITEMS_N, 1)))
void gemm(global Vector *c, global const Vector *restrict a, global const Vector *restrict b, int size, int depth,
          T alpha, T beta) {
    const int x = get_local_id(0), y = get_local_id(1), pitch = size / WIDTH;
    const int left = get_group_id(0) * (TILE_M / WIDTH), top = get_group_id(1) * (TILE_N / WIDTH);
    Vector sums[EACH_N * WIDTH][EACH_M], own_a[EACH_M];
    Parts own_b[EACH_N];
    UNROLLED (int n = 0; n < EACH_N * WIDTH; n++)
        UNROLLED (int m = 0; m < EACH_M; m++) sums[n][m] = 0;
#if STAGED
    local Vector tile_a[DEPTH * TILE_M / WIDTH], tile_b[DEPTH * TILE_N / WIDTH];
#define A(k, m) tile_a[(k) * (TILE_M / WIDTH) + (m)]
#define B(k, n) tile_b[(k) * (TILE_N / WIDTH) + (n)]
#else
#define A(k, m) a[(base + (k)) * pitch + left + (m)]
#define B(k, n) b[(base + (k)) * pitch + top + (n)]
#endif
    for (int base = 0; base < depth; base += DEPTH) {
#if STAGED
        stage(tile_a, a + base * pitch + left, TILE_M / WIDTH, pitch);
        stage(tile_b, b + base * pitch + top, TILE_N / WIDTH, pitch);
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        for (int outer = 0; outer < DEPTH; outer += 2)
            UNROLLED (int k = outer; k < outer + 2; k++) {
                UNROLLED (int m = 0; m < EACH_M; m++) own_a[m] = A(k, x + m * ITEMS_M);
                UNROLLED (int n = 0; n < EACH_N; n++) own_b[n].whole = B(k, y * EACH_N + n);
                accumulate(sums, own_a, own_b);
            }
#if STAGED
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    UNROLLED (int n = 0; n < EACH_N * WIDTH; n++)
        UNROLLED (int m = 0; m < EACH_M; m++) {
            const int at = ((top + y * EACH_N) * WIDTH + n) * pitch + left + x + m * ITEMS_M;
            c[at] = beta == 0 ? alpha * sums[n][m] : alpha * sums[n][m] + beta * c[at];
        }
}
