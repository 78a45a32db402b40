// Makes the mistakes that host programs make, and checks each error code.

#include <CL/cl.h>
#include <stdio.h>
#include <unistd.h>

static int failures;

#define EXPECT(code, call)                                                   \
    do {                                                                     \
        cl_int found = (call);                                               \
        if (found != (code)) {                                               \
            printf("line %d: got %d, not %s\n", __LINE__, found, #code);     \
            failures++;                                                      \
        }                                                                    \
    } while (0)

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int error;
    char bytes[256];
    EXPECT(CL_SUCCESS, clGetPlatformIDs(1, &platform, NULL));
    EXPECT(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    EXPECT(CL_SUCCESS, clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    EXPECT(CL_INVALID_VALUE, clGetDeviceInfo(device, 0x4003, sizeof bytes, bytes, NULL));

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, sizeof bytes, NULL, NULL);
    EXPECT(CL_INVALID_BUFFER_SIZE, (clCreateBuffer(context, 0, (size_t)-1, NULL, &error), error));
    EXPECT(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, buffer, CL_TRUE, 200, 100, bytes, 0, NULL, NULL));
    EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, buffer, buffer, 0, 8, 16, 0, NULL, NULL));

    clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 16, 0, NULL, NULL, NULL);
    EXPECT(CL_SUCCESS, (clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 16, 8, 0, NULL, NULL, &error), error));
    clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 8, 4, 0, NULL, NULL, &error);
    EXPECT(CL_INVALID_OPERATION, error);

    // Releasing a queue flushes it. So would any call that asks, so only the host's memory can tell.
    static volatile int arrived;
    int one = 1;
    cl_mem sent = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof one, &one, NULL);
    clEnqueueReadBuffer(queue, sent, CL_FALSE, 0, sizeof one, (void *)&arrived, 0, NULL, NULL);
    clRetainCommandQueue(queue);
    clReleaseCommandQueue(queue);
    for (int tries = 0; tries < 10000 && !arrived; tries++) usleep(1000);
    EXPECT(1, arrived);

    const char *source = "kernel void k(global float *values, float scale, local int *scratch) { values[0] = scale; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    EXPECT(CL_INVALID_PROGRAM_EXECUTABLE, (clCreateKernel(program, "k", &error), error));
    EXPECT(CL_INVALID_BUILD_OPTIONS, clBuildProgram(program, 0, NULL, "-fplugin=x.so", NULL, NULL));
    EXPECT(CL_SUCCESS, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    EXPECT(CL_INVALID_KERNEL_NAME, (clCreateKernel(program, "kk", &error), error));

    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    size_t items = 64, odd = 7;
    double wide = 2;
    float scale = 2;
    EXPECT(CL_INVALID_KERNEL_ARGS, clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 1, sizeof wide, &wide));
    EXPECT(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel, 3, sizeof scale, &scale));
    void *not_a_buffer = bytes;
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof not_a_buffer, &not_a_buffer));
    cl_mem pipe = clCreatePipe(context, 0, sizeof scale, 4, NULL, NULL);
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof pipe, &pipe));
    EXPECT(CL_SUCCESS, clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    EXPECT(CL_SUCCESS, clSetKernelArg(kernel, 1, sizeof scale, &scale));
    EXPECT(CL_SUCCESS, clSetKernelArg(kernel, 2, (size_t)1 << 32, NULL));
    EXPECT(CL_OUT_OF_RESOURCES, clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    EXPECT(CL_SUCCESS, clSetKernelArg(kernel, 2, 4, NULL));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &odd, 0, NULL, NULL));

    EXPECT(CL_SUCCESS, clReleaseMemObject(buffer));
    EXPECT(CL_INVALID_MEM_OBJECT, clReleaseMemObject(buffer));
    EXPECT(CL_INVALID_COMMAND_QUEUE, clFinish((cl_command_queue)context));
    return failures;
}
