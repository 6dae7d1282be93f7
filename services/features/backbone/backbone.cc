#include "services/features/backbone/backbone.h"

#include <sentencepiece_processor.h>

#include <array>
#include <cmath>
#include <deque>
#include <exception>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/synchronization/mutex.h"
#include "common/feature_layout.h"
#include "common/label_index.h"
#include "common/product.h"
#include "common/status.h"
#include "services/features/backbone/checkpoint.h"
#include "services/features/backbone/files.h"
#include "services/features/backbone/kernels.h"
#include "services/features/backbone/layer.h"

namespace tagbank {
namespace {

constexpr int kLayers = 12;
constexpr int kPatchSide = kInputSide / kGridSide;
constexpr int kPatchValues = 3 * kPatchSide * kPatchSide;
constexpr int kTextTokens = 64;

// The most tokens that are left after each layer's attention. Early layers have not yet told what
// matters in a picture, so they merge nothing.
using Schedule = std::array<int, kLayers>;
constexpr int kAll = kPatches;
constexpr Schedule kMergingNone = {kAll, kAll, kAll, kAll, kAll, kAll,
                                   kAll, kAll, kAll, kAll, kAll, kAll};
constexpr Schedule kMerging = {kAll, kAll, kAll, 168, 138, 114, 114, 96, 96, 72, 72, 72};

auto AsMatrix(const LinearWeights& weights) {
  return Matrix::Map(weights.weight.data(), weights.outputs(), weights.inputs());
}

// The part that both towers have.
class Encoder {
 public:
  Encoder(const Checkpoint& checkpoint, const std::string& tower, const std::string& last_norm,
          int tokens, Precision precision)
      : positions_(checkpoint.Values(tower + ".embeddings.position_embedding.weight",
                                     {tokens, kEmbeddingSize})),
        last_norm_(checkpoint.Norm(absl::StrCat(tower, ".", last_norm))) {
    for (int layer = 0; layer < kLayers; ++layer) {
      const LayerWeights weights = checkpoint.Layer(absl::StrCat(tower, ".encoder.layers.", layer));
      attentions_.emplace_back(weights, precision);
      feed_forwards_.emplace_back(weights.feed_forward, precision);
      checkpoint.Release();
    }
  }

  Tokens Run(Matrix inputs, const Schedule& schedule) const {
    inputs += Matrix::Map(positions_.data(), inputs.rows(), inputs.cols());
    Tokens tokens(std::move(inputs));
    for (int layer = 0; layer < kLayers; ++layer) {
      attentions_[layer].Run(tokens, schedule.at(layer));
      feed_forwards_[layer].Run(tokens);
    }
    for (int token = 0; token < tokens.size(); ++token) {
      kernels::LayerNorm(tokens.Row(token), last_norm_.gain, last_norm_.bias, tokens.Row(token));
    }
    return tokens;
  }

 private:
  absl::Span<const float> positions_;
  NormWeights last_norm_;
  std::deque<Attention> attentions_;
  std::deque<FeedForward> feed_forwards_;
};

// A layer in which one learned probe attends to the tokens.
class PoolingHead {
 public:
  PoolingHead(const LayerWeights& weights, absl::Span<const float> probe, Precision precision)
      : value_({weights.value}, precision),
        mix_({weights.mix}, precision),
        feed_forward_(weights.feed_forward, precision) {
    // The query never changes, so it is folded into the keys. Their bias cancels in the softmax.
    const Vector query = (AsMatrix(weights.query) * AsVector(probe)) + AsVector(weights.query.bias);
    for (Eigen::Index head = 0; head < matchers_.rows(); ++head) {
      matchers_.row(head) = query.segment<kHeadSize>(head * kHeadSize).transpose() *
                            AsMatrix(weights.key).middleRows<kHeadSize>(head * kHeadSize);
    }
  }

  ImageEncoding Run(const Tokens& tokens) const {
    const Matrix values = value_.Apply(tokens.state);
    Matrix attention = MultiplyRows(matchers_, tokens.state);
    Matrix blended(1, kEmbeddingSize);
    for (Eigen::Index head = 0; head < attention.rows(); ++head) {
      kernels::Softmax({&attention(head, 0), tokens.counts.size()}, 1 / std::sqrt(float{kHeadSize}),
                       tokens.counts);
      blended.row(0).segment<kHeadSize>(head * kHeadSize) =
          attention.row(head) * values.middleCols<kHeadSize>(head * kHeadSize);
    }
    Tokens pooled(mix_.Apply(blended));
    feed_forward_.Run(pooled);
    return {.embedding = pooled.state.row(0).normalized(),
            .grid = mix_.Apply(values)(tokens.of_input, Eigen::placeholders::all)};
  }

 private:
  Matrix matchers_{kEmbeddingSize / kHeadSize, kEmbeddingSize};
  Linear value_;
  Linear mix_;
  FeedForward feed_forward_;
};

class ImageTower {
 public:
  ImageTower(const fs::path& folder, Precision precision)
      : checkpoint_(folder / BackboneWeights().name),
        // In int8, a patch's brightness would drown its detail.
        embed_({{.weight = checkpoint_.Values("vision_model.embeddings.patch_embedding.weight",
                                              {kEmbeddingSize, 3, kPatchSide, kPatchSide}),
                 .bias = checkpoint_.Values("vision_model.embeddings.patch_embedding.bias",
                                            {kEmbeddingSize})}},
               Precision::kFp32),
        encoder_(checkpoint_, "vision_model", "post_layernorm", kPatches, precision),
        head_(checkpoint_.PoolingHead("vision_model.head"),
              checkpoint_.Values("vision_model.head.probe", {1, 1, kEmbeddingSize}), precision) {
    checkpoint_.Release();
  }

  ImageEncoding Encode(absl::Span<const uint8_t> rgb, Pass pass) const {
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
    return head_.Run(
        encoder_.Run(embed_.Apply(patches), pass == Pass::kMerged ? kMerging : kMergingNone));
  }

 private:
  Checkpoint checkpoint_;
  Linear embed_;
  Encoder encoder_;
  PoolingHead head_;
};

class TextTower {
 public:
  TextTower(const fs::path& folder, Precision precision)
      : checkpoint_(folder / BackboneWeights().name),
        encoder_(checkpoint_, "text_model", "final_layer_norm", kTextTokens, precision),
        head_(checkpoint_.Linear("text_model.head")) {
    const auto status = tokenizer_.Load((folder / BackboneTokenizer().name).string());
    if (!status.ok()) throw std::runtime_error(status.ToString());
    vocabulary_ = checkpoint_.Values("text_model.embeddings.token_embedding.weight",
                                     {tokenizer_.GetPieceSize(), kEmbeddingSize});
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
    const Tokens tokens = encoder_.Run(table(ids, Eigen::placeholders::all), kMergingNone);
    const Vector last = tokens.state.row(kTextTokens - 1);
    return ((AsMatrix(head_) * last) + AsVector(head_.bias)).normalized();
  }

 private:
  Checkpoint checkpoint_;
  Encoder encoder_;
  LinearWeights head_;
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

absl::StatusOr<ImageEncoding> Backbone::EncodeImage(absl::Span<const uint8_t> rgb,
                                                    Pass pass) const {
  if (rgb.size() != size_t{kPatches} * kPatchValues) {
    return Invalid("the backbone takes ", kInputSide, " x ", kInputSide, " RGB pixels");
  }
  ASSIGN_OR_RETURN(const ImageTower* tower,
                   towers_->image.Get(towers_->folder, towers_->precision));
  return tower->Encode(rgb, pass);
}

absl::StatusOr<Vector> Backbone::EncodeText(std::string_view text) const {
  ASSIGN_OR_RETURN(const TextTower* tower, towers_->text.Get(towers_->folder, towers_->precision));
  return tower->Encode(text);
}

}  // namespace tagbank
