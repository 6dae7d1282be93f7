#include "services/training/examples/feature_cache.h"

#include <zlib.h>

#include <array>
#include <memory>
#include <optional>

#include "common/sha256.h"
#include "common/status.h"
#include "services/features/backbone/files.h"
#include "services/features/image/picture_file.h"

namespace tagbank {
namespace {

// Change this whenever the same file would be decoded or encoded otherwise, or PackedEncoding
// changes.
constexpr std::string_view kRecipe = "2";
constexpr const char* kSizeKey = "size-1";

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

std::string BackboneKey(Precision precision) {
  return absl::StrCat(BackboneWeights().sha256.substr(0, 12), "-",
                      precision == Precision::kInt8 ? "int8" : "fp32", "-", kRecipe);
}

// Where one image's entries are.
struct Shelf {
  fs::path folder;  // Empty if nothing is kept.
  std::string backbone_key;
  std::string digest;

  fs::path FileOf(const std::string& key) const {
    return folder / key / digest.substr(0, 2) / digest.substr(2);
  }

  std::optional<std::string> Find(const std::string& key) const {
    if (folder.empty()) return std::nullopt;
    std::string kept = ReadFile(FileOf(key)).value_or("");
    if (kept.size() <= sizeof(uint32_t)) return std::nullopt;
    const std::string checksum = kept.substr(kept.size() - sizeof(uint32_t));
    kept.resize(kept.size() - checksum.size());
    if (Checksum(kept) != checksum) return std::nullopt;
    return kept;
  }

  absl::Status Keep(const std::string& key, const std::string& entry) const {
    if (folder.empty()) return absl::OkStatus();
    const fs::path file = FileOf(key);
    absl::Status status = MakeFolder(file.parent_path());
    if (status.ok()) status = WriteFile(file, entry + Checksum(entry), /*sync=*/false);
    if (status.ok()) return status;
    return absl::FailedPreconditionError(
        absl::StrCat(status.message(), "; choose another --cache, or use none"));
  }
};

class CachedSubject : public Subject {
 public:
  // `name`, unless it is empty, stands before the image's faults.
  CachedSubject(std::string_view bytes, const Backbone& backbone, std::function<bool()> cancelled,
                Shelf shelf, std::string name = "")
      : Subject(bytes, backbone, std::move(cancelled)),
        shelf_(std::move(shelf)),
        name_(std::move(name)) {}

  absl::StatusOr<cv::Size> Size() override {
    if (width() > 0) return Subject::Size();
    std::array<int32_t, 2> sides;
    if (const auto entry = shelf_.Find(kSizeKey); entry && entry->size() == sizeof sides) {
      entry->copy(reinterpret_cast<char*>(sides.data()), sizeof sides);
      return cv::Size(sides[0], sides[1]);
    }
    ASSIGN_OR_RETURN(const cv::Size size, Subject::Size());
    RETURN_IF_ERROR(KeepSize());
    return size;
  }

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
  absl::StatusOr<ImageEncoding> Encode(Pass pass) override {
    const auto compute = [&]() -> absl::StatusOr<std::string> {
      ASSIGN_OR_RETURN(const ImageEncoding encoding, Subject::Encode(pass));
      return Pack(encoding);
    };
    const std::string key = shelf_.backbone_key + (pass == Pass::kMerged ? "-merged" : "");
    ASSIGN_OR_RETURN(const std::string entry, Entry(key, compute));
    return Unpack(entry);
  }

  absl::StatusOr<std::string> Entry(
      const std::string& key, absl::FunctionRef<absl::StatusOr<std::string>()> compute) const {
    if (std::optional<std::string> kept = shelf_.Find(key)) return *std::move(kept);
    const bool was_decoded = width() > 0;
    ASSIGN_OR_RETURN(std::string entry, name_.empty() ? compute() : InContext(name_, compute()));
    RETURN_IF_ERROR(shelf_.Keep(key, entry));
    // Training has no use for it, but annotating the same picture later has.
    if (!was_decoded) RETURN_IF_ERROR(KeepSize());
    return entry;
  }

  absl::Status KeepSize() const {
    const std::array<int32_t, 2> sides = {width(), height()};
    return shelf_.Keep(kSizeKey, {reinterpret_cast<const char*>(sides.data()), sizeof sides});
  }

  Shelf shelf_;
  std::string name_;
};

struct FileBytes {
  std::string bytes;
};

// The file's bytes come first, so that they are there when Subject is made.
class FileSubject final : private FileBytes, public CachedSubject {
 public:
  FileSubject(const fs::path& path, std::string content, const Backbone& backbone, Shelf shelf)
      : FileBytes{std::move(content)}, CachedSubject(bytes, backbone, {}, std::move(shelf), path) {}
};

}  // namespace

FeatureCache::FeatureCache(fs::path folder, Precision precision)
    : folder_(std::move(folder)),
      backbone_key_(BackboneKey(precision)),
      backbone_(BackboneFolder(), precision) {}

absl::StatusOr<CachedPicture> FeatureCache::Get(const fs::path& image) const {
  ASSIGN_OR_RETURN(std::string bytes, ReadImageFile(image));
  std::string digest = Sha256().Add(bytes).Finish();
  CachedPicture picture;
  picture.digest = Shortened(digest);
  picture.subject = std::make_unique<FileSubject>(image, std::move(bytes), backbone_,
                                                  Shelf{folder_, backbone_key_, std::move(digest)});
  return picture;
}

SubjectMaker CachedSubjects(fs::path folder, Precision precision) {
  if (folder.empty()) return PlainSubject;
  return [folder = std::move(folder), key = BackboneKey(precision)](
             std::string_view bytes, const Backbone& backbone, std::function<bool()> cancelled) {
    return std::make_unique<CachedSubject>(bytes, backbone, std::move(cancelled),
                                           Shelf{folder, key, Sha256().Add(bytes).Finish()});
  };
}

}  // namespace tagbank
