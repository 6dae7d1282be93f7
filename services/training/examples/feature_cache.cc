#include "services/training/examples/feature_cache.h"

#include <zlib.h>

#include <array>
#include <cstring>
#include <memory>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "common/image_limits.h"
#include "common/sha256.h"
#include "common/status.h"
#include "services/features/backbone/files.h"

namespace tagbank {
namespace {

// Change this whenever the same file would be decoded or encoded otherwise, or Entry changes.
constexpr std::string_view kRecipe = "1";
constexpr int kPatches = kGridSide * kGridSide;

using Bytes = Eigen::Matrix<int8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// A cache file. It is not synced to disk, so a crash may leave any bytes in it.
struct Entry {
  std::array<float, kEmbeddingSize> embedding;
  std::array<float, kPatches> steps;
  std::array<int8_t, size_t{kPatches} * kEmbeddingSize> grid;
  uint32_t checksum;

  uint32_t Checksum() const {
    return crc32(0, reinterpret_cast<const Bytef*>(this), offsetof(Entry, checksum));
  }
};

void Pack(const ImageEncoding& encoding, Entry& entry) {
  Vector::Map(entry.embedding.data(), kEmbeddingSize) = encoding.embedding;
  auto steps = Vector::Map(entry.steps.data(), kPatches);
  steps = encoding.grid.cwiseAbs().rowwise().maxCoeff().cwiseMax(1e-20F) / INT8_MAX;
  Bytes::Map(entry.grid.data(), kPatches, kEmbeddingSize) =
      (steps.cwiseInverse().asDiagonal() * encoding.grid).array().rint().cast<int8_t>();
  entry.checksum = entry.Checksum();
}

ImageEncoding Unpack(const Entry& entry) {
  return {.embedding = AsVector(entry.embedding),
          .grid = AsVector(entry.steps).asDiagonal() *
                  Bytes::Map(entry.grid.data(), kPatches, kEmbeddingSize).cast<float>()};
}

bool Read(const fs::path& file, Entry& entry) {
  const absl::StatusOr<std::string> bytes = ReadFile(file, sizeof entry);
  if (!bytes.ok() || bytes->size() != sizeof entry) return false;
  std::memcpy(&entry, bytes->data(), sizeof entry);
  return entry.checksum == entry.Checksum();
}

absl::Status Write(const fs::path& file, const Entry& entry) {
  RETURN_IF_ERROR(MakeFolder(file.parent_path()));
  return WriteFile(file, {reinterpret_cast<const char*>(&entry), sizeof entry}, /*sync=*/false);
}

}  // namespace

FeatureCache::FeatureCache(const fs::path& folder, Precision precision)
    : backbone_(BackboneFolder(), precision) {
  if (folder.empty()) return;
  folder_ = folder / absl::StrCat(BackboneWeights().sha256.substr(0, 12), "-",
                                  precision == Precision::kInt8 ? "int8" : "fp32", "-", kRecipe);
}

absl::StatusOr<CachedPicture> FeatureCache::Get(const fs::path& image) const {
  const absl::StatusOr<std::string> bytes = ReadFile(image, kMaxImageBytes);
  if (!bytes.ok()) return Invalid(bytes.status().message());
  const std::string digest = Sha256().Add(*bytes).Finish();
  const fs::path file = folder_ / digest.substr(0, 2) / digest.substr(2);
  const auto entry = std::make_unique_for_overwrite<Entry>();
  if (folder_.empty() || !Read(file, *entry)) {
    ASSIGN_OR_RETURN(const EncodedPicture picture,
                     InContext(image.native(), EncodePicture(*bytes, backbone_)));
    Pack(picture.encoding, *entry);
    if (const absl::Status status = folder_.empty() ? absl::OkStatus() : Write(file, *entry);
        !status.ok()) {
      return absl::FailedPreconditionError(
          absl::StrCat(status.message(), "; choose another --cache, or --no-cache"));
    }
  }
  CachedPicture picture = {.encoding = Unpack(*entry)};
  CHECK(absl::SimpleHexAtoi(digest.substr(0, 16), &picture.digest));
  return picture;
}

}  // namespace tagbank
