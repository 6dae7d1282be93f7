#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_FIXED_PRODUCT_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_FIXED_PRODUCT_H_

#include <hwy/aligned_allocator.h>

#include <dnnl.hpp>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"

namespace tagbank {

// Row `row` of a matrix that has `width` columns.
template <typename T>
absl::Span<T> Row(absl::Span<T> matrix, int row, int width) {
  return matrix.subspan(static_cast<size_t>(row) * width, width);
}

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

  dnnl::memory::desc packed_layout() const { return plan_.weights_desc(); }
  std::shared_ptr<std::byte> Pack(const dnnl::memory::desc& layout, const void* right) const;
  void Run(const void* left, const void* right, void* out) const;

  // For many small runs in a row on one thread, where setting each up would take as long as it.
  class Series {
   public:
    explicit Series(const FixedProduct& product);

    void Run(const void* left, const void* right, void* out);

   private:
    const dnnl::matmul& product_;
    size_t scratch_bytes_;
    dnnl::stream stream_;
    std::unordered_map<int, dnnl::memory> arguments_;
  };

 private:
  dnnl::matmul::primitive_desc plan_;
  dnnl::matmul product_;
};

// One product for each number of tokens, compiled when it is first needed. Thread-safe.
class ProductsByTokens {
 public:
  explicit ProductsByTokens(std::function<FixedProduct(int tokens)> make)
      : make_(std::move(make)) {}

  const FixedProduct& For(int tokens) const;

 private:
  std::function<FixedProduct(int)> make_;
  mutable absl::Mutex mutex_;
  mutable std::map<int, FixedProduct> products_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_FIXED_PRODUCT_H_
