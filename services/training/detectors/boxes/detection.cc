#include "services/training/detectors/boxes/detection.h"

#include <algorithm>
#include <functional>

#include "services/training/evaluation/measures.h"

namespace tagbank {

Box Intersection(const Box& a, const Box& b) {
  const float left = std::max(a.left, b.left);
  const float top = std::max(a.top, b.top);
  return {.left = left,
          .top = top,
          .right = std::max(left, std::min(a.right, b.right)),
          .bottom = std::max(top, std::min(a.bottom, b.bottom))};
}

float Overlap(const Box& a, const Box& b) {
  const float shared = Intersection(a, b).area();
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

std::vector<Detection> SuppressOverlaps(std::vector<Detection> detections, int most) {
  std::ranges::stable_sort(detections, std::greater(), &Detection::score);
  std::vector<Detection> kept;
  for (const Detection& next : detections) {
    if (std::ssize(kept) == most) break;
    const auto covers = [&](const Detection& better) {
      return Intersection(better.box, next.box).area() > next.box.area() / 2;
    };
    if (std::ranges::none_of(kept, covers)) kept.push_back(next);
  }
  return kept;
}

void DetectionPrecision::Add(absl::Span<const Detection> detections,
                             absl::Span<const BoxedObject> objects) {
  objects_ += static_cast<int>(std::ranges::count(objects, false, &BoxedObject::ignored));
  std::vector<bool> taken(objects.size());
  for (const Detection& detection : detections) {
    const auto overlap = [&](const BoxedObject& one) { return Overlap(one.box, detection.box); };
    const auto* match = std::ranges::max_element(objects, {}, overlap);
    const bool matches = match != objects.end() && overlap(*match) >= 0.5F;
    if (matches && match->ignored) continue;
    const bool right = matches && !taken[match - objects.begin()];
    if (right) {
      taken[match - objects.begin()] = true;
      ++found_;
    }
    scores_.push_back(detection.score);
    truth_.push_back(right ? kPresent : kAbsent);
  }
}

std::optional<double> DetectionPrecision::Average() const {
  if (objects_ == 0) return std::nullopt;
  std::vector<CurvePoint> curve = PrecisionRecallCurve(scores_, truth_);
  for (auto i = std::ssize(curve) - 1; i > 0; --i) {
    curve[i - 1].precision = std::max(curve[i - 1].precision, curve[i].precision);
  }
  // The curve's recall knows nothing of the objects that were never found.
  return AveragePrecision(curve) * found_ / objects_;
}

}  // namespace tagbank
