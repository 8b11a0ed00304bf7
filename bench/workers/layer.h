// The operands of y = relu(x·wᵀ + bias), shared by the workers that compute it.
// A form's name starts with "prepared" if it works on w before the timing starts.
#pragma once

#include "worker.h"

#ifdef __AVX512F__
#include <immintrin.h>

inline void masked_bias_relu(float *y, const float *bias, unsigned mask) {
  __m512 z = _mm512_maskz_loadu_ps(mask, y) + _mm512_maskz_loadu_ps(mask, bias);
  _mm512_mask_storeu_ps(y, mask, _mm512_max_ps(_mm512_setzero_ps(), z));
}

inline void masked_bias_relu(double *y, const double *bias, unsigned mask) {
  __m512d z = _mm512_maskz_loadu_pd(mask, y) + _mm512_maskz_loadu_pd(mask, bias);
  _mm512_mask_storeu_pd(y, mask, _mm512_max_pd(_mm512_setzero_pd(), z));
}
#endif

struct Shape {
  int m, n, k;
};

template <class T> struct Layer : Shape {
  Buffer<T> x, w, bias, y; // row-major: m×k, n×k, n, m×n

  explicit Layer(Shape s)
      : Shape(s), x(size_t(m) * k, "x"), w(size_t(n) * k, "w"), bias(n, "bias"), y(size_t(m) * n) {}

  Buffer<T> transposed_weights() const {
    Buffer<T> wt(w.size);
    for (size_t j = 0; j < size_t(n); j++)
      for (size_t p = 0; p < size_t(k); p++) wt.data()[p * n + j] = w.data()[j * k + p];
    return wt;
  }

  // bias_relu is the pass that follows a plain product. Its tails are masked where the CPU can.
  void bias_relu() const {
    const T *__restrict b = bias.data();
    const int columns = n;
    for (T *__restrict row = y.data(), *end = row + y.size; row < end; row += columns) {
      int j = 0;
#ifdef __AVX512F__
      for (; j + int(64 / sizeof(T)) <= columns; j += 64 / sizeof(T)) masked_bias_relu(row + j, b + j, ~0u);
      if (j < columns) masked_bias_relu(row + j, b + j, (1u << (columns - j)) - 1);
#else
      for (; j < columns; j++) row[j] = std::max(row[j] + b[j], T(0));
#endif
    }
  }
};

// layer_forms reads "PRECISION M N K" and passes the layer to forms_of.
template <class FormsOf> Forms layer_forms(std::istream &args, FormsOf forms_of) {
  std::string precision;
  Shape s;
  args >> precision >> s.m >> s.n >> s.k;
  return precision == "float32" ? forms_of(Layer<float>(s)) : forms_of(Layer<double>(s));
}
