// Uses USM, a reduction, sub-groups, local memory with barriers, buffers and a specialisation constant.

#include <cstdio>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

constexpr int N = 1024, GROUP = 128;
constexpr sycl::specialization_id<int> factor{1};

static bool unified_memory(sycl::queue &queue, const int *in) {
    float *device = sycl::malloc_device<float>(N, queue), found[N];
    auto filled = queue.fill(device, 0.5f, N);
    auto computed = queue.parallel_for(N, filled, [=](sycl::id<1> i) { device[i] += sycl::sqrt(float(in[i] * in[i])); });
    queue.copy(device, found, N, computed).wait();
    sycl::free(device, queue);
    return std::equal(in, in + N, found, [](int x, float y) { return std::abs(x + 0.5f - y) < 1e-3f; });
}

static bool reduction(sycl::queue &queue, const int *in, int *out) {
    *out = 0;
    auto sum = sycl::reduction(out, sycl::plus<>());
    queue.parallel_for(sycl::range(N), sum, [=](sycl::id<1> i, auto &total) { total += in[i]; }).wait();
    return *out == N * (N - 1) / 2;
}

static bool sub_groups(sycl::queue &queue, const int *in, int *out) {
    queue.parallel_for(sycl::nd_range<1>(N, GROUP), [=](sycl::nd_item<1> item) {
        auto warp = item.get_sub_group();
        int i = item.get_global_id(0);
        out[i] = sycl::inclusive_scan_over_group(warp, in[i], sycl::plus<>()) + sycl::permute_group_by_xor(warp, in[i], 1);
    }).wait();
    int size = queue.get_device().get_info<sycl::info::device::sub_group_sizes>()[0];
    for (int i = 0; i < N; i++)
        if (out[i] != std::accumulate(in + i / size * size, in + i + 1, i ^ 1)) return false;
    return true;
}

static bool barriers(sycl::queue &queue, const int *in, int *out) {
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> tile(GROUP, handler);
        handler.parallel_for(sycl::nd_range<1>(N, GROUP), [=](sycl::nd_item<1> item) {
            tile[item.get_local_id(0)] = in[item.get_global_id(0)];
            sycl::group_barrier(item.get_group());
            out[item.get_global_id(0)] = tile[GROUP - 1 - item.get_local_id(0)];
        });
    }).wait();
    return std::equal(in, in + N, out, [](int x, int y) { return y == (x ^ (GROUP - 1)); });
}

static bool buffers(sycl::queue &queue) {
    sycl::buffer<int, 2> table({5, 7});
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor cells(table, handler, sycl::write_only);
        handler.set_specialization_constant<factor>(10);
        handler.parallel_for(table.get_range(), [=](sycl::item<2> at, sycl::kernel_handler constants) {
            cells[at] = at[0] * constants.get_specialization_constant<factor>() + at[1];
        });
    });
    return sycl::host_accessor(table)[4][6] == 46;
}

int main() {
    sycl::queue queue(sycl::gpu_selector_v);
    int *in = sycl::malloc_shared<int>(N, queue), *out = sycl::malloc_host<int>(N, queue);
    std::iota(in, in + N, 0);
    const char *wrong = !unified_memory(queue, in)    ? "unified memory"
                        : !reduction(queue, in, out)  ? "reduction"
                        : !sub_groups(queue, in, out) ? "sub-groups"
                        : !barriers(queue, in, out)   ? "barriers"
                        : !buffers(queue)             ? "buffers"
                                                      : nullptr;
    std::puts(wrong ? wrong : "right");
}
