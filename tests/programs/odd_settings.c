// Sets up its process in ways that a driver must not mind, and then launches a kernel.

#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "first_device.h"

static const char *source =
    "kernel void k(global float *v) { printf(\"kernel\\n\"); v[0] += v[0]; v[1] = (1 + v[1]) * 0x1.555556p-2f; }";

int main(void) {
    signal(SIGCHLD, SIG_IGN);
    fesetround(FE_TOWARDZERO);
#ifdef __SSE__
    const unsigned flush_denormals = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_denormals);
#endif

    float values[] = {0x1p-149f, -0x1p-30f};
    size_t one = 1;
    open_first_device();
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS) return 1;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = upload(values, sizeof values);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);

    printf("host\n");
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
    if (download(buffer, values, sizeof values) != CL_SUCCESS) return 1;
    fesetenv(FE_DFL_ENV);
    printf("%a %a\n", values[0], values[1]);
}
