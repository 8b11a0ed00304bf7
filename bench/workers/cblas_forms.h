// The forms of a dense layer that any CBLAS offers. Include the library's header first.
#pragma once

#include "layer.h"

// either picks the single or the double precision routine for T.
template <class T, class S, class D> constexpr auto either(S single, D twice) {
  if constexpr (sizeof(T) == 4)
    return single;
  else
    return twice;
}

template <class T> Form cblas_form(std::string name, Layer<T> l, Buffer<T> w, CBLAS_TRANSPOSE op) {
  const int stride = op == CblasTrans ? l.k : l.n;
  return form(name, l.y, [=] {
    either<T>(cblas_sgemm, cblas_dgemm)(CblasRowMajor, CblasNoTrans, op, l.m, l.n, l.k, 1, l.x.data(), l.k,
                                        w.data(), stride, 0, l.y.data(), l.n);
    l.bias_relu();
  });
}

template <class T> Forms cblas_forms(Layer<T> l) {
  const auto gemv = either<T>(cblas_sgemv, cblas_dgemv);
  Buffer<T> wt = l.transposed_weights();
  Forms forms = {cblas_form("gemm", l, l.w, CblasTrans), cblas_form("prepared-gemm", l, wt, CblasNoTrans)};
  if (l.m == 1) {
    forms.push_back(form("gemv", l.y, [=] {
      gemv(CblasRowMajor, CblasNoTrans, l.n, l.k, 1, l.w.data(), l.k, l.x.data(), 1, 0, l.y.data(), 1);
      l.bias_relu();
    }));
    forms.push_back(form("prepared-gemv", l.y, [=] {
      gemv(CblasRowMajor, CblasTrans, l.k, l.n, 1, wt.data(), l.n, l.x.data(), 1, 0, l.y.data(), 1);
      l.bias_relu();
    }));
  }
  return forms;
}
