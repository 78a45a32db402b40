// Multiplies matrices of awkward sizes, and takes a dot product, with CLBlast.

#include <clblast_c.h>
#include <stdio.h>

#include "first_device.h"

enum { M = 70, N = 45, K = 33 };
static float a[M][K], b[K][N], c[M][N];

int main(void) {
    // Small whole numbers, so that every order of summing gives the same result.
    for (int i = 0; i < M * K; i++) a[i / K][i % K] = i % 7 - 3;
    for (int i = 0; i < K * N; i++) b[i / N][i % N] = i % 5 - 1;
    float dot = 0;

    open_first_device();
    cl_mem left = upload(a, sizeof a), right = upload(b, sizeof b), product = upload(c, sizeof c);
    cl_mem result = upload(&dot, sizeof dot);
    int wrong = CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, M, N, K, 2, left, 0, K,
                             right, 0, N, 0, product, 0, N, &queue, NULL);
    wrong |= CLBlastSdot(M * K, result, 0, left, 0, 1, left, 0, 1, &queue, NULL);
    wrong |= download(product, c, sizeof c) | download(result, &dot, sizeof dot);

    for (int i = 0; i < M; i++) {
        for (int k = 0; k < K; k++) {
            dot -= a[i][k] * a[i][k];
            for (int j = 0; j < N; j++) c[i][j] -= 2 * a[i][k] * b[k][j];
        }
        for (int j = 0; j < N; j++) wrong |= c[i][j] != 0;
    }
    puts(wrong || dot != 0 ? "wrong" : "right");
}
