#include "services/features/backbone/network.h"

#include <algorithm>
#include <variant>

#include "absl/strings/str_cat.h"
#include "services/features/backbone/fused_operators.h"
#include "services/features/backbone/int8_layer.h"
#include "services/features/backbone/kernels.h"

namespace tagbank {
namespace {

constexpr const char* kContribDomain = "com.microsoft";
constexpr const char* kBatchAxis = "batch_axis";

// A session made straight from an Ort::Model ignores custom operators; one that edits a loaded
// model knows them. So ours is added to this: ModelProto{ir_version: 10, graph: {name: "g"},
// opset_import: {version: 21}}.
constexpr std::string_view kEmptyModel = "\x08\x0a\x3a\x03\x12\x01g\x42\x02\x10\x15";

const Ort::Env& Environment() {
  static const auto* const environment = new Ort::Env(ORT_LOGGING_LEVEL_ERROR, "tagbank");
  return *environment;
}

Ort::Value View(absl::Span<const float> values, const std::vector<int64_t>& shape) {
  return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault),
                                  const_cast<float*>(values.data()), values.size(), shape.data(),
                                  shape.size());
}

Ort::Value View(const Matrix& matrix) {
  return View(absl::MakeSpan(matrix.data(), matrix.size()), {matrix.rows(), matrix.cols()});
}

std::vector<Ort::ValueInfo> Describe(const std::vector<Network::Value>& values) {
  std::vector<Ort::ValueInfo> infos;
  for (const Network::Value& value : values) {
    const Ort::TensorTypeAndShapeInfo tensor(ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                             {value.rows, value.columns});
    infos.emplace_back(value.name, Ort::TypeInfo::CreateTensorInfo(tensor.GetConst()).GetConst());
  }
  return infos;
}

}  // namespace

struct Network::Operator {
  const char* name;
  const char* attribute = nullptr;
  std::variant<int64_t, float> setting = 0.0F;
  const char* domain = "";
};

Network::Network(int rows, int columns, Precision precision)
    : precision_(precision),
      input_{.name = "input", .rows = rows, .columns = columns},
      fused_(std::make_unique<FusedOperators>()) {
  const int64_t size = 1;
  Ort::Value axis = Ort::Value::CreateTensor<int64_t>(Ort::AllocatorWithDefaultOptions(), &size, 1);
  *axis.GetTensorMutableData<int64_t>() = 0;
  graph_.AddInitializer(kBatchAxis, axis, /*data_is_external=*/false);
}

Network::~Network() = default;

Network::Value Network::Constant(absl::Span<const float> values, int rows) {
  const int columns = static_cast<int>(values.size()) / rows;
  return {.name = Weights(values, {rows, columns}), .rows = rows, .columns = columns};
}

Network::Value Network::Add(const Value& a, const Value& b) {
  return Node({.name = "Add"}, {a.name, b.name}, a.rows, a.columns);
}

Network::Value Network::Norm(const Value& x, const NormWeights& weights) {
  return Node(
      {.name = "LayerNormalization", .attribute = "epsilon", .setting = kernels::kLayerNormEpsilon},
      {x.name, Weights(weights.gain, {x.columns}), Weights(weights.bias, {x.columns})}, x.rows,
      x.columns);
}

Network::Value Network::ExactLinear(const Value& x, const LinearWeights& weights) {
  return Node({.name = "Gemm", .attribute = "transB", .setting = 1},
              {x.name, Weights(weights.weight, {weights.outputs(), x.columns}),
               Weights(weights.bias, {weights.outputs()})},
              x.rows, weights.outputs());
}

Network::Value Network::Linear(const Value& x, const LinearWeights& weights) {
  if (precision_ == Precision::kFp32) return ExactLinear(x, weights);
  const auto linear = std::make_shared<const Int8Linear>(std::vector{weights}, x.rows);
  return Fused(x, weights.outputs(),
               [linear, x](absl::Span<const float> in, absl::Span<float> out) {
                 thread_local Int8Linear::Sums sums;
                 linear->Multiply(
                     [&](int token, absl::Span<float> input) {
                       std::ranges::copy(Row(in, token, x.columns), input.begin());
                     },
                     sums);
                 for (int token = 0; token < x.rows; ++token) {
                   linear->Read(sums, token, Row(out, token, linear->outputs()));
                 }
               });
}

Network::Value Network::Layer(const Value& x, const LayerWeights& weights) {
  if (precision_ == Precision::kInt8) {
    const auto layer = std::make_shared<const Int8Layer>(weights, x.rows);
    return Fused(x, x.columns, [layer](absl::Span<const float> in, absl::Span<float> out) {
      std::ranges::copy(in, out.begin());
      layer->Run(out);
    });
  }
  const Value normal = Norm(x, weights.norm);
  const Value attended = Attention(Linear(normal, weights.query), Linear(normal, weights.key),
                                   Linear(normal, weights.value));
  return FeedForward(Add(x, Linear(attended, weights.mix)), weights.feed_forward);
}

Network::Value Network::FeedForward(const Value& x, const FeedForwardWeights& weights) {
  const Value wide = Linear(Norm(x, weights.norm), weights.expand);
  const Value active =
      Node({.name = "FastGelu", .domain = kContribDomain}, {wide.name}, wide.rows, wide.columns);
  return Add(x, Linear(active, weights.contract));
}

Network::Value Network::Attention(const Value& queries, const Value& keys, const Value& values) {
  const auto as_batch = [this](const Value& x) {
    return Node({.name = "Unsqueeze"}, {x.name, kBatchAxis}, x.rows, x.columns).name;
  };
  const Value batch =
      Node({.name = "MultiHeadAttention",
            .attribute = "num_heads",
            .setting = queries.columns / kHeadSize,
            .domain = kContribDomain},
           {as_batch(queries), as_batch(keys), as_batch(values)}, queries.rows, queries.columns);
  return Node({.name = "Squeeze"}, {batch.name, kBatchAxis}, batch.rows, batch.columns);
}

void Network::Finish(std::vector<Value> outputs) {
  outputs_ = std::move(outputs);
  std::vector<Ort::ValueInfo> input_infos = Describe({input_});
  std::vector<Ort::ValueInfo> output_infos = Describe(outputs_);
  graph_.SetInputs(input_infos);
  graph_.SetOutputs(output_infos);
  Ort::Model model({{"", 21}});
  model.AddGraph(graph_);
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).Add(fused_->domain());
  session_ = Ort::Session::CreateModelEditorSession(Environment(), kEmptyModel.data(),
                                                    kEmptyModel.size(), options);
  session_.FinalizeModelEditorSession(model, options);
}

std::vector<Matrix> Network::Run(const Matrix& input) const {
  std::vector<Matrix> results;
  results.reserve(outputs_.size());
  std::vector<Ort::Value> views;
  std::vector<const char*> names;
  for (const Value& output : outputs_) {
    views.push_back(View(results.emplace_back(output.rows, output.columns)));
    names.push_back(output.name.c_str());
  }
  const char* input_name = input_.name.c_str();
  const Ort::Value input_view = View(input);
  session_.Run(Ort::RunOptions(), &input_name, &input_view, 1, names.data(), views.data(),
               views.size());
  return results;
}

Network::Value Network::Node(Operator op, const std::vector<std::string>& inputs, int rows,
                             int columns) {
  std::vector<Ort::OpAttr> attributes;
  if (op.attribute != nullptr) {
    const auto type =
        std::holds_alternative<float>(op.setting) ? ORT_OP_ATTR_FLOAT : ORT_OP_ATTR_INT;
    std::visit(
        [&](const auto& setting) { attributes.emplace_back(op.attribute, &setting, 1, type); },
        op.setting);
  }
  Value output = {.name = NewName(), .rows = rows, .columns = columns};
  Ort::Node node(op.name, op.domain, output.name, inputs, {output.name}, attributes);
  graph_.AddNode(node);
  return output;
}

Network::Value Network::Fused(const Value& x, int columns, Function function) {
  const int64_t step =
      fused_->Add({.rows = x.rows, .columns = columns, .run = std::move(function)});
  return Node({.name = FusedOperators::kName,
               .attribute = FusedOperators::kAttribute,
               .setting = step,
               .domain = FusedOperators::kDomain},
              {x.name}, x.rows, columns);
}

std::string Network::Weights(absl::Span<const float> values, const std::vector<int64_t>& shape) {
  std::string name = NewName();
  Ort::Value view = View(values, shape);
  graph_.AddInitializer(name, view, /*data_is_external=*/true);
  return name;
}

std::string Network::NewName() { return absl::StrCat("value", names_++); }

}  // namespace tagbank
