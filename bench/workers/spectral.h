// The largest singular values of many small matrices, by a loop over LAPACK.
#pragma once

#include <cmath>
#include <type_traits>

#include "worker.h"

extern "C" {
#define BASIN_TRIDIAGONAL(T, prefix)                                                                                   \
  void prefix##sytd2_(const char *, const int *, T *, const int *, T *, T *, T *, int *, size_t);                      \
  void prefix##sterf_(const int *, T *, T *, int *);                                                                   \
  void prefix##stebz_(const char *, const char *, const int *, const T *, const T *, const int *, const int *,         \
                      const T *, const T *, const T *, int *, int *, T *, int *, int *, T *, int *, int *, size_t,     \
                      size_t);
BASIN_TRIDIAGONAL(float, s)
BASIN_TRIDIAGONAL(double, d)
}

template <class T, class Single, class Double> constexpr auto by_type(Single single, Double twice) {
  if constexpr (std::is_same_v<T, float>)
    return single;
  else
    return twice;
}

// These call the routines that syev and syevx are made of, without their scaling and queries.
template <class T> Forms spectral_batch_forms(int count, int rows, int cols, T accuracy) {
  const int n = std::min(rows, cols), m = std::max(rows, cols);
  const bool tall = rows >= cols;
  const auto left = tall ? CblasTrans : CblasNoTrans, right = tall ? CblasNoTrans : CblasTrans;
  const Buffer<T> matrices(size_t(count) * rows * cols, "matrices"), result(count);
  const Buffer<T> g(n * n), d(n), e(n), values(n), work(4 * n);
  const Buffer<int> integers(5 * n);

  const auto by_gemm = [=](const T *a) {
    by_type<T>(cblas_sgemm, cblas_dgemm)(CblasRowMajor, left, right, n, n, m, 1, a, cols, a, cols, 0, g.data(), n);
  };
  const auto by_loops = [=](const T *a) {
    const int row = tall ? 1 : cols, term = tall ? cols : 1;
    for (int i = 0; i < n; i++)
      for (int j = i; j < n; j++) {
        T sum = 0;
        for (int k = 0; k < m; k++) sum += a[i * row + k * term] * a[j * row + k * term];
        g.data()[i * n + j] = sum;
      }
  };
  const auto by_sterf = [=] {
    int info;
    by_type<T>(ssterf_, dsterf_)(&n, d.data(), e.data(), &info);
    return d.data()[n - 1];
  };
  const auto by_stebz = [=] {
    const T unused = 0, width = accuracy * *std::max_element(d.data(), d.data() + n);
    int found, blocks, info, *ints = integers.data();
    by_type<T>(sstebz_, dstebz_)("I", "E", &n, &unused, &unused, &n, &n, &width, d.data(), e.data(), &found, &blocks,
                                 values.data(), ints, ints + n, work.data(), ints + 2 * n, &info, 1, 1);
    return values.data()[0];
  };
  const auto loop = [&](std::string name, auto gram, auto largest) {
    return form(name, result, [=] {
      for (int i = 0, info; i < count; i++) {
        gram(matrices.data() + size_t(i) * rows * cols);
        by_type<T>(ssytd2_, dsytd2_)("L", &n, g.data(), &n, d.data(), e.data(), work.data(), &info, 1);
        result.data()[i] = std::sqrt(largest());
      }
    });
  };
  return {loop("gemm-sterf", by_gemm, by_sterf), loop("gemm-stebz", by_gemm, by_stebz),
          loop("loops-sterf", by_loops, by_sterf), loop("loops-stebz", by_loops, by_stebz)};
}

// spectral_batch_forms reads "PRECISION COUNT ROWS COLUMNS ACCURACY".
inline Forms spectral_batch_forms(std::istream &args) {
  std::string precision;
  int count, rows, cols;
  double accuracy;
  args >> precision >> count >> rows >> cols >> accuracy;
  if (precision == "float32") return spectral_batch_forms<float>(count, rows, cols, accuracy);
  return spectral_batch_forms<double>(count, rows, cols, accuracy);
}
