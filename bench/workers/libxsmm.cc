// LIBXSMM is column-major, so it computes yᵀ = w·xᵀ: its A is the weights and its m is our n.
#include <libxsmm.h>

#include "layer.h"

std::string library_version() {
  libxsmm_init();
  return std::string(LIBXSMM_VERSION) + ", target " + libxsmm_get_target_arch();
}

template <class T> constexpr libxsmm_datatype type = sizeof(T) == 4 ? LIBXSMM_DATATYPE_F32 : LIBXSMM_DATATYPE_F64;

// Panel is the generated code for a run of y's columns. The fused product, with bias and
// ReLU, exists in float32 only.
struct Panel {
  int first;
  libxsmm_meltwfunction_unary transpose;
  libxsmm_gemmfunction plain;
  libxsmm_gemmfunction_ext fused;
};

template <class T> Panel generate(const Layer<T> &l, int first, int width) {
  const auto t = type<T>;
  const auto shape = libxsmm_create_gemm_shape(width, l.m, l.k, width, l.k, l.n, t, t, t, t);
  Panel p = {first};
  p.transpose = libxsmm_dispatch_meltw_unary(LIBXSMM_MELTW_TYPE_UNARY_TRANSFORM_NORM_TO_NORMT,
                                             libxsmm_create_meltw_unary_shape(l.k, width, l.k, width, t, t, t), 0);
  p.plain = libxsmm_dispatch_gemm(shape, LIBXSMM_GEMM_FLAG_BETA_0, 0);
  if (!p.transpose || !p.plain) throw std::runtime_error("no kernel for this shape");
  if (sizeof(T) == 8) return p;
  libxsmm_gemm_ext_unary_argops relu = {};
  relu.ldcp = l.n;
  relu.cp_unary_type = LIBXSMM_MELTW_TYPE_UNARY_RELU;
  const libxsmm_gemm_ext_binary_postops bias = {l.n, t, LIBXSMM_MELTW_TYPE_BINARY_ADD,
                                                LIBXSMM_MELTW_FLAG_BINARY_BCAST_COL_IN_0};
  p.fused = libxsmm_dispatch_brgemm_ext(shape, LIBXSMM_GEMM_FLAG_BETA_0, 0, {LIBXSMM_GEMM_BATCH_REDUCE_NONE}, relu, bias);
  return p;
}

template <class T> void transpose(const Layer<T> &l, const Panel &p, T *wt) {
  libxsmm_meltw_unary_param args;
  args.in.primary = l.w.data() + size_t(p.first) * l.k;
  args.out.primary = wt;
  p.transpose(&args);
}

template <class Args, class T> Args operands(const Layer<T> &l, int first, T *weights) {
  Args args;
  args.a.primary = weights;
  args.b.primary = l.x.data();
  args.c.primary = l.y.data() + first;
  return args;
}

template <class T> void multiply(const Layer<T> &l, const Panel &p, T *wt) {
  if (p.fused) {
    auto args = operands<libxsmm_gemm_ext_param>(l, p.first, wt);
    args.d.primary = l.bias.data() + p.first;
    p.fused(&args);
  } else {
    auto args = operands<libxsmm_gemm_param>(l, p.first, wt);
    p.plain(&args);
  }
}

// panel_form multiplies by transposed panels of the weights, each of the given width.
template <bool prepared, class T> Form panel_form(std::string name, Layer<T> l, int width) {
  Buffer<T> wt(l.w.size);
  std::vector<Panel> panels;
  for (int first = 0; first < l.n; first += width) {
    panels.push_back(generate(l, first, std::min(width, l.n - first)));
    transpose(l, panels.back(), wt.data() + size_t(first) * l.k);
  }
  return form(prepared ? "prepared-" + name : name, l.y, [=] {
    for (const Panel &p : panels) {
      // Without preparation, one buffer serves every panel and stays in cache.
      T *panel = wt.data() + (prepared ? size_t(p.first) * l.k : 0);
      if (!prepared) transpose(l, p, panel);
      multiply(l, p, panel);
    }
    if (!panels[0].fused) l.bias_relu();
  });
}

template <class T> void add_transposing_form(Forms &forms, Layer<T> l) {
  const auto t = type<T>;
  auto kernel = libxsmm_dispatch_gemm(libxsmm_create_gemm_shape(l.n, l.m, l.k, l.k, l.k, l.n, t, t, t, t),
                                      LIBXSMM_GEMM_FLAG_BETA_0 | LIBXSMM_GEMM_FLAG_TRANS_A, 0);
  if (!kernel) return;
  forms.push_back(form("trans-a", l.y, [=] {
    auto args = operands<libxsmm_gemm_param>(l, 0, l.w.data());
    kernel(&args);
    l.bias_relu();
  }));
}

template <class T> Forms forms_of(Layer<T> l) {
  Forms forms;
  // One kernel for the whole product has no cache blocking, and trans-a keeps w on the stack.
  if (l.w.size * sizeof(T) <= 2 << 20) {
    forms = {panel_form<false>("whole", l, l.n), panel_form<true>("whole", l, l.n)};
    add_transposing_form(forms, l);
  }
  const int tile_width = 4 * 64 / sizeof(T);
  if (l.n > tile_width || forms.empty()) {
    forms.push_back(panel_form<false>("panels", l, tile_width));
    forms.push_back(panel_form<true>("panels", l, tile_width));
  }
  return forms;
}

Forms setup(const std::string &, std::istream &args) {
  return layer_forms(args, [](auto layer) { return forms_of(layer); });
}
