#ifndef TAGBANK_SERVICES_TRAINING_EXAMPLES_FEATURE_CACHE_H_
#define TAGBANK_SERVICES_TRAINING_EXAMPLES_FEATURE_CACHE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "services/features/extractor.h"

namespace tagbank {

// The first 64 bits of the SHA-256 of an image file.
using ImageDigest = uint64_t;

struct CachedPicture {
  ImageDigest digest = 0;
  // It gives the same values whether or not they were cached; a damaged entry is made again. A
  // fault of the image is INVALID_ARGUMENT, with its path in the message. Any other is not the
  // image's.
  std::unique_ptr<Subject> subject;
};

inline fs::path DefaultCacheFolder() { return HomeFolder() / "features"; }

// Keeps features by the image's content and the feature's settings. For the neural ones, that is
// the embedding and the patch grid in int8, 154 KB, from which any bank is a millisecond's work.
// Thread-safe, and processes may share a folder.
class FeatureCache {
 public:
  // `precision` is kInt8 or kFp32. With an empty `folder`, nothing is kept.
  FeatureCache(fs::path folder, Precision precision);

  const Backbone& backbone() const { return backbone_; }

  // Reads the file, or fails with INVALID_ARGUMENT.
  absl::StatusOr<CachedPicture> Get(const fs::path& image) const;

 private:
  fs::path folder_;
  std::string backbone_key_;
  Backbone backbone_;
};

// Makes subjects that share a FeatureCache's `folder`; plain ones if that is empty. `precision` is
// that of the backbone which they will be given, kInt8 or kFp32.
SubjectMaker CachedSubjects(fs::path folder, Precision precision);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EXAMPLES_FEATURE_CACHE_H_
