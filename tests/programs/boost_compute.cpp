// Sorts, transforms, scans and reduces with Boost.Compute.

#include <algorithm>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <cstdio>
#include <numeric>
#include <vector>

namespace compute = boost::compute;

int main() {
    std::vector<int> expected(5000);
    for (size_t i = 0; i < expected.size(); i++) expected[i] = int(i * 7919 % 1013) - 500;

    compute::vector<int> values(expected.begin(), expected.end()), sums(values.size());
    compute::sort(values.begin(), values.end());
    compute::transform(values.begin(), values.end(), values.begin(), compute::_1 * 3 + 1);
    compute::inclusive_scan(values.begin(), values.end(), sums.begin());
    int total = 0;
    compute::reduce(values.begin(), values.end(), &total);
    std::vector<int> found(sums.size());
    compute::copy(sums.begin(), sums.end(), found.begin());

    std::sort(expected.begin(), expected.end());
    for (int &value : expected) value = value * 3 + 1;
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    std::puts(found == expected && total == expected.back() ? "right" : "wrong");
}
