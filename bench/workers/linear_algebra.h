// The level-3 routines and the factorizations of a CBLAS with LAPACK, on n×n float64 matrices.
// A routine that works in place first copies its input, as basin's side does.
#pragma once

#include "worker.h"

extern "C" {
void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info, size_t uplo_length);
void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
void dgeqrf_(const int *m, const int *n, double *a, const int *lda, double *tau, double *work, const int *lwork,
             int *info);
}

// level3_forms reads "ROUTINE N SIDE UPLO TRANSPOSE", with gonum's letters for the flags.
inline Forms level3_forms(std::istream &args) {
  std::string routine;
  int n;
  char s, u, t;
  args >> routine >> n >> s >> u >> t;
  const auto side = s == 'L' ? CblasLeft : CblasRight;
  const auto uplo = u == 'U' ? CblasUpper : CblasLower;
  const auto op = t == 'T' ? CblasTrans : CblasNoTrans;
  const size_t size = size_t(n) * n;
  const Buffer<double> a(size, "a"), b(size, "b"), c(size);
  const auto only = [&](auto call) { return Forms{form(routine, c, call)}; };
  if (routine == "Symm")
    return only([=] { cblas_dsymm(CblasRowMajor, side, uplo, n, n, 1, a.data(), n, b.data(), n, 0, c.data(), n); });
  if (routine == "Syrk")
    return only([=] { cblas_dsyrk(CblasRowMajor, uplo, op, n, n, 1, a.data(), n, 0, c.data(), n); });
  if (routine == "Syr2k")
    return only([=] { cblas_dsyr2k(CblasRowMajor, uplo, op, n, n, 1, a.data(), n, b.data(), n, 0, c.data(), n); });
  const auto triangular = routine == "Trmm" ? cblas_dtrmm : cblas_dtrsm;
  return only([=] {
    std::copy_n(b.data(), size, c.data());
    triangular(CblasRowMajor, side, uplo, op, CblasNonUnit, n, n, 1, a.data(), n, c.data(), n);
  });
}

// factorization_forms reads "NAME N". The operand is by columns, LAPACK's own layout, and so is the result.
inline Forms factorization_forms(std::istream &args) {
  std::string name;
  int n;
  args >> name >> n;
  const size_t size = size_t(n) * n;
  const int work_size = 256 * n;
  const Buffer<double> a(size, "a"), factors(size), tau(n), work(work_size);
  const Buffer<int> pivots(n);
  const auto in_place = [&](std::string routine, auto factorize) {
    return form(routine, factors, [=] {
      int info;
      std::copy_n(a.data(), size, factors.data());
      factorize(factors.data(), &info);
    });
  };
  if (name == "Cholesky")
    return {in_place("potrf-lower", [=](double *f, int *info) { dpotrf_("L", &n, f, &n, info, 1); }),
            in_place("potrf-upper", [=](double *f, int *info) { dpotrf_("U", &n, f, &n, info, 1); })};
  if (name == "LU") return {in_place("getrf", [=](double *f, int *info) { dgetrf_(&n, &n, f, &n, pivots.data(), info); })};
  return {in_place("geqrf", [=](double *f, int *info) { dgeqrf_(&n, &n, f, &n, tau.data(), work.data(), &work_size, info); })};
}
