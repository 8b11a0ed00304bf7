// y = x·wᵀ + bias in dynamic int8 on oneDNN, which leaves the quantizing to its caller.
// x gets one scale in all, as oneDNN's fast kernels want, and w one for each output.
#pragma once

#include <cmath>
#include <cstdint>
#include <dnnl.hpp>

#include "layer.h"

// Without VNNI, oneDNN adds pairs of products in 16 bits, which weights of 8 bits overflow.
#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
constexpr int largest_weight = 127;
#else
constexpr int largest_weight = 63;
#endif

// quantize_values returns the scale. The compiler vectorises both loops.
inline float quantize_values(uint8_t *__restrict bytes, const float *__restrict x, size_t n, int offset, int top = 127) {
  int32_t most = 0;
  for (size_t i = 0; i < n; i++) {
    int32_t bits;
    memcpy(&bits, x + i, 4);
    most = std::max(most, bits & INT32_MAX);
  }
  float largest;
  memcpy(&largest, &most, 4);
  const float inverse = top / largest, rounder = 0x1.8p23f + offset;
  size_t i = 0;
#ifdef __AVX512F__
  for (; i + 16 <= n; i += 16) {
    const __m512 rounded = _mm512_loadu_ps(x + i) * inverse + rounder;
    _mm_storeu_si128(reinterpret_cast<__m128i *>(bytes + i), _mm512_cvtepi32_epi8(_mm512_castps_si512(rounded)));
  }
#endif
  for (; i < n; i++) {
    const float rounded = x[i] * inverse + rounder;
    int32_t bits;
    memcpy(&bits, &rounded, 4);
    bytes[i] = uint8_t(bits);
  }
  return largest / top;
}

// int8_form makes x signed with an offset of 0, or unsigned with one of 128, which the bias undoes.
inline Form int8_form(std::string name, Layer<float> l, int offset, const dnnl::engine &cpu, dnnl::stream &queue) {
  using namespace dnnl;
  using tag = memory::format_tag;
  using type = memory::data_type;
  Buffer<uint8_t> x(l.x.size), w(l.w.size);
  Buffer<float> x_scale(1), w_scales(l.n), excess(l.n), bias(l.n);
  for (size_t j = 0; j < size_t(l.n); j++) {
    w_scales.data()[j] = quantize_values(w.data() + j * l.k, l.w.data() + j * l.k, l.k, 0, largest_weight);
    long sum = 0;
    for (int p = 0; p < l.k; p++) sum += int8_t(w.data()[j * l.k + p]);
    excess.data()[j] = w_scales.data()[j] * sum * offset;
  }
  primitive_attr attr;
  attr.set_scales_mask(DNNL_ARG_SRC, 0);
  attr.set_scales_mask(DNNL_ARG_WEIGHTS, 1 << 1);
  attr.set_scratchpad_mode(scratchpad_mode::user);
  const matmul::primitive_desc pd(cpu, {{l.m, l.k}, offset ? type::u8 : type::s8, tag::ab}, {{l.k, l.n}, type::s8, tag::any},
                                  {{1, l.n}, type::f32, tag::ab}, {{l.m, l.n}, type::f32, tag::ab}, attr);
  memory given({{l.k, l.n}, type::s8, tag::ba}, cpu, w.data()), weights(pd.weights_desc(), cpu);
  reorder(given, weights).execute(queue, given, weights);
  const std::vector<std::pair<int, memory>> held = {
      {DNNL_ARG_SRC, memory(pd.src_desc(), cpu, x.data())},
      {DNNL_ARG_WEIGHTS, weights},
      {DNNL_ARG_BIAS, memory(pd.bias_desc(), cpu, offset ? bias.data() : l.bias.data())},
      {DNNL_ARG_DST, memory(pd.dst_desc(), cpu, l.y.data())},
      {DNNL_ARG_SCRATCHPAD, memory(pd.scratchpad_desc(), cpu)},
      {DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC, memory({{1}, type::f32, tag::a}, cpu, x_scale.data())},
      {DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, memory({{l.n}, type::f32, tag::a}, cpu, w_scales.data())}};
  std::vector<dnnl_exec_arg_t> args;
  for (const auto &[arg, value] : held) args.push_back({arg, value.get()});
  return form(name, l.y, [=, held = held, w_scales = w_scales, product = matmul(pd)] {
    const float scale = *x_scale.data() = quantize_values(x.data(), l.x.data(), x.size, offset);
    float *__restrict corrected = bias.data();
    for (int j = 0; j < l.n && offset; j++) corrected[j] = l.bias.data()[j] - scale * excess.data()[j];
    dnnl_primitive_execute(product.get(), queue.get(), args.size(), args.data());
  });
}
