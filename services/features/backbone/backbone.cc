#include "services/features/backbone/backbone.h"

#include <sentencepiece_processor.h>

#include <exception>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/synchronization/mutex.h"
#include "common/feature_layout.h"
#include "common/label_index.h"
#include "common/status.h"
#include "services/features/backbone/checkpoint.h"
#include "services/features/backbone/files.h"
#include "services/features/backbone/network.h"

namespace tagbank {
namespace {

constexpr int kLayers = 12;
constexpr int kPatches = kGridSide * kGridSide;
constexpr int kPatchSide = kInputSide / kGridSide;
constexpr int kPatchValues = 3 * kPatchSide * kPatchSide;
constexpr int kTextTokens = 64;

Network::Value Encoder(Network& network, Network::Value state, const Checkpoint& checkpoint,
                       std::string_view tower) {
  state = network.Add(
      state, network.Constant(
                 checkpoint.Values(absl::StrCat(tower, ".embeddings.position_embedding.weight"),
                                   {state.rows, kEmbeddingSize}),
                 state.rows));
  for (int layer = 0; layer < kLayers; ++layer) {
    state = network.Layer(state, checkpoint.Layer(absl::StrCat(tower, ".encoder.layers.", layer)));
    checkpoint.Release();
  }
  return state;
}

class ImageTower {
 public:
  ImageTower(const fs::path& folder, Precision precision)
      : checkpoint_(folder / BackboneWeights().name), network_(kPatches, kPatchValues, precision) {
    const LinearWeights patch = {
        .weight = checkpoint_.Values("vision_model.embeddings.patch_embedding.weight",
                                     {kEmbeddingSize, 3, kPatchSide, kPatchSide}),
        .bias =
            checkpoint_.Values("vision_model.embeddings.patch_embedding.bias", {kEmbeddingSize})};
    const auto tokens =
        network_.Norm(Encoder(network_, network_.ExactLinear(network_.input(), patch), checkpoint_,
                              "vision_model"),
                      checkpoint_.Norm("vision_model.post_layernorm"));

    // The head is a layer in which one learned probe attends to the tokens.
    const LayerWeights head = checkpoint_.PoolingHead("vision_model.head");
    const auto probe =
        network_.Constant(checkpoint_.Values("vision_model.head.probe", {1, 1, kEmbeddingSize}), 1);
    const auto values = network_.Linear(tokens, head.value);
    const auto pooled = network_.Attention(network_.ExactLinear(probe, head.query),
                                           network_.Linear(tokens, head.key), values);
    network_.Finish({network_.FeedForward(network_.Linear(pooled, head.mix), head.feed_forward),
                     network_.Linear(values, head.mix)});
    checkpoint_.Release();
  }

  ImageEncoding Encode(absl::Span<const uint8_t> rgb) const {
    // A patch's values are ordered by channel, row and column, and lie in [-1, 1].
    Matrix patches(kPatches, kPatchValues);
    const uint8_t* pixel = rgb.data();
    for (int y = 0; y < kInputSide; ++y) {
      for (int x = 0; x < kInputSide; ++x) {
        float* value = &patches((y / kPatchSide * kGridSide) + (x / kPatchSide),
                                (y % kPatchSide * kPatchSide) + (x % kPatchSide));
        for (int channel = 0; channel < 3; ++channel, value += kPatchValues / 3) {
          *value = (static_cast<float>(*pixel++) * (2.0F / 255)) - 1;
        }
      }
    }
    std::vector<Matrix> outputs = network_.Run(patches);
    return {.embedding = outputs[0].row(0).normalized(), .grid = std::move(outputs[1])};
  }

 private:
  Checkpoint checkpoint_;
  Network network_;
};

class TextTower {
 public:
  TextTower(const fs::path& folder, Precision precision)
      : checkpoint_(folder / BackboneWeights().name),
        network_(kTextTokens, kEmbeddingSize, precision) {
    const auto status = tokenizer_.Load((folder / BackboneTokenizer().name).string());
    if (!status.ok()) throw std::runtime_error(status.ToString());
    vocabulary_ = checkpoint_.Values("text_model.embeddings.token_embedding.weight",
                                     {tokenizer_.GetPieceSize(), kEmbeddingSize});
    const auto tokens =
        network_.Norm(Encoder(network_, network_.input(), checkpoint_, "text_model"),
                      checkpoint_.Norm("text_model.final_layer_norm"));
    network_.Finish({network_.ExactLinear(tokens, checkpoint_.Linear("text_model.head"))});
    checkpoint_.Release();
  }

  // The network was trained on lower-case text without punctuation, filled up with end marks, and
  // is read at its last token.
  Vector Encode(std::string_view text) const {
    std::string plain(text);
    std::erase_if(plain, absl::ascii_ispunct);  // First, or a hyphen would become a space.
    std::vector<int> ids = tokenizer_.EncodeAsIds(LabelKey(plain));
    ids.resize(kTextTokens, tokenizer_.eos_id());
    ids.back() = tokenizer_.eos_id();
    const auto table = Matrix::Map(vocabulary_.data(), tokenizer_.GetPieceSize(), kEmbeddingSize);
    return network_.Run(table(ids, Eigen::placeholders::all))[0].row(kTextTokens - 1).normalized();
  }

 private:
  Checkpoint checkpoint_;
  Network network_;
  sentencepiece::SentencePieceProcessor tokenizer_;
  absl::Span<const float> vocabulary_;
};

// Loads a tower at its first use. After a failure, the next use tries again.
template <typename Tower>
class Lazy {
 public:
  absl::StatusOr<const Tower*> Get(const fs::path& folder, Precision precision) {
    const absl::MutexLock lock(mutex_);
    if (tower_) return &*tower_;
    ASSIGN_OR_RETURN(precision, ResolvePrecision(precision));
    try {
      return &tower_.emplace(folder, precision);
    } catch (const std::exception& error) {
      return absl::FailedPreconditionError(
          absl::StrCat("cannot load the backbone: ", error.what(), "; run `tagbank pull`"));
    }
  }

 private:
  absl::Mutex mutex_;
  std::optional<Tower> tower_;
};

}  // namespace

struct Backbone::Towers {
  fs::path folder;
  Precision precision;
  Lazy<ImageTower> image{};
  Lazy<TextTower> text{};
};

Backbone::Backbone(fs::path folder, Precision precision)
    : towers_(new Towers{.folder = std::move(folder), .precision = precision}) {}

Backbone::~Backbone() = default;

absl::Status Backbone::Preload() const {
  return towers_->image.Get(towers_->folder, towers_->precision).status();
}

absl::StatusOr<ImageEncoding> Backbone::EncodeImage(absl::Span<const uint8_t> rgb) const {
  if (rgb.size() != size_t{kPatches} * kPatchValues) {
    return Invalid("the backbone takes ", kInputSide, " x ", kInputSide, " RGB pixels");
  }
  ASSIGN_OR_RETURN(const ImageTower* tower,
                   towers_->image.Get(towers_->folder, towers_->precision));
  return tower->Encode(rgb);
}

absl::StatusOr<Vector> Backbone::EncodeText(std::string_view text) const {
  ASSIGN_OR_RETURN(const TextTower* tower, towers_->text.Get(towers_->folder, towers_->precision));
  return tower->Encode(text);
}

}  // namespace tagbank
