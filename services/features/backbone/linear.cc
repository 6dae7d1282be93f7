#include "services/features/backbone/linear.h"

#include <algorithm>

#include "absl/log/check.h"
#include "common/feature_layout.h"

namespace tagbank {
namespace {

using Type = dnnl::memory::data_type;
using Layout = dnnl::memory::format_tag;

hwy::AlignedVector<float> Joined(const std::vector<LinearWeights>& parts,
                                 absl::Span<const float> LinearWeights::* member) {
  hwy::AlignedVector<float> all;
  for (const LinearWeights& part : parts) {
    all.insert(all.end(), (part.*member).begin(), (part.*member).end());
  }
  return all;
}

// Takes the zero point off, leaving signed bytes, and returns their sum.
int32_t MakeSigned(absl::Span<uint8_t> bytes) {
  int32_t sum = 0;
  for (uint8_t& byte : bytes) {
    sum += byte - kernels::kZeroPoint;
    byte ^= kernels::kZeroPoint;
  }
  return sum;
}

}  // namespace

Linear::Linear(const std::vector<LinearWeights>& parts, Precision precision)
    : int8_(precision == Precision::kInt8),
      range_(CpuSumsInt8Exactly() ? kernels::Range::kBytes : kernels::Range::kShortSums),
      inputs_(parts.front().inputs()),
      bias_(Joined(parts, &LinearWeights::bias)) {
  CHECK(inputs_ % kernels::kRowMultiple == 0 && outputs() % kernels::kRowMultiple == 0);
  if (int8_ && range_ == kernels::Range::kShortSums) {
    short_product_.emplace(Quantize(parts), inputs_);
    std::ranges::fill(offset_, 0);  // It takes the zero point off by itself.
    return;
  }
  const auto layout = [this](Layout order) {
    return dnnl::memory::desc({inputs_, outputs()}, int8_ ? Type::s8 : Type::f32, order);
  };
  // The weights are laid out for a picture's tokens, and then serve any number.
  const FixedProduct usual = Compile(kPatches, layout(Layout::any));
  layout_ = usual.packed_layout();
  weights_ = int8_ ? usual.Pack(layout(Layout::ba), Quantize(parts).data())
                   : usual.Pack(layout(Layout::ba), Joined(parts, &LinearWeights::weight).data());
}

FixedProduct Linear::Compile(int tokens, const dnnl::memory::desc& weights) const {
  return {{{tokens, inputs_}, int8_ ? Type::u8 : Type::f32, Layout::ab},
          weights,
          {{tokens, outputs()}, int8_ ? Type::s32 : Type::f32, Layout::ab}};
}

std::vector<uint8_t> Linear::Quantize(const std::vector<LinearWeights>& parts) {
  std::vector<uint8_t> quantized(static_cast<size_t>(inputs_) * outputs());
  hwy::AlignedVector<float> row(inputs_);
  for (const LinearWeights& part : parts) {
    for (int output = 0; output < part.outputs(); ++output) {
      std::ranges::copy(Row(part.weight, output, inputs_), row.begin());
      const auto bytes = Row(absl::MakeSpan(quantized), static_cast<int>(scale_.size()), inputs_);
      scale_.push_back(kernels::Quantize(absl::MakeSpan(row), bytes, range_) /
                       kernels::kRotationGain);
      // The instructions take unsigned inputs, whose zero point adds this much to each sum.
      offset_.push_back(MakeSigned(bytes) * kernels::kZeroPoint);
    }
  }
  return quantized;
}

void Linear::Multiply(int tokens, absl::FunctionRef<void(int, absl::Span<float>)> fill,
                      Sums& sums) const {
  thread_local Scratch<float> floats;
  thread_local Scratch<uint8_t> bytes;
  const size_t size = static_cast<size_t>(tokens) * inputs_;
  sums.tokens = tokens;
  if (!int8_) {
    const absl::Span<float> rows = floats.Take(size);
    for (int token = 0; token < tokens; ++token) fill(token, Row(rows, token, inputs_));
    products_.For(tokens).Run(rows.data(), weights_.get(),
                              sums.floats.Take(tokens * bias_.size()).data());
    return;
  }
  const absl::Span<float> row = floats.Take(inputs_);
  const absl::Span<uint8_t> rows = bytes.Take(size);
  const absl::Span<float> steps = sums.steps.Take(tokens);
  for (int token = 0; token < tokens; ++token) {
    fill(token, row);
    steps[token] = kernels::Quantize(row, Row(rows, token, inputs_), range_);
  }
  const absl::Span<int32_t> integers = sums.integers.Take(tokens * bias_.size());
  if (short_product_) {
    short_product_->Run(rows, integers);
  } else {
    products_.For(tokens).Run(rows.data(), weights_.get(), integers.data());
  }
}

void Linear::Read(Sums& sums, int token, absl::Span<float> out, bool accumulate) const {
  const size_t size = sums.tokens * bias_.size();
  if (int8_) {
    kernels::Dequantize(Row(sums.integers.Take(size), token, outputs()),
                        {.offset = offset_, .scale = scale_, .bias = bias_},
                        sums.steps.Take(sums.tokens)[token], accumulate, out);
    return;
  }
  const absl::Span<const float> row = Row(sums.floats.Take(size), token, outputs());
  for (size_t i = 0; i < row.size(); ++i) out[i] = row[i] + bias_[i] + (accumulate ? out[i] : 0);
}

Matrix Linear::Apply(const Matrix& inputs) const {
  thread_local Sums sums;
  const int tokens = static_cast<int>(inputs.rows());
  Multiply(
      tokens,
      [&](int token, absl::Span<float> input) {
        std::ranges::copy(inputs.row(token), input.begin());
      },
      sums);
  Matrix result(tokens, outputs());
  for (int token = 0; token < tokens; ++token) {
    Read(sums, token, {&result(token, 0), bias_.size()});
  }
  return result;
}

}  // namespace tagbank
