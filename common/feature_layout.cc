#include "common/feature_layout.h"

#include "absl/strings/str_join.h"
#include "common/status.h"

namespace tagbank {
namespace {

absl::StatusOr<int> BankSize(const v1::FeatureSpec& spec) {
  constexpr int kMaxObjects = 1'000'000;
  if (spec.objects_size() > kMaxObjects || spec.windows().empty() ||
      spec.windows_size() > kGridSide) {
    return Invalid("a bank has at most ", kMaxObjects, " objects, and 1 to ", kGridSide,
                   " windows");
  }
  for (const uint32_t window : spec.windows()) {
    if (window < 1 || window > kGridSide) {
      return Invalid("a window of ", window, " patches is outside 1 to ", kGridSide);
    }
  }
  return spec.objects_size() * spec.windows_size() * kPyramidCells;
}

absl::StatusOr<int> HistogramSize(const v1::FeatureSpec& spec) {
  constexpr uint32_t kMaxWords = 65'536;
  if (spec.words() < 1 || spec.words() > kMaxWords)
    return Invalid("a codebook has 1 to ", kMaxWords, " words");
  return static_cast<int>(spec.words()) *
         (spec.name() == kSift ? kPyramidCells : kOpponentSiftCells);
}

absl::StatusOr<int> PlainSize(const v1::FeatureSpec& spec) {
  if (spec.name() == kEmbedding) return kEmbeddingSize;
  if (spec.name() == kGist) return kGistSize;
  if (spec.name() == kSharpness) return kSharpnessSize;
  if (IsBank(spec.name())) return BankSize(spec);
  if (HasCodebook(spec.name())) return HistogramSize(spec);
  return Invalid("unknown feature \"", spec.name(), "\"; the features are ",
                 absl::StrJoin(kFeatureNames, ", "));
}

}  // namespace

absl::StatusOr<int> FeatureSize(const v1::FeatureSpec& spec) {
  ASSIGN_OR_RETURN(const int size, PlainSize(spec));
  if ((!IsBank(spec.name()) && !spec.objects().empty()) ||
      (!HasCodebook(spec.name()) && spec.words() > 0)) {
    return Invalid(spec.name(), " has settings of another feature");
  }
  if (!spec.chi2_map()) return size;
  if (IsBank(spec.name()) || IsNeural(spec.name())) {
    return Invalid("the chi-squared kernel is for sift, opponent-sift, gist and sharpness, not ",
                   spec.name());
  }
  return size * kChi2Terms;
}

absl::Status CheckFilters(const v1::FeatureSpec& spec, const Matrix& filters) {
  RETURN_IF_ERROR(FeatureSize(spec).status());
  if (filters.rows() != FilterCount(spec))
    return Invalid("it needs a filter for each object or word");
  if (spec.name() == kObjectBank && filters.rows() > 0 && filters.cols() != kEmbeddingSize) {
    return Invalid("it needs a filter of ", kEmbeddingSize, " values for each object");
  }
  return filters.allFinite() ? absl::OkStatus() : Invalid("it has a value that is not finite");
}

}  // namespace tagbank
