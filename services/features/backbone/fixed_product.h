#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_FIXED_PRODUCT_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_FIXED_PRODUCT_H_

#include <hwy/aligned_allocator.h>

#include <dnnl.hpp>

#include "absl/types/span.h"

namespace tagbank {

// Working memory that grows to the largest size asked of it, aligned for vector loads.
template <typename T>
class Scratch {
 public:
  absl::Span<T> Take(size_t size) {
    if (values_.size() < size) values_.resize(size);
    return {values_.data(), size};
  }

 private:
  hwy::AlignedVector<T> values_;
};

// out = left right, compiled by oneDNN for fixed shapes, types and strides. Thread-safe.
class FixedProduct {
 public:
  // Where `right` has the layout `any`, oneDNN chooses one, and Run needs what Pack made.
  FixedProduct(const dnnl::memory::desc& left, const dnnl::memory::desc& right,
               const dnnl::memory::desc& out);

  dnnl::memory Pack(const dnnl::memory::desc& layout, const void* right) const;
  void Run(const void* left, const void* right, void* out) const;

 private:
  dnnl::matmul::primitive_desc plan_;
  dnnl::matmul product_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_FIXED_PRODUCT_H_
