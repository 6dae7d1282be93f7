#include "services/training/detectors/boxes/latent_svm.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

namespace tagbank {
namespace {

// The costs, overlaps and areas were chosen on held-out training photos of PASCAL VOC.
constexpr WindowSvm::Costs kCosts = {.positive = 0.018F, .negative = 0.003F};
// A positive overlaps its box by at least the first, and a negative every box by under the second.
constexpr float kPositiveOverlap = 0.6F;
constexpr float kNegativeOverlap = 0.3F;
// The bounds of a filter's area, in cells.
constexpr float kLeastCells = 56;
constexpr float kMostCells = 90;
// The cells by which a window may pass the map's edge, which just reaches the picture's. With more,
// positives drift outside, and the filter learns to find the edges of pictures.
constexpr int kPadding = 1;
constexpr int kLeastSide = 3;
constexpr int kLeastBoxesForTwo = 30;
// For each component.
constexpr int kMostPositives = 3000;
constexpr int kMostNegatives = 4000;
constexpr float kLeastDetectionScore = -1.5F;
constexpr int kMostDetections = 100;

struct Window {
  float score;
  int level;
  cv::Rect cells;
};

Box BoxOf(const Pyramid& pyramid, const Window& window) {
  return pyramid[window.level].BoxOf(window.cells);
}

// `boxes` are in order of aspect ratio.
cv::Size ShapeFor(absl::Span<const cv::Size2f> boxes) {
  const cv::Size2f median = boxes[boxes.size() / 2];
  const float aspect = std::clamp(median.width / median.height, 0.125F, 8.0F);
  // Small enough to find four boxes in five, within the bounds.
  std::vector<float> areas;
  for (const cv::Size2f& box : boxes) areas.push_back(box.area() / (kHogCell * kHogCell));
  std::ranges::sort(areas);
  const float area = std::clamp(areas[areas.size() / 5], kLeastCells, kMostCells);
  const int rows = std::max(kLeastSide, cvRound(std::sqrt(area / aspect)));
  return {std::max(kLeastSide, cvRound(rows * aspect)), rows};
}

// A filter's scores at one level.
struct Response {
  Response(const PyramidLevel& level, const RootFilter& filter)
      : shape(filter.weights.columns, filter.weights.rows),
        scores(FilterResponse(level.map, filter, kPadding, kPadding)) {}

  cv::Rect Cells(int row, int column) const { return {{column - kPadding, row - kPadding}, shape}; }

  // Appends the windows that score over `least`, and no less than their four neighbours.
  void AddPeaks(int level, float least, std::vector<Window>& peaks) const {
    for (int y = 0; y < scores.rows(); ++y) {
      for (int x = 0; x < scores.cols(); ++x) {
        const float score = scores(y, x);
        if (score <= least || (x > 0 && scores(y, x - 1) > score) ||
            (y > 0 && scores(y - 1, x) > score) ||
            (x + 1 < scores.cols() && scores(y, x + 1) > score) ||
            (y + 1 < scores.rows() && scores(y + 1, x) > score)) {
          continue;
        }
        peaks.push_back({.score = score, .level = level, .cells = Cells(y, x)});
      }
    }
  }

  cv::Size shape;
  Matrix scores;
};

// Replaces `best` with any better window of this level that fits `box`.
void Improve(const Pyramid& pyramid, int level, const Response& response, const Box& box,
             std::optional<Window>& best) {
  const float cells = box.area() * pyramid[level].pixels.area() / (kHogCell * kHogCell);
  if (cells * kPositiveOverlap > response.shape.area()) return;
  for (int y = 0; y < response.scores.rows(); ++y) {
    for (int x = 0; x < response.scores.cols(); ++x) {
      const Window window = {response.scores(y, x), level, response.Cells(y, x)};
      if (best && window.score <= best->score) continue;
      if (Overlap(BoxOf(pyramid, window), box) >= kPositiveOverlap) best = window;
    }
  }
}

bool IsBackground(const Box& box, absl::Span<const BoxedObject> objects) {
  return std::ranges::none_of(objects, [&](const BoxedObject& object) {
    // A crowd has objects anywhere inside it.
    return Overlap(box, object.box) >= kNegativeOverlap ||
           (object.ignored && Intersection(box, object.box).area() > box.area() / 2);
  });
}

HogMap Symmetric(const HogMap& map) {
  HogMap mean = Mirror(map);
  auto values = Vector::Map(mean.values.data(), std::ssize(mean.values));
  values = (values + AsVector(map.values)) / 2;
  return mean;
}

WindowPlace PlaceOf(const LatentSvm::Scene& scene, const Window& window) {
  return {scene.number, window.level, window.cells.y, window.cells.x};
}

HogMap FeaturesOf(const LatentSvm::Scene& scene, const Window& window) {
  return Symmetric(scene.pyramid[window.level].Cut(window.cells));
}

}  // namespace

std::vector<cv::Size> ChooseShapes(std::vector<cv::Size2f> boxes) {
  std::ranges::stable_sort(boxes, {}, [](const cv::Size2f& box) { return box.aspectRatio(); });
  const absl::Span<const cv::Size2f> all = boxes;
  if (all.size() < kLeastBoxesForTwo) return {ShapeFor(all)};
  const cv::Size narrow = ShapeFor(all.first(all.size() / 2));
  const cv::Size wide = ShapeFor(all.subspan(all.size() / 2));
  if (wide.aspectRatio() < 1.2 * narrow.aspectRatio()) return {ShapeFor(all)};
  return {narrow, wide};
}

std::vector<Detection> Detect(const HogDetector& detector, const Pyramid& pyramid) {
  std::vector<Window> peaks;
  for (const RootFilter& filter : detector.components) {
    for (int level = 0; level < std::ssize(pyramid); ++level) {
      Response(pyramid[level], filter).AddPeaks(level, kLeastDetectionScore, peaks);
    }
  }
  std::vector<Detection> detections;
  detections.reserve(peaks.size());
  for (const Window& peak : peaks) {
    detections.push_back({.box = BoxOf(pyramid, peak), .score = peak.score});
  }
  return SuppressOverlaps(std::move(detections), kMostDetections);
}

std::vector<LatentSvm::Example> LatentSvm::Start(const Scene& scene, const cv::Mat& rgb,
                                                 int negatives) const {
  const std::vector<BoxedObject> objects = scene.image.ObjectsOf(label_);
  std::vector<Example> examples;
  if (scene.pyramid.empty()) return examples;
  const cv::Size first = scene.pyramid.front().pixels;
  for (const BoxedObject& object : objects) {
    const cv::Size2f size(object.box.width() * first.width, object.box.height() * first.height);
    const auto shape = std::ranges::min_element(shapes_, {}, [&](const cv::Size& one) {
      return std::abs(std::log(one.aspectRatio() / size.aspectRatio()));
    });
    // Much enlarged, a box is a blur that no level shows.
    if (object.ignored || 2 * size.area() < (*shape * kHogCell).area()) continue;
    examples.push_back({.component = static_cast<int>(shape - shapes_.begin()),
                        .features = Symmetric(Warp(rgb, object.box, *shape))});
  }
  std::mt19937 random(scene.number);
  const auto below = [&](int end) { return static_cast<int>(random() % std::max(end, 1)); };
  for (int component = 0; component < std::ssize(shapes_); ++component) {
    const cv::Size shape = shapes_[component];
    for (int i = 0; i < negatives; ++i) {
      const int level = below(static_cast<int>(scene.pyramid.size()));
      const HogMap& map = scene.pyramid[level].map;
      const cv::Point corner{below(map.columns - shape.width + 1),
                             below(map.rows - shape.height + 1)};
      const Window window = {.score = 0, .level = level, .cells = {corner, shape}};
      if (!IsBackground(BoxOf(scene.pyramid, window), objects)) continue;
      examples.push_back({component, FeaturesOf(scene, window), PlaceOf(scene, window)});
    }
  }
  return examples;
}

std::vector<LatentSvm::Example> LatentSvm::Mine(const Scene& scene, int negatives) const {
  const std::vector<BoxedObject> objects = scene.image.ObjectsOf(label_);
  std::vector<Example> examples;
  for (int component = 0; component < std::ssize(detector_.components); ++component) {
    std::vector<Window> peaks;
    std::vector<std::optional<Window>> fits(objects.size());
    for (int level = 0; level < std::ssize(scene.pyramid); ++level) {
      const Response response(scene.pyramid[level], detector_.components[component]);
      response.AddPeaks(level, /*least=*/-1, peaks);
      for (size_t i = 0; i < objects.size(); ++i) {
        if (objects[i].ignored) continue;
        Improve(scene.pyramid, level, response, objects[i].box, fits[i]);
      }
    }
    for (const std::optional<Window>& fit : fits) {
      if (fit) examples.push_back({component, FeaturesOf(scene, *fit)});
    }
    std::ranges::stable_sort(peaks, std::greater(), &Window::score);
    int room = negatives;
    for (const Window& peak : peaks) {
      if (room == 0) break;
      if (svms_[component].negatives.contains(PlaceOf(scene, peak)) ||
          !IsBackground(BoxOf(scene.pyramid, peak), objects)) {
        continue;
      }
      examples.push_back({component, FeaturesOf(scene, peak), PlaceOf(scene, peak)});
      --room;
    }
  }
  return examples;
}

void LatentSvm::Add(std::vector<Example> examples) {
  for (auto& [component, features, place] : examples) {
    if (place) {
      svms_[component].negatives.try_emplace(*place, std::move(features));
    } else if (next_[component].size() < kMostPositives) {
      next_[component].push_back(std::move(features));
    }
  }
}

void LatentSvm::Fit() {
  for (size_t i = 0; i < svms_.size(); ++i) {
    if (!next_[i].empty()) svms_[i].positives = std::move(next_[i]);
  }
  std::erase_if(svms_, [](const WindowSvm& svm) { return svm.positives.empty(); });
  next_.assign(svms_.size(), {});
  detector_.components.clear();
  for (WindowSvm& svm : svms_) detector_.components.push_back(svm.Fit(kCosts, kMostNegatives));
}

}  // namespace tagbank
