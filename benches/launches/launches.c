// Launches a tiny kernel many times. Usage: launches queued|waited|churn COUNT

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { ITEMS = 64, LAUNCHES_OF_A_PROGRAM = 250 };

static const char *source = "kernel void count(global int *v) { v[get_global_id(0)]++; }";
static cl_context context;
static cl_command_queue queue;

static void check(cl_int code) {
    if (code != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", code);
        exit(1);
    }
}

static cl_kernel new_kernel(void) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "count", NULL);
    check(clReleaseProgram(program));
    return kernel;
}

static void launch(cl_kernel kernel, cl_mem buffer, cl_event *event) {
    size_t items = ITEMS;
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, event));
}

static cl_mem new_counters(size_t spare_bytes) {
    static char zeros[1 << 16];
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, ITEMS * sizeof(int) + spare_bytes, zeros, NULL);
}

static void expect_count(cl_mem buffer, int expected) {
    int found;
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof found, &found, 0, NULL, NULL));
    check(found == expected ? CL_SUCCESS : CL_INVALID_VALUE);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

// Prints the host's seconds, without the first launch, for which some drivers compile.
static void time_launches(int count, int waits_for_each) {
    cl_kernel kernel = new_kernel();
    cl_mem buffer = new_counters(0);
    launch(kernel, buffer, NULL);
    expect_count(buffer, 1);
    double start = seconds();
    for (int i = 0; i < count; i++) {
        launch(kernel, buffer, NULL);
        if (waits_for_each) check(clFinish(queue));
    }
    expect_count(buffer, count + 1);
    printf("%f\n", seconds() - start);
}

// Makes and releases buffers, events and programs, and prints the peak KiB after each tenth.
static void churn(int count) {
    cl_kernel kernel = new_kernel();
    for (int i = 1; i <= count; i++) {
        cl_event event;
        cl_mem buffer = new_counters(i % 997 * 61);
        launch(kernel, buffer, &event);
        expect_count(buffer, 1);
        check(clReleaseEvent(event) | clReleaseMemObject(buffer));
        if (i % LAUNCHES_OF_A_PROGRAM == 0) {
            check(clReleaseKernel(kernel));
            kernel = new_kernel();
        }
        struct rusage usage;
        if (i % (count / 10) == 0 && getrusage(RUSAGE_SELF, &usage) == 0) printf("%ld\n", usage.ru_maxrss);
    }
}

int main(int argc, char **argv) {
    if (argc != 3 || atoi(argv[2]) < 10) return 2;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    if (strcmp(argv[1], "churn") == 0) {
        churn(atoi(argv[2]));
    } else {
        time_launches(atoi(argv[2]), strcmp(argv[1], "waited") == 0);
    }
}
