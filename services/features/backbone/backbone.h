// The backbone's two towers, which map pictures and texts into one space.
#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_BACKBONE_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_BACKBONE_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/files.h"
#include "common/matrix.h"
#include "services/features/backbone/pass.h"
#include "services/features/backbone/precision.h"

namespace tagbank {

// Pictures are squashed to this many pixels a side, so that all of each is seen.
inline constexpr int kInputSide = 224;

struct ImageEncoding {
  // Of length 1.
  Vector embedding;
  // A row for each patch, in reading order: what the pooling head would pass on if it looked at
  // that patch alone. Unlike the raw tokens, these line up with text embeddings. Patches that were
  // merged have equal rows.
  Matrix grid;
};

// Thread-safe; each call runs on its caller's thread. A tower is loaded when it is first used.
class Backbone {
 public:
  // `folder` holds the files of backbone/files.h.
  Backbone(fs::path folder, Precision precision);
  Backbone(const Backbone&) = delete;
  Backbone& operator=(const Backbone&) = delete;
  ~Backbone();

  // Loads the image tower now.
  absl::Status Preload() const;

  // `rgb` holds kInputSide x kInputSide sRGB pixels, row by row.
  absl::StatusOr<ImageEncoding> EncodeImage(absl::Span<const uint8_t> rgb, Pass pass) const;

  // Of length 1. Hyphens and underscores count as spaces. Letter case and other ASCII punctuation
  // are ignored, as is all past 63 tokens.
  absl::StatusOr<Vector> EncodeText(std::string_view text) const;

 private:
  struct Towers;

  std::unique_ptr<Towers> towers_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_BACKBONE_H_
