#include <dnnl.hpp>

#include "layer.h"
#include "onednn_int8.h"

using namespace dnnl;
using tag = memory::format_tag;

static const engine cpu(engine::kind::cpu, 0);
static stream queue(cpu);

std::string library_version() {
  const version_t *v = dnnl_version();
  return std::to_string(v->major) + "." + std::to_string(v->minor) + "." + std::to_string(v->patch);
}

static memory::desc matrix(int rows, int columns, tag layout) {
  return {{rows, columns}, memory::data_type::f32, layout};
}

static primitive_attr fused_relu() {
  post_ops ops;
  ops.append_eltwise(algorithm::eltwise_relu, 0, 0);
  primitive_attr attr;
  attr.set_post_ops(ops);
  attr.set_scratchpad_mode(scratchpad_mode::user);
  return attr;
}

// primitive_form brings the weights into the layout that the primitive wants: once if the
// form is a prepared one, and otherwise in every call.
static Form primitive_form(std::string name, Layer<float> l, primitive_desc pd, memory::desc given_layout) {
  memory given(given_layout, cpu, l.w.data()), weights = given;
  reorder convert;
  if (pd.weights_desc(0) != given_layout) {
    weights = memory(pd.weights_desc(0), cpu);
    convert = reorder(given, weights);
    convert.execute(queue, given, weights);
  }
  const bool convert_each_call = convert && name.rfind("prepared", 0) != 0;
  std::vector<memory> held = {memory(pd.src_desc(0), cpu, l.x.data()), weights,
                              memory(pd.weights_desc(1), cpu, l.bias.data()),
                              memory(pd.dst_desc(0), cpu, l.y.data()), memory(pd.scratchpad_desc(), cpu)};
  // The C interface spares each call the C++ one's map of arguments.
  std::vector<dnnl_exec_arg_t> args = {{DNNL_ARG_SRC, held[0].get()},
                                       {DNNL_ARG_WEIGHTS, held[1].get()},
                                       {DNNL_ARG_BIAS, held[2].get()},
                                       {DNNL_ARG_DST, held[3].get()},
                                       {DNNL_ARG_SCRATCHPAD, held[4].get()}};
  return form(name, l.y, [=, l = l, held = held, product = primitive(pd)] {
    if (convert_each_call) {
      const dnnl_exec_arg_t ends[] = {{DNNL_ARG_FROM, given.get()}, {DNNL_ARG_TO, weights.get()}};
      dnnl_primitive_execute(convert.get(), queue.get(), 2, ends);
    }
    dnnl_primitive_execute(product.get(), queue.get(), args.size(), args.data());
  });
}

static Forms forms_of(Layer<float> l) {
  const auto x = matrix(l.m, l.k, tag::ab), y = matrix(l.m, l.n, tag::ab);
  auto by_matmul = [&](std::string name, tag layout) {
    matmul::primitive_desc pd(cpu, x, matrix(l.k, l.n, layout), matrix(1, l.n, tag::ab), y, fused_relu());
    return primitive_form(name, l, pd, matrix(l.k, l.n, tag::ba));
  };
  auto by_inner_product = [&](std::string name, tag layout) {
    inner_product_forward::primitive_desc pd(cpu, prop_kind::forward_inference, x, matrix(l.n, l.k, layout),
                                             {{l.n}, memory::data_type::f32, tag::a}, y, fused_relu());
    return primitive_form(name, l, pd, matrix(l.n, l.k, tag::ab));
  };
  return {by_matmul("matmul", tag::ba),
          by_matmul("reorder-matmul", tag::any),
          by_inner_product("inner-product", tag::ab),
          by_matmul("prepared-matmul", tag::any),
          by_matmul("prepared-plain-matmul", tag::ab),
          by_inner_product("prepared-inner-product", tag::any)};
}

// oneDNN has no float64 product on CPUs.
static Forms forms_of(Layer<double>) { return {}; }

Forms setup(const std::string &kind, std::istream &args) {
  if (kind == "int8") {
    Shape s;
    args >> s.m >> s.n >> s.k;
    const Layer<float> l(s);
    return {int8_form("signed", l, 0, cpu, queue), int8_form("unsigned", l, 128, cpu, queue)};
  }
  return layer_forms(args, [](auto layer) { return forms_of(layer); });
}
