#include "services/features/backbone/int8_linear.h"

#include <algorithm>

#include "absl/log/check.h"
#include "services/features/backbone/kernels.h"

namespace tagbank {
namespace {

using Type = dnnl::memory::data_type;
using Layout = dnnl::memory::format_tag;

hwy::AlignedVector<float> JoinedBias(const std::vector<LinearWeights>& parts) {
  hwy::AlignedVector<float> bias;
  for (const LinearWeights& part : parts)
    bias.insert(bias.end(), part.bias.begin(), part.bias.end());
  return bias;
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

Int8Linear::Int8Linear(const std::vector<LinearWeights>& parts, int tokens)
    : tokens_(tokens),
      inputs_(parts.front().inputs()),
      bias_(JoinedBias(parts)),
      product_({{tokens, inputs_}, Type::u8, Layout::ab},
               {{inputs_, outputs()}, Type::s8, Layout::any},
               {{tokens, outputs()}, Type::s32, Layout::ab}) {
  CHECK(inputs_ % kernels::kRowMultiple == 0 && outputs() % kernels::kRowMultiple == 0);
  std::vector<uint8_t> quantized(static_cast<size_t>(inputs_) * outputs());
  hwy::AlignedVector<float> row(inputs_);
  for (const LinearWeights& part : parts) {
    for (int output = 0; output < part.outputs(); ++output) {
      std::ranges::copy(Row(part.weight, output, inputs_), row.begin());
      const auto bytes = Row(absl::MakeSpan(quantized), static_cast<int>(scale_.size()), inputs_);
      scale_.push_back(kernels::Quantize(absl::MakeSpan(row), bytes) / kernels::kRotationGain);
      // The instructions take unsigned inputs, whose zero point adds this much to each sum.
      offset_.push_back(MakeSigned(bytes) * kernels::kZeroPoint);
    }
  }
  weights_ = product_.Pack({{inputs_, outputs()}, Type::s8, Layout::ba}, quantized.data());
}

void Int8Linear::Multiply(absl::FunctionRef<void(int, absl::Span<float>)> fill, Sums& sums) const {
  thread_local Scratch<float> row_scratch;
  thread_local Scratch<uint8_t> quantized_scratch;
  const absl::Span<float> row = row_scratch.Take(inputs_);
  const auto quantized = quantized_scratch.Take(static_cast<size_t>(tokens_) * inputs_);
  const absl::Span<float> steps = sums.steps.Take(tokens_);
  for (int token = 0; token < tokens_; ++token) {
    fill(token, row);
    steps[token] = kernels::Quantize(row, Row(quantized, token, inputs_));
  }
  product_.Run(quantized.data(), weights_.get_data_handle(),
               sums.sums.Take(tokens_ * bias_.size()).data());
}

void Int8Linear::Read(Sums& sums, int token, absl::Span<float> out, bool accumulate) const {
  kernels::Dequantize(Row(sums.sums.Take(tokens_ * bias_.size()), token, outputs()),
                      {.offset = offset_, .scale = scale_, .bias = bias_},
                      sums.steps.Take(tokens_)[token], accumulate, out);
}

}  // namespace tagbank
