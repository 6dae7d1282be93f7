#include "services/features/classic/chi2_map.h"

#include <cmath>

#include "common/feature_layout.h"

namespace tagbank {

std::vector<float> Chi2Map(absl::Span<const float> values) {
  static_assert(kChi2Terms == 3);
  // The header's a and L. Stored models depend on them.
  constexpr float kConstantShare = 0.595F;
  constexpr float kFrequency = 0.75F;
  std::vector<float> mapped(values.size() * kChi2Terms);
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == 0) continue;
    const float size = std::abs(values[i]);
    const float root = std::copysign(std::sqrt(size), values[i]);
    const float wave = root * std::sqrt(1 - kConstantShare);
    const float phase = kFrequency * std::log(size);
    mapped[i * kChi2Terms] = root * std::sqrt(kConstantShare);
    mapped[(i * kChi2Terms) + 1] = wave * std::cos(phase);
    mapped[(i * kChi2Terms) + 2] = wave * std::sin(phase);
  }
  return mapped;
}

}  // namespace tagbank
