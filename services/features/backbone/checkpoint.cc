#include "services/features/backbone/checkpoint.h"

#include <stdexcept>

namespace tagbank {
namespace {

template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(std::string(result.status().message()));
  return *std::move(result);
}

}  // namespace

Checkpoint::Checkpoint(const fs::path& path)
    : file_(OrThrow(MappedFile::Open(path))),
      tensors_(OrThrow(Safetensors::Parse(file_->bytes()))) {}

absl::Span<const float> Checkpoint::Values(const std::string& name,
                                           const std::vector<int64_t>& shape) const {
  return OrThrow(tensors_.Get<float>(name, shape)).values;
}

LinearWeights Checkpoint::Linear(const std::string& name, int inputs, int outputs) const {
  return {.weight = Values(name + ".weight", {outputs, inputs}),
          .bias = Values(name + ".bias", {outputs})};
}

NormWeights Checkpoint::Norm(const std::string& name) const {
  return {.gain = Values(name + ".weight", {kWidth}), .bias = Values(name + ".bias", {kWidth})};
}

FeedForwardWeights Checkpoint::FeedForward(const std::string& name, const std::string& norm) const {
  return {.norm = Norm(name + norm),
          .expand = Linear(name + ".mlp.fc1", kWidth, kFeedForwardWidth),
          .contract = Linear(name + ".mlp.fc2", kFeedForwardWidth, kWidth)};
}

LayerWeights Checkpoint::Layer(const std::string& name) const {
  return {.norm = Norm(name + ".layer_norm1"),
          .query = Linear(name + ".self_attn.q_proj"),
          .key = Linear(name + ".self_attn.k_proj"),
          .value = Linear(name + ".self_attn.v_proj"),
          .mix = Linear(name + ".self_attn.out_proj"),
          .feed_forward = FeedForward(name, ".layer_norm2")};
}

LayerWeights Checkpoint::PoolingHead(const std::string& name) const {
  constexpr int kStacked = 3 * kWidth;
  const auto weights = Values(name + ".attention.in_proj_weight", {kStacked, kWidth});
  const auto biases = Values(name + ".attention.in_proj_bias", {kStacked});
  const auto third = [&](size_t index) {
    return LinearWeights{.weight = weights.subspan(index * weights.size() / 3, weights.size() / 3),
                         .bias = biases.subspan(index * kWidth, kWidth)};
  };
  return {.norm = {},
          .query = third(0),
          .key = third(1),
          .value = third(2),
          .mix = Linear(name + ".attention.out_proj"),
          .feed_forward = FeedForward(name, ".layernorm")};
}

}  // namespace tagbank
