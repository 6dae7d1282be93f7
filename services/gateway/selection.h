#ifndef TAGBANK_SERVICES_GATEWAY_SELECTION_H_
#define TAGBANK_SERVICES_GATEWAY_SELECTION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/label_index.h"
#include "tagbank/v1/annotator.pb.h"

namespace tagbank {

// Which labels an answer lists, and in what order.
class Selection {
 public:
  // A name that the model lacks.
  struct Typed {
    std::string name;
    // The model's labels that it may be a slip for.
    std::vector<int> near;
  };

  // Fails for settings that contradict each other, pass a limit, or have a name with no words.
  static absl::StatusOr<Selection> For(const v1::Settings& settings, const LabelIndex& labels);

  // Each once, however often and in whatever letter case it was named.
  const std::vector<Typed>& typed() const { return typed_; }

  // Indexes into the verdict's scores. Those past its end count on into typed(). With
  // `max_labels`, the verdict must have a ranking.
  std::vector<int> Choose(const v1::ReasonResponse& verdict) const;

 private:
  // The position of `name` in typed(), where it is added if need be.
  absl::StatusOr<int> AddTyped(const std::string& name, const LabelIndex& labels);

  bool all_ = false;
  // 0 means no limit.
  size_t max_labels_ = 0;
  std::vector<int> only_;
  std::vector<Typed> typed_;
  absl::flat_hash_map<std::string, int> typed_by_key_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_SELECTION_H_
