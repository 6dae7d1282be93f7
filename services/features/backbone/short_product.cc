#include "services/features/backbone/short_product.h"

#include <algorithm>
#include <array>

#include "services/features/backbone/fixed_product.h"
#include "services/features/backbone/huge_pages.h"
#include "services/features/backbone/kernels.h"

// Vectors are held in arrays, which rules out the targets whose vectors have no fixed size.
#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "services/features/backbone/short_product.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

// The layout is declared once, not for each instruction set.
#ifndef TAGBANK_SHORT_PRODUCT_LAYOUT
#define TAGBANK_SHORT_PRODUCT_LAYOUT
namespace tagbank::short_product {

// The size of a tile of the result, whose 16-bit sums take half of AVX2's registers.
constexpr size_t kTokens = 4;
constexpr size_t kOutputs = 16;
// A step takes four inputs: two for an output's first 16-bit sum, and two for its second.
constexpr size_t kSteps = kernels::kShortRun / 4;

// A tile's tokens, for one run of inputs.
using Inputs = std::array<std::array<uint8_t, kernels::kShortRun>, kTokens>;

// A tile's weights, for one run of inputs. Those for all runs make a panel.
struct Block {
  // What takes the zero point off, modulo 2^16.
  std::array<int16_t, 2 * kOutputs> start;
  std::array<std::array<int8_t, 4 * kOutputs>, kSteps> steps;
};

}  // namespace tagbank::short_product
#endif  // TAGBANK_SHORT_PRODUCT_LAYOUT

HWY_BEFORE_NAMESPACE();
namespace tagbank::short_product::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::CappedTag<int32_t, kOutputs / 2>;
constexpr Ints kInts;
constexpr hn::Repartition<int16_t, Ints> kShorts;
constexpr hn::Repartition<int8_t, Ints> kWeights;
constexpr hn::Repartition<uint8_t, Ints> kBytes;
constexpr size_t kLanes = hn::MaxLanes(kInts);

using Tile = std::array<std::array<int32_t, kOutputs>, kTokens>;

// Adds one run to two vectors of the tile's columns, from `column` on.
HWY_INLINE void AddRun(const Inputs& run, const Block& block, size_t column, Tile& tile) {
  // NOLINTNEXTLINE(*-avoid-c-arrays): std::array drops vector attributes.
  hn::Vec<decltype(kShorts)> sums[kTokens][2];
#pragma GCC unroll 8
  for (size_t i = 0; i < 2 * kTokens; ++i) {
    sums[i / 2][i % 2] = hn::LoadU(kShorts, &block.start[2 * (column + (i % 2 * kLanes))]);
  }
#pragma GCC unroll 16
  for (size_t step = 0; step < kSteps; ++step) {
    const auto left = hn::LoadU(kWeights, &block.steps[step][4 * column]);
    const auto right = hn::LoadU(kWeights, &block.steps[step][4 * (column + kLanes)]);
#pragma GCC unroll 4
    for (size_t token = 0; token < kTokens; ++token) {
      int32_t four = 0;
      hwy::CopyBytes<sizeof four>(&run[token][4 * step], &four);
      const auto bytes = hn::BitCast(kBytes, hn::Set(kInts, four));
      sums[token][0] = hn::Add(sums[token][0], hn::SatWidenMulPairwiseAdd(kShorts, bytes, left));
      sums[token][1] = hn::Add(sums[token][1], hn::SatWidenMulPairwiseAdd(kShorts, bytes, right));
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < 2 * kTokens; ++i) {
    int32_t* total = &tile[i / 2][column + (i % 2 * kLanes)];
    const auto wide = hn::WidenMulPairwiseAdd(kInts, sums[i / 2][i % 2], hn::Set(kShorts, 1));
    hn::StoreU(hn::Add(hn::LoadU(kInts, total), wide), kInts, total);
  }
}

void Multiply(absl::Span<const Inputs> inputs, absl::Span<const Block> blocks, size_t outputs,
              absl::Span<int32_t> sums) {
  const size_t tokens = sums.size() / outputs;
  const size_t runs = blocks.size() / (outputs / kOutputs);
  for (size_t output = 0; output < outputs; output += kOutputs) {
    const Block* panel = &blocks[output / kOutputs * runs];
    const Block* next_panel = output + kOutputs < outputs ? panel + runs : panel;
    for (size_t row = 0; row * kTokens < tokens; ++row) {
      HWY_ALIGN Tile tile{};
      for (size_t run = 0; run < runs; ++run) {
        // Each row of tiles brings another cache line of the next panel's blocks from memory.
        if (row < kSteps) hwy::Prefetch(&next_panel[run].steps[row]);
        for (size_t column = 0; column < kOutputs; column += 2 * kLanes) {
          AddRun(inputs[(row * runs) + run], panel[run], column, tile);
        }
      }
      const size_t first = row * kTokens;
      for (size_t i = 0; i < std::min(kTokens, tokens - first); ++i) {
        hwy::CopyBytes<sizeof tile[i]>(tile[i].data(), &sums[((first + i) * outputs) + output]);
      }
    }
  }
}

}  // namespace
}  // namespace tagbank::short_product::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tagbank::short_product {
namespace {

HWY_EXPORT(Multiply);

// `weights` starts at the block's first output and input.
void Pack(absl::Span<const uint8_t> weights, size_t inputs, Block& block) {
  block.start = {};
  for (size_t step = 0; step < kSteps; ++step) {
    auto& bytes = block.steps[step];
    for (size_t output = 0; output < kOutputs; ++output) {
      hwy::CopyBytes<4>(&weights[(output * inputs) + (4 * step)], &bytes[4 * output]);
    }
    for (size_t i = 0; i < block.start.size(); ++i) {
      const int pair = bytes[2 * i] + bytes[(2 * i) + 1];
      block.start[i] = static_cast<int16_t>(block.start[i] - (kernels::kZeroPoint * pair));
    }
  }
}

}  // namespace

Product::Product(absl::Span<const uint8_t> weights, size_t inputs)
    : runs_(inputs / kernels::kShortRun),
      outputs_(weights.size() / inputs),
      blocks_(AllocateInHugePages(outputs_ / kOutputs * runs_ * sizeof(Block))) {
  auto* block = reinterpret_cast<Block*>(blocks_.get());
  for (size_t output = 0; output < outputs_; output += kOutputs) {
    for (size_t input = 0; input < inputs; input += kernels::kShortRun) {
      Pack(weights.subspan((output * inputs) + input), inputs, *block++);
    }
  }
}

void Product::Run(absl::Span<const uint8_t> rows, absl::Span<int32_t> sums) const {
  thread_local Scratch<Inputs> scratch;
  const size_t tokens = sums.size() / outputs_;
  // The last tile's spare rows hold anything, and their sums are dropped.
  const absl::Span<Inputs> inputs = scratch.Take((tokens + kTokens - 1) / kTokens * runs_);
  for (size_t token = 0; token < tokens; ++token) {
    for (size_t run = 0; run < runs_; ++run) {
      auto& bytes = inputs[(token / kTokens * runs_) + run][token % kTokens];
      hwy::CopyBytes<sizeof bytes>(&rows[((token * runs_) + run) * sizeof bytes], bytes.data());
    }
  }
  const absl::Span blocks(reinterpret_cast<const Block*>(blocks_.get()),
                          outputs_ / kOutputs * runs_);
  HWY_DYNAMIC_DISPATCH(Multiply)(inputs, blocks, outputs_, sums);
}

}  // namespace tagbank::short_product
#endif  // HWY_ONCE
