#include "services/training/examples/feature_cache.h"

#include <zlib.h>

#include <array>
#include <memory>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "common/image_limits.h"
#include "common/sha256.h"
#include "common/status.h"
#include "services/features/backbone/files.h"

namespace tagbank {
namespace {

// Change this whenever the same file would be decoded or encoded otherwise, or PackedEncoding
// changes.
constexpr std::string_view kRecipe = "1";
constexpr int kPatches = kGridSide * kGridSide;

using Bytes = Eigen::Matrix<int8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct PackedEncoding {
  std::array<float, kEmbeddingSize> embedding;
  std::array<float, kPatches> steps;
  std::array<int8_t, size_t{kPatches} * kEmbeddingSize> grid;
};

std::string Pack(const ImageEncoding& encoding) {
  const auto packed = std::make_unique_for_overwrite<PackedEncoding>();
  Vector::Map(packed->embedding.data(), kEmbeddingSize) = encoding.embedding;
  auto steps = Vector::Map(packed->steps.data(), kPatches);
  steps = encoding.grid.cwiseAbs().rowwise().maxCoeff().cwiseMax(1e-20F) / INT8_MAX;
  Bytes::Map(packed->grid.data(), kPatches, kEmbeddingSize) =
      (steps.cwiseInverse().asDiagonal() * encoding.grid).array().rint().cast<int8_t>();
  return {reinterpret_cast<const char*>(packed.get()), sizeof *packed};
}

ImageEncoding Unpack(std::string_view bytes) {
  const auto packed = std::make_unique<PackedEncoding>();
  bytes.copy(reinterpret_cast<char*>(packed.get()), sizeof *packed);
  return {.embedding = AsVector(packed->embedding),
          .grid = AsVector(packed->steps).asDiagonal() *
                  Bytes::Map(packed->grid.data(), kPatches, kEmbeddingSize).cast<float>()};
}

// An entry ends with this. It is not synced to disk, so a crash may leave any bytes in it.
std::string Checksum(std::string_view bytes) {
  const uint32_t sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return {reinterpret_cast<const char*>(&sum), sizeof sum};
}

// The file's bytes come first, so that they are there when Subject is made.
struct ImageFile {
  fs::path path;
  std::string bytes;
  std::string digest;
};

class CachedSubject final : private ImageFile, public Subject {
 public:
  CachedSubject(ImageFile file, const Backbone& backbone, const fs::path& folder,
                const std::string& backbone_key)
      : ImageFile(std::move(file)),
        Subject(bytes, backbone),
        folder_(folder),
        backbone_key_(backbone_key) {}

  absl::StatusOr<std::vector<float>> Values(const PixelFeature& feature,
                                            const std::string& key) override {
    const auto compute = [&]() -> absl::StatusOr<std::string> {
      ASSIGN_OR_RETURN(const std::vector<float> values, Subject::Values(feature, key));
      return std::string(reinterpret_cast<const char*>(values.data()),
                         values.size() * sizeof(float));
    };
    ASSIGN_OR_RETURN(const std::string entry, Entry(key, compute));
    std::vector<float> values(entry.size() / sizeof(float));
    entry.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(float));
    return values;
  }

 private:
  absl::StatusOr<ImageEncoding> Encode() override {
    const auto compute = [&]() -> absl::StatusOr<std::string> {
      ASSIGN_OR_RETURN(const ImageEncoding encoding, Subject::Encode());
      return Pack(encoding);
    };
    ASSIGN_OR_RETURN(const std::string entry, Entry(backbone_key_, compute));
    return Unpack(entry);
  }

  absl::StatusOr<std::string> Entry(
      const std::string& key, absl::FunctionRef<absl::StatusOr<std::string>()> compute) const {
    if (folder_.empty()) return InContext(path.native(), compute());
    const fs::path file = folder_ / key / digest.substr(0, 2) / digest.substr(2);
    if (std::string kept = ReadFile(file).value_or(""); kept.size() > sizeof(uint32_t)) {
      const std::string checksum = kept.substr(kept.size() - sizeof(uint32_t));
      kept.resize(kept.size() - checksum.size());
      if (Checksum(kept) == checksum) return kept;
    }
    ASSIGN_OR_RETURN(std::string entry, InContext(path.native(), compute()));
    absl::Status status = MakeFolder(file.parent_path());
    if (status.ok()) status = WriteFile(file, entry + Checksum(entry), /*sync=*/false);
    if (status.ok()) return entry;
    return absl::FailedPreconditionError(
        absl::StrCat(status.message(), "; choose another --cache, or --no-cache"));
  }

  const fs::path& folder_;
  const std::string& backbone_key_;
};

}  // namespace

FeatureCache::FeatureCache(fs::path folder, Precision precision)
    : folder_(std::move(folder)),
      backbone_key_(absl::StrCat(BackboneWeights().sha256.substr(0, 12), "-",
                                 precision == Precision::kInt8 ? "int8" : "fp32", "-", kRecipe)),
      backbone_(BackboneFolder(), precision) {}

absl::StatusOr<CachedPicture> FeatureCache::Get(const fs::path& image) const {
  absl::StatusOr<std::string> bytes = ReadFile(image, kMaxImageBytes);
  if (!bytes.ok()) return Invalid(bytes.status().message());
  std::string digest = Sha256().Add(*bytes).Finish();
  CachedPicture picture;
  CHECK(absl::SimpleHexAtoi(digest.substr(0, 16), &picture.digest));
  picture.subject = std::make_unique<CachedSubject>(
      ImageFile{.path = image, .bytes = *std::move(bytes), .digest = std::move(digest)}, backbone_,
      folder_, backbone_key_);
  return picture;
}

}  // namespace tagbank
