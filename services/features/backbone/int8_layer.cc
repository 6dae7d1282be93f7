#include "services/features/backbone/int8_layer.h"

#include <algorithm>
#include <cmath>

#include "services/features/backbone/kernels.h"
#include "services/features/backbone/precision.h"

namespace tagbank {
namespace {

using Type = dnnl::memory::data_type;

Type OperandType(bool bf16) { return bf16 ? Type::bf16 : Type::f32; }

// A matrix of floats that attention's products read, through a bfloat16 copy if they use that.
class Operand {
 public:
  void Reset(int rows, int stride, bool bf16) {
    stride_ = stride;
    bf16_ = bf16;
    size_ = static_cast<size_t>(rows) * stride;
  }

  void SetRow(int row, absl::Span<const float> values) {
    if (bf16_) {
      kernels::ToBf16(values, Row(halves_.Take(size_), row, stride_));
    } else {
      std::ranges::copy(values, Row(floats_.Take(size_), row, stride_).begin());
    }
  }

  const void* Column(int column) {
    if (bf16_) return &halves_.Take(size_)[column];
    return &floats_.Take(size_)[column];
  }

 private:
  int stride_ = 0;
  bool bf16_ = false;
  size_t size_ = 0;
  Scratch<uint16_t> halves_;
  Scratch<float> floats_;
};

// Rows of attention weights start on a cache line.
int Padded(int tokens) { return (tokens + 31) / 32 * 32; }

// An odd number of cache lines, so that a head's rows do not all compete for a few cache sets.
int ProjectionStride(int width) { return (3 * width) + 32; }

}  // namespace

Int8Layer::Int8Layer(const LayerWeights& weights, int tokens)
    : tokens_(tokens),
      width_(weights.query.inputs()),
      bf16_(CpuHasBf16()),
      attention_norm_(weights.norm),
      feed_forward_norm_(weights.feed_forward.norm),
      project_({weights.query, weights.key, weights.value}, tokens),
      mix_({weights.mix}, tokens),
      expand_({weights.feed_forward.expand}, tokens),
      contract_({weights.feed_forward.contract}, tokens),
      match_({{tokens, kHeadSize}, OperandType(bf16_), {ProjectionStride(width_), 1}},
             {{kHeadSize, tokens}, OperandType(bf16_), {1, ProjectionStride(width_)}},
             {{tokens, tokens}, Type::f32, {Padded(tokens), 1}}),
      blend_({{tokens, tokens}, OperandType(bf16_), {Padded(tokens), 1}},
             {{tokens, kHeadSize}, OperandType(bf16_), {ProjectionStride(width_), 1}},
             {{tokens, kHeadSize}, Type::f32, {width_, 1}}) {}

void Int8Layer::Run(absl::Span<float> state) const {
  thread_local Int8Linear::Sums wide;
  thread_local Int8Linear::Sums narrow;
  thread_local Scratch<float> scratch;
  const absl::Span<float> attended = scratch.Take(state.size());

  project_.Multiply(
      [&](int token, absl::Span<float> input) {
        kernels::LayerNorm(Row(state, token, width_), attention_norm_.gain, attention_norm_.bias,
                           input);
      },
      wide);
  Attend(wide, attended);
  mix_.Multiply(
      [&](int token, absl::Span<float> input) {
        std::ranges::copy(Row(attended, token, width_), input.begin());
      },
      narrow);
  expand_.Multiply(
      [&](int token, absl::Span<float> input) {
        const absl::Span<float> row = Row(state, token, width_);
        mix_.Read(narrow, token, row, /*accumulate=*/true);
        kernels::LayerNorm(row, feed_forward_norm_.gain, feed_forward_norm_.bias, input);
      },
      wide);
  contract_.Multiply(
      [&](int token, absl::Span<float> input) {
        expand_.Read(wide, token, input);
        kernels::Gelu(input);
      },
      narrow);
  for (int token = 0; token < tokens_; ++token) {
    contract_.Read(narrow, token, Row(state, token, width_), /*accumulate=*/true);
  }
}

void Int8Layer::Attend(Int8Linear::Sums& projected, absl::Span<float> attended) const {
  thread_local Operand projections;
  thread_local Operand weights;
  thread_local Scratch<float> scratch;
  const int stride = Padded(tokens_);
  projections.Reset(tokens_, ProjectionStride(width_), bf16_);
  weights.Reset(tokens_, stride, bf16_);

  const absl::Span<float> projection = scratch.Take(project_.outputs());
  for (int token = 0; token < tokens_; ++token) {
    project_.Read(projected, token, projection);
    projections.SetRow(token, projection);
  }
  const absl::Span<float> matches = scratch.Take(static_cast<size_t>(tokens_) * stride);
  for (int head = 0; head < width_; head += kHeadSize) {
    match_.Run(projections.Column(head), projections.Column(width_ + head), matches.data());
    for (int token = 0; token < tokens_; ++token) {
      const absl::Span<float> row = Row(matches, token, stride).first(tokens_);
      kernels::Softmax(row, 1 / std::sqrt(float{kHeadSize}));
      weights.SetRow(token, row);
    }
    blend_.Run(weights.Column(0), projections.Column((2 * width_) + head), &attended[head]);
  }
}

}  // namespace tagbank
