// Solves a sparse system by conjugate gradients with ViennaCL.

#include <cmath>
#include <cstdio>
#include <map>
#include <vector>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/vector.hpp>

int main() {
    const unsigned size = 300;
    std::vector<std::map<unsigned, double>> rows(size);
    std::vector<double> expected(size), right_side(size), found(size);
    for (unsigned i = 0; i < size; i++) {
        rows[i][i] = 6;
        rows[i][(i + 1) % size] = rows[i][(i + size - 1) % size] = -1;
        expected[i] = std::sin(i * i);
    }
    for (unsigned i = 0; i < size; i++)
        for (auto entry : rows[i]) right_side[i] += entry.second * expected[entry.first];

    viennacl::compressed_matrix<double> matrix(size, size);
    viennacl::vector<double> vector(size);
    viennacl::copy(rows, matrix);
    viennacl::copy(right_side, vector);
    viennacl::vector<double> solution = viennacl::linalg::solve(matrix, vector, viennacl::linalg::cg_tag(1e-10));
    viennacl::copy(solution, found);

    bool right = true;
    for (unsigned i = 0; i < size; i++) right &= std::abs(found[i] - expected[i]) < 1e-8;
    std::puts(right ? "right" : "wrong");
}
