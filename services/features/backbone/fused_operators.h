#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_FUSED_OPERATORS_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_FUSED_OPERATORS_H_

#include <onnxruntime_cxx_api.h>

#include <deque>
#include <functional>

#include "absl/types/span.h"

namespace tagbank {

// A function of ours from one float matrix to another, as a node of a graph.
struct FusedStep {
  int64_t rows;
  int64_t columns;
  std::function<void(absl::Span<const float> in, absl::Span<float> out)> run;

  void Compute(OrtKernelContext* raw) const {
    const Ort::KernelContext context(raw);
    const Ort::ConstValue in = context.GetInput(0);
    run({in.GetTensorData<float>(), in.GetTensorSizeInBytes() / sizeof(float)},
        {context.GetOutput(0, {rows, columns}).GetTensorMutableData<float>(),
         static_cast<size_t>(rows * columns)});
  }
};

// The custom operator that runs them. A node's attribute says which step it is.
class FusedOperators : public Ort::CustomOpBase<FusedOperators, FusedStep> {
 public:
  static constexpr const char* kDomain = "tagbank";
  static constexpr const char* kName = "Fused";
  static constexpr const char* kAttribute = "step";

  FusedOperators() { domain_.Add(this); }

  // Returns the attribute's value.
  int64_t Add(FusedStep step) {
    steps_.push_back(std::move(step));
    return std::ssize(steps_) - 1;
  }

  OrtCustomOpDomain* domain() const { return domain_; }

  // What ONNX Runtime asks of an operator.
  void* CreateKernel(const OrtApi& /*api*/, const OrtKernelInfo* info) const {
    return new FusedStep(steps_.at(Ort::ConstKernelInfo(info).GetAttribute<int64_t>(kAttribute)));
  }
  static const char* GetName() { return kName; }
  static size_t GetInputTypeCount() { return 1; }
  static size_t GetOutputTypeCount() { return 1; }
  static auto GetInputType(size_t /*index*/) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }
  static auto GetOutputType(size_t /*index*/) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }

 private:
  Ort::CustomOpDomain domain_{kDomain};
  std::deque<FusedStep> steps_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_FUSED_OPERATORS_H_
