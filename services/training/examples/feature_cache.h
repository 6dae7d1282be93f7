#ifndef TAGBANK_SERVICES_TRAINING_EXAMPLES_FEATURE_CACHE_H_
#define TAGBANK_SERVICES_TRAINING_EXAMPLES_FEATURE_CACHE_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "services/features/extractor.h"

namespace tagbank {

// The first 64 bits of the SHA-256 of an image file.
using ImageDigest = uint64_t;

struct CachedPicture {
  ImageDigest digest = 0;
  ImageEncoding encoding;
};

// Keeps what the backbone saw of each image, by the image's content, the backbone and its
// precision. An entry is the embedding and the patch grid in int8, 154 KB, from which any bank is a
// millisecond's work. Thread-safe, and processes may share a folder.
class FeatureCache {
 public:
  // `precision` is kInt8 or kFp32. With an empty `folder`, nothing is kept.
  FeatureCache(const fs::path& folder, Precision precision);

  const Backbone& backbone() const { return backbone_; }

  // The same values whether or not they were cached; a damaged entry is made again. A fault of the
  // image is INVALID_ARGUMENT, with its path in the message. Any other failure is not the image's.
  absl::StatusOr<CachedPicture> Get(const fs::path& image) const;

 private:
  fs::path folder_;
  Backbone backbone_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EXAMPLES_FEATURE_CACHE_H_
