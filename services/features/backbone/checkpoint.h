#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_CHECKPOINT_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_CHECKPOINT_H_

#include <memory>
#include <string>
#include <vector>

#include "common/files.h"
#include "common/safetensors.h"
#include "services/features/backbone/layer_weights.h"

namespace tagbank {

// The backbone's weights file, mapped, by the names that its makers gave the tensors. It throws on
// a missing or damaged file, as the layers that it feeds do.
class Checkpoint {
 public:
  explicit Checkpoint(const fs::path& path);

  absl::Span<const float> Values(const std::string& name, const std::vector<int64_t>& shape) const;
  LinearWeights Linear(const std::string& name, int inputs = kWidth, int outputs = kWidth) const;
  NormWeights Norm(const std::string& name) const;
  LayerWeights Layer(const std::string& name) const;
  // A layer without the first norm.
  LayerWeights PoolingHead(const std::string& name) const;

  // Keeps weights that have been converted from counting against the process's memory.
  void Release() const { file_->Release(); }

 private:
  static constexpr int kWidth = 768;
  static constexpr int kFeedForwardWidth = 3072;

  FeedForwardWeights FeedForward(const std::string& name, const std::string& norm) const;

  std::unique_ptr<MappedFile> file_;
  Safetensors tensors_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_CHECKPOINT_H_
