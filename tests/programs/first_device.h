// A context and a queue on the first GPU.

#include <CL/cl.h>

static cl_context context;
static cl_command_queue queue;

static void open_first_device(void) {
    cl_device_id device;
    context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, NULL);
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
}

static cl_mem upload(void *data, size_t bytes) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data, NULL);
}

static cl_int download(cl_mem buffer, void *data, size_t bytes) {
    return clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL);
}
