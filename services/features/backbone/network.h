// A transformer as an ONNX Runtime graph, built in memory from its weights.
#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_NETWORK_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_NETWORK_H_

#include <onnxruntime_cxx_api.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/matrix.h"
#include "services/features/backbone/layer_weights.h"
#include "services/features/backbone/precision.h"

namespace tagbank {

class FusedOperators;

// Add steps, call Finish, and then Run from any thread. The weights must outlive the network.
// Like ONNX Runtime and oneDNN under it, it throws on failure.
class Network {
 public:
  // A matrix in the graph, with a row for each token.
  struct Value {
    std::string name;
    int rows = 0;
    int columns = 0;
  };

  // `precision` is kInt8 or kFp32.
  Network(int rows, int columns, Precision precision);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  const Value& input() const { return input_; }

  Value Constant(absl::Span<const float> values, int rows);
  Value Add(const Value& a, const Value& b);
  Value Norm(const Value& x, const NormWeights& weights);
  // Always in fp32.
  Value ExactLinear(const Value& x, const LinearWeights& weights);
  // These two use the network's precision.
  Value Linear(const Value& x, const LinearWeights& weights);
  Value Layer(const Value& x, const LayerWeights& weights);
  Value FeedForward(const Value& x, const FeedForwardWeights& weights);
  Value Attention(const Value& queries, const Value& keys, const Value& values);

  void Finish(std::vector<Value> outputs);
  std::vector<Matrix> Run(const Matrix& input) const;

 private:
  struct Operator;
  using Function = std::function<void(absl::Span<const float> in, absl::Span<float> out)>;

  Value Node(Operator op, const std::vector<std::string>& inputs, int rows, int columns);
  Value Fused(const Value& x, int columns, Function function);
  std::string Weights(absl::Span<const float> values, const std::vector<int64_t>& shape);
  std::string NewName();

  Precision precision_;
  Value input_;
  std::vector<Value> outputs_;
  int names_ = 0;
  std::unique_ptr<FusedOperators> fused_;
  Ort::Graph graph_;
  mutable Ort::Session session_{nullptr};  // Its Run is thread-safe, though not const.
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_NETWORK_H_
