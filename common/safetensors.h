// The safetensors format: an 8-byte length, a JSON table of tensors, and their bytes.
#ifndef TAGBANK_COMMON_SAFETENSORS_H_
#define TAGBANK_COMMON_SAFETENSORS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace tagbank {

// A row-major array that lives elsewhere.
template <typename T>
struct Tensor {
  std::vector<int64_t> shape;
  absl::Span<const T> values;
};

// Named views of float (F32) and int32_t (I32) arrays. It owns none of their memory.
class Safetensors {
 public:
  // Stands for any size in the shape given to Get.
  static constexpr int64_t kAny = -1;

  // `bytes` must outlive the result, and be aligned to 4.
  static absl::StatusOr<Safetensors> Parse(std::string_view bytes);

  bool Has(std::string_view name) const { return entries_.contains(name); }

  // Fails unless the tensor is there, with this type and shape.
  template <typename T>
  absl::StatusOr<Tensor<T>> Get(std::string_view name, const std::vector<int64_t>& shape) const;

  // Copies out a vector of `size` values.
  template <typename T>
  absl::Status Copy(std::string_view name, int64_t size, std::vector<T>& out) const {
    const absl::StatusOr<Tensor<T>> tensor = Get<T>(name, {size});
    if (tensor.ok()) out.assign(tensor->values.begin(), tensor->values.end());
    return tensor.status();
  }

  // `values` must live until Serialize has returned. With no shape, the tensor is a vector.
  template <typename T>
  void Add(const std::string& name, absl::Span<const T> values, std::vector<int64_t> shape = {});

  std::string Serialize() const;

 private:
  struct Entry {
    std::string type;
    std::vector<int64_t> shape;
    std::string_view bytes;
  };

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SAFETENSORS_H_
