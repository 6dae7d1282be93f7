#include "services/features/backbone/layer.h"

#include <algorithm>
#include <cmath>

#include "services/features/backbone/kernels.h"

namespace tagbank {
namespace {

using Type = dnnl::memory::data_type;

// The part of the attention that a token has got so far which still counts a layer later.
constexpr float kAttentionKept = 0.6F;

// Shared by all steps, which keeps them in cache.
thread_local Linear::Sums wide_sums;
thread_local Linear::Sums narrow_sums;

// Rows of attention weights start on a cache line.
int Padded(int tokens) { return (tokens + 31) / 32 * 32; }

// An odd number of cache lines, so that a head's rows do not all compete for a few cache sets.
int ProjectionStride(int width) { return (3 * width) + 32; }

// Multiplies `depth` columns of the projections by as many others.
FixedProduct RowsByRows(int tokens, int depth, int width, Type type, int out_stride) {
  return {{{tokens, depth}, type, {ProjectionStride(width), 1}},
          {{depth, tokens}, type, {1, ProjectionStride(width)}},
          {{tokens, tokens}, Type::f32, {out_stride, 1}}};
}

Type OperandType(bool bf16) { return bf16 ? Type::bf16 : Type::f32; }

}  // namespace

// A matrix of floats that attention's products read, through a bfloat16 copy if they use that.
class Attention::Operand {
 public:
  void Reset(int rows, int stride, bool bf16) {
    stride_ = stride;
    bf16_ = bf16;
    size_ = static_cast<size_t>(rows) * stride;
  }

  // Sets the row's first values.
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

Attention::Attention(const LayerWeights& weights, Precision precision)
    : width_(weights.query.inputs()),
      bf16_(precision == Precision::kInt8 && CpuHasBf16()),
      norm_(weights.norm),
      next_norm_(weights.feed_forward.norm),
      project_({weights.query, weights.key, weights.value}, precision),
      mix_({weights.mix}, precision),
      match_([this](int tokens) {
        return RowsByRows(tokens, kHeadSize, width_, OperandType(bf16_), Padded(tokens));
      }),
      blend_([this](int tokens) {
        return FixedProduct(
            {{tokens, tokens}, OperandType(bf16_), {Padded(tokens), 1}},
            {{tokens, kHeadSize}, OperandType(bf16_), {ProjectionStride(width_), 1}},
            {{tokens, kHeadSize}, Type::f32, {width_, 1}});
      }),
      compare_([this](int tokens) {
        return RowsByRows(tokens, width_, width_, OperandType(bf16_), tokens);
      }) {}

void Attention::Run(Tokens& tokens, int keep) const {
  thread_local Operand projections;
  thread_local Scratch<float> row_scratch;
  thread_local Scratch<float> blended_scratch;
  const int count = tokens.size();
  const absl::Span<float> row = row_scratch.Take(project_.outputs());
  const absl::Span<float> blended = blended_scratch.Take(tokens.state.size());

  project_.Multiply(
      count,
      [&](int token, absl::Span<float> input) {
        kernels::LayerNorm(tokens.Row(token), norm_.gain, norm_.bias, input);
      },
      wide_sums);
  projections.Reset(count, ProjectionStride(width_), bf16_);
  for (int token = 0; token < count; ++token) {
    project_.Read(wide_sums, token, row);
    projections.SetRow(token, row);
  }
  Blend(projections, tokens, blended);
  mix_.Multiply(
      count,
      [&](int token, absl::Span<float> input) {
        std::ranges::copy(Row(blended, token, width_), input.begin());
      },
      narrow_sums);
  for (int token = 0; token < count; ++token) {
    mix_.Read(narrow_sums, token, tokens.Row(token), /*accumulate=*/true);
  }
  if (count <= keep) return;

  // Tokens are alike if their keys are, and what the next step will read of them. That takes the
  // place of the queries.
  for (int token = 0; token < count; ++token) {
    kernels::LayerNorm(tokens.Row(token), next_norm_.gain, next_norm_.bias, row.first(width_));
    projections.SetRow(token, row.first(width_));
  }
  tokens.Merge(keep, SquaredDistances(projections.Column(0), count) +
                         SquaredDistances(projections.Column(width_), count));
}

void Attention::Blend(Operand& projections, Tokens& tokens, absl::Span<float> blended) const {
  thread_local Operand weights;
  thread_local Scratch<float> scratch;
  const int count = tokens.size();
  const int stride = Padded(count);
  weights.Reset(count, stride, bf16_);
  const absl::Span<float> matches = scratch.Take(static_cast<size_t>(count) * stride);
  for (float& attention : tokens.attention) attention *= kAttentionKept;
  FixedProduct::Series match(match_.For(count));
  FixedProduct::Series blend(blend_.For(count));
  for (int head = 0; head < width_; head += kHeadSize) {
    match.Run(projections.Column(head), projections.Column(width_ + head), matches.data());
    for (int token = 0; token < count; ++token) {
      const absl::Span<float> row = Row(matches, token, stride).first(count);
      kernels::Softmax(row, 1 / std::sqrt(float{kHeadSize}), tokens.counts);
      kernels::AddScaled(row, tokens.counts[token], absl::MakeSpan(tokens.attention));
      weights.SetRow(token, row);
    }
    blend.Run(weights.Column(0), projections.Column((2 * width_) + head), &blended[head]);
  }
}

Matrix Attention::SquaredDistances(const void* rows, int count) const {
  Matrix result(count, count);
  compare_.For(count).Run(rows, rows, result.data());
  const Eigen::RowVectorXf squares = result.diagonal();
  for (int i = 0; i < count; ++i) {
    result.row(i) = (squares.array() + squares[i] - (2 * result.row(i).array())).max(0);
  }
  result /= std::max(result.mean(), 1e-20F);
  return result;
}

FeedForward::FeedForward(const FeedForwardWeights& weights, Precision precision)
    : norm_(weights.norm),
      expand_({weights.expand}, precision),
      contract_({weights.contract}, precision) {}

void FeedForward::Run(Tokens& tokens) const {
  expand_.Multiply(
      tokens.size(),
      [&](int token, absl::Span<float> input) {
        kernels::LayerNorm(tokens.Row(token), norm_.gain, norm_.bias, input);
      },
      wide_sums);
  contract_.Multiply(
      tokens.size(),
      [&](int token, absl::Span<float> input) {
        expand_.Read(wide_sums, token, input);
        kernels::Gelu(input);
      },
      narrow_sums);
  for (int token = 0; token < tokens.size(); ++token) {
    contract_.Read(narrow_sums, token, tokens.Row(token), /*accumulate=*/true);
  }
}

}  // namespace tagbank
