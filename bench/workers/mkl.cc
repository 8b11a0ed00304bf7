#include <mkl.h>

#include "cblas_forms.h"

std::string library_version() {
  MKLVersion v;
  mkl_get_version(&v);
  return std::to_string(v.MajorVersion) + "." + std::to_string(v.UpdateVersion) + ", code for " + v.Processor;
}

template <class T> Form packed_form(Layer<T> l) {
  size_t bytes = either<T>(cblas_sgemm_pack_get_size, cblas_dgemm_pack_get_size)(CblasBMatrix, l.m, l.n, l.k);
  Buffer<T> packed(bytes / sizeof(T) + 1);
  either<T>(cblas_sgemm_pack, cblas_dgemm_pack)(CblasRowMajor, CblasBMatrix, CblasTrans, l.m, l.n, l.k, 1,
                                                l.w.data(), l.k, packed.data());
  return form("prepared-pack", l.y, [=] {
    either<T>(cblas_sgemm_compute, cblas_dgemm_compute)(CblasRowMajor, CblasNoTrans, CblasPacked, l.m, l.n, l.k,
                                                        l.x.data(), l.k, packed.data(), l.k, 0, l.y.data(), l.n);
    l.bias_relu();
  });
}

// add_jit_form adds nothing where MKL declines to generate code and would run plain gemm.
template <class T> void add_jit_form(Forms &forms, std::string name, Layer<T> l, Buffer<T> w, MKL_TRANSPOSE op) {
  void *handle = nullptr;
  auto status = either<T>(mkl_cblas_jit_create_sgemm, mkl_cblas_jit_create_dgemm)(
      &handle, MKL_ROW_MAJOR, MKL_NOTRANS, op, l.m, l.n, l.k, 1, l.k, op == MKL_TRANS ? l.k : l.n, 0, l.n);
  std::shared_ptr<void> jitter(handle, mkl_jit_destroy);
  if (status != MKL_JIT_SUCCESS) return;
  auto kernel = either<T>(mkl_jit_get_sgemm_ptr, mkl_jit_get_dgemm_ptr)(handle);
  forms.push_back(form(name, l.y, [=] {
    kernel(jitter.get(), l.x.data(), w.data(), l.y.data());
    l.bias_relu();
  }));
}

template <class T> Forms dense_forms(Layer<T> l) {
  Forms forms = cblas_forms(l);
  forms.push_back(packed_form(l));
  add_jit_form(forms, "jit", l, l.w, MKL_TRANS);
  add_jit_form(forms, "prepared-jit", l, l.transposed_weights(), MKL_NOTRANS);
  return forms;
}

template <class T> Forms normal_forms(int count) {
  using Choice = std::pair<std::string, int>;
  const Choice generators[] = {{"ARS5", VSL_BRNG_ARS5},           {"MCG31", VSL_BRNG_MCG31},
                               {"MCG59", VSL_BRNG_MCG59},         {"MT19937", VSL_BRNG_MT19937},
                               {"MT2203", VSL_BRNG_MT2203},       {"R250", VSL_BRNG_R250},
                               {"SFMT19937", VSL_BRNG_SFMT19937}, {"Philox", VSL_BRNG_PHILOX4X32X10}};
  const Choice methods[] = {{"ICDF", VSL_RNG_METHOD_GAUSSIAN_ICDF}, {"BoxMuller2", VSL_RNG_METHOD_GAUSSIAN_BOXMULLER2}};
  Buffer<T> out(count);
  Forms forms;
  for (const Choice &generator : generators) {
    VSLStreamStatePtr handle;
    if (vslNewStream(&handle, generator.second, 20220112) != VSL_STATUS_OK) continue;
    std::shared_ptr<void> stream(handle, [](void *s) { vslDeleteStream(&s); });
    for (const Choice &method : methods)
      forms.push_back(form(generator.first + "-" + method.first, out, [=, id = method.second] {
        either<T>(vsRngGaussian, vdRngGaussian)(id, stream.get(), count, out.data(), 0, 1);
      }));
  }
  return forms;
}

Forms setup(const std::string &kind, std::istream &args) {
  if (kind == "layer") return layer_forms(args, [](auto layer) { return dense_forms(layer); });
  std::string precision;
  int count;
  args >> precision >> count;
  return precision == "float32" ? normal_forms<float>(count) : normal_forms<double>(count);
}
