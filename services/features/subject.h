#ifndef TAGBANK_SERVICES_FEATURES_SUBJECT_H_
#define TAGBANK_SERVICES_FEATURES_SUBJECT_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "services/features/backbone/backbone.h"
#include "services/features/classic/pixel_feature.h"

namespace tagbank {

// One image, decoded and encoded when a feature first needs it. A bad image is INVALID_ARGUMENT.
class Subject {
 public:
  // `bytes` and `backbone` must outlive it. Its work fails with CANCELLED once `cancelled` says so.
  Subject(std::string_view bytes, const Backbone& backbone, std::function<bool()> cancelled = {})
      : bytes_(bytes), backbone_(backbone), cancelled_(std::move(cancelled)) {}
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  virtual ~Subject() = default;

  // What the backbone saw. It lives as long as the subject.
  absl::StatusOr<const ImageEncoding*> Encoding(Pass pass);
  // `key` stands for the feature with all its settings.
  virtual absl::StatusOr<std::vector<float>> Values(const PixelFeature& feature,
                                                    const std::string& key);

  // Of the full, upright picture, in pixels. Decodes it if no feature has.
  virtual absl::StatusOr<cv::Size> Size();
  // The same, but 0 until it has been decoded.
  int width() const { return width_; }
  int height() const { return height_; }

  // The time spent so far.
  double decode_seconds() const { return decode_seconds_; }
  double backbone_seconds() const { return backbone_seconds_; }

 protected:
  virtual absl::StatusOr<ImageEncoding> Encode(Pass pass);

 private:
  absl::StatusOr<cv::Mat> Decode(int min_side);

  std::string_view bytes_;
  const Backbone& backbone_;
  std::function<bool()> cancelled_;
  int width_ = 0;
  int height_ = 0;
  double decode_seconds_ = 0;
  double backbone_seconds_ = 0;
  std::map<Pass, ImageEncoding> encodings_;
  cv::Mat pixels_;
};

// Takes the arguments of Subject's constructor. It may make a kind that remembers its work.
using SubjectMaker = std::function<std::unique_ptr<Subject>(
    std::string_view bytes, const Backbone& backbone, std::function<bool()> cancelled)>;

std::unique_ptr<Subject> PlainSubject(std::string_view bytes, const Backbone& backbone,
                                      std::function<bool()> cancelled);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_SUBJECT_H_
