// The int8 product for CPUs without VNNI.
//
// They multiply pairs of bytes into 16-bit sums. A general library widens each such sum to 32 bits
// at once, which takes a second multiplication. This adds 16 of them first, and so is left with
// little more than half the multiplications. It is exact for rows that kernels::Quantize has kept
// in Range::kShortSums: the additions may wrap, but their true total fits, by Cauchy and Schwarz.
#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_SHORT_PRODUCT_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_SHORT_PRODUCT_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/types/span.h"

namespace tagbank::short_product {

// Thread-safe.
class Product {
 public:
  // `weights` has a row of `inputs` signed bytes for each output. Both counts are multiples of
  // kernels::kRowMultiple.
  Product(absl::Span<const uint8_t> weights, size_t inputs);

  // sums = (rows - kernels::kZeroPoint) weights'
  void Run(absl::Span<const uint8_t> rows, absl::Span<int32_t> sums) const;

 private:
  size_t runs_;
  size_t outputs_;
  std::shared_ptr<std::byte> blocks_;
};

}  // namespace tagbank::short_product

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_SHORT_PRODUCT_H_
