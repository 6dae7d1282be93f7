// Chooses the unlabelled pictures whose labels a model would learn most from.
//
// A picture's doubt about a label is 4 q (1 - q), where q is its score with the odds scaled so that
// the threshold is one half. Pictures are picked one at a time, by
//
//   doubt * (1 - its greatest cosine with a picture already picked) / (1 + the label's picks)
//
// and a near copy of a pick is never picked.
#ifndef TAGBANK_SERVICES_TRAINING_EXTEND_SHORTLIST_H_
#define TAGBANK_SERVICES_TRAINING_EXTEND_SHORTLIST_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/matrix.h"
#include "tagbank/v1/model.pb.h"

namespace tagbank {

inline constexpr int kMaxSuggestions = 1000;

struct Suggestion {
  std::string path;
  // The label in doubt, as the manifest numbers them.
  int label = 0;
  float score = 0;
};

// Sees each picture once, and keeps only a few candidates for each place on the list.
class Shortlist {
 public:
  // `only` names the labels to improve. If it is empty they are those that were learnt from
  // pictures, or all if none was.
  static absl::StatusOr<Shortlist> For(const v1::Manifest& manifest,
                                       const std::vector<std::string>& only, int count);

  // `embedding` has length 1, and there is a score for each label of the manifest.
  void Offer(const std::string& path, const Vector& embedding, absl::Span<const float> scores);

  // At most `count` pictures, the most useful first.
  std::vector<Suggestion> Pick() const;

 private:
  struct Picture {
    std::string path;
    Vector embedding;
  };
  struct Candidate {
    std::shared_ptr<const Picture> picture;
    float score;
    float doubt;
  };
  // A label's most doubtful pictures, in that order. None is a near copy of another, or a long
  // burst would crowd out the rest.
  struct Pool {
    int label;
    float threshold;
    std::vector<Candidate> candidates{};
  };

  Shortlist(std::vector<Pool> pools, int count);

  void Admit(Candidate candidate, std::vector<Candidate>& candidates) const;

  std::vector<Pool> pools_;
  size_t count_;
  size_t pool_size_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EXTEND_SHORTLIST_H_
