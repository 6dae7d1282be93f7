#ifndef TAGBANK_SERVICES_GATEWAY_SELECTION_H_
#define TAGBANK_SERVICES_GATEWAY_SELECTION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "common/label_index.h"
#include "tagbank/v1/annotator.pb.h"

namespace tagbank {

// Which labels an answer lists, and in what order.
class Selection {
 public:
  // Fails for settings that contradict each other or name an unknown label.
  static absl::StatusOr<Selection> For(const v1::Settings& settings, const LabelIndex& labels);

  // Indexes into the verdict's scores.
  std::vector<int> Choose(const v1::ReasonResponse& verdict) const;

 private:
  bool all_ = false;
  std::vector<int> only_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_SELECTION_H_
