#include "services/training/detectors/regions/train.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/feature_layout.h"
#include "common/pick.h"
#include "common/status.h"
#include "services/features/classic/stuff/networks.h"
#include "services/training/detectors/each_image.h"
#include "services/training/detectors/patch_filters.h"
#include "services/training/detectors/regions/cell_sample.h"
#include "services/training/detectors/regions/fit_network.h"
#include "services/training/detectors/regions/pixel_accuracy.h"
#include "services/training/detectors/scorecard.h"
#include "services/training/evaluation/measures.h"

namespace tagbank {
namespace {

constexpr float kMinScore = 0.25;
constexpr std::array kWindows = {1, 2, 3, 6};
// The report has a total for this many of the test set's largest classes.
constexpr size_t kMainClasses = 6;

struct Sets {
  MaskSet training;
  std::optional<MaskSet> test{};
};

absl::StatusOr<Sets> OpenSets(const DetectorRequest& request) {
  Sets sets;
  ASSIGN_OR_RETURN(sets.training, MaskSet::Open(request.data, Purpose::kTraining));
  if (!request.test.empty()) {
    ASSIGN_OR_RETURN(sets.test, MaskSet::OpenTest(request.test, sets.training));
  }
  return sets;
}

// Empty if `rows` are all of the class, or none is.
std::optional<Eigen::RowVectorXf> Fit(const CellSample& sample, const CellScale& scale,
                                      const std::vector<int>& rows, int label) {
  std::vector<int> positives;
  std::vector<int> negatives;
  for (const int row : rows) (sample.labels[row] == label ? positives : negatives).push_back(row);
  if (positives.empty() || negatives.empty()) return std::nullopt;
  return FitNetwork(sample.cells, scale, positives, negatives);
}

// For each class, its average precision on the cells of held-out pictures, on a scale from 0 for
// guessing to 1. Guessing has the precision of the class's share, which is large for stuff. Empty
// if either side of the split lacks the class, or has nothing else.
std::vector<std::optional<double>> Validate(const DetectorRequest& request,
                                            const CellSample& sample, const CellScale& scale,
                                            const std::vector<bool>& held, int classes) {
  std::vector<int> fitted;
  std::vector<int> checked;
  for (int row = 0; row < std::ssize(sample.images); ++row) {
    (held[sample.images[row]] ? checked : fitted).push_back(row);
  }
  const Matrix cells = sample.cells(checked, Eigen::placeholders::all);
  std::vector<std::optional<double>> scores(classes);
  request.reporter.Begin("validating", "classes", classes);
  request.pool.ParallelFor(classes, [&](int label) {
    std::vector<int8_t> truth;
    truth.reserve(checked.size());
    for (const int row : checked) truth.push_back(sample.labels[row] == label ? kPresent : kAbsent);
    const auto positives = std::ranges::count(truth, kPresent);
    const bool mixed = positives > 0 && positives < std::ssize(truth);
    if (const auto network = mixed ? Fit(sample, scale, fitted, label) : std::nullopt) {
      const Matrix odds = StuffNetworks(*network).LogOdds(cells);
      const double chance = static_cast<double>(positives) / truth.size();
      const double precision = *AveragePrecision({odds.data(), truth.size()}, truth);
      scores[label] = std::max(0.0, (precision - chance) / (1 - chance));
    }
    request.reporter.Advance();
  });
  return scores;
}

Detectors FitKept(const DetectorRequest& request, const CellSample& sample, const CellScale& scale,
                  const std::vector<int>& kept, const std::vector<std::string>& classes) {
  Detectors detectors;
  detectors.spec.set_name(kStuffBank);
  for (const int window : kWindows) detectors.spec.add_windows(window);
  for (const int label : kept) detectors.spec.add_objects(classes[label]);
  detectors.filters.resize(std::ssize(kept), kStuffFilterSize);
  const std::vector<int> rows = Indices(sample.labels.size());
  request.reporter.Begin("fitting", "classes", std::ssize(kept));
  request.pool.ParallelFor(static_cast<int>(kept.size()), [&](int i) {
    detectors.filters.row(i) = *Fit(sample, scale, rows, kept[i]);
    request.reporter.Advance();
  });
  return detectors;
}

std::string Percent(const std::vector<PixelCount>& counts) {
  PixelCount sum;
  for (const PixelCount& count : counts) {
    sum.right += count.right;
    sum.all += count.all;
  }
  return sum.all == 0 ? "none" : absl::StrFormat("%.1f%%", 100.0 * sum.right / sum.all);
}

// `report` starts with a line for each class.
void ReportTest(const std::vector<PixelCount>& counts, const std::vector<std::string>& classes,
                std::vector<std::string>& report) {
  std::vector<int> largest;
  for (int label = 0; label < std::ssize(counts); ++label) {
    if (counts[label].all == 0) continue;
    absl::StrAppend(&report[label], "; test pixels right ", Percent({counts[label]}));
    largest.push_back(label);
  }
  report.push_back(absl::StrCat("test pixels right, all classes: ", Percent(counts)));
  if (largest.size() <= kMainClasses) return;
  std::ranges::stable_sort(largest, std::greater(), [&](int label) { return counts[label].all; });
  largest.resize(kMainClasses);
  report.push_back(absl::StrCat("test pixels right, the largest classes (",
                                absl::StrJoin(Pick(classes, largest), ", "),
                                "): ", Percent(Pick(counts, largest))));
}

CoveredImages CoverageOf(const MaskSet& set) {
  const auto coverage = [&set](int image) -> absl::StatusOr<Matrix> {
    // Only the picture's size is needed here.
    ASSIGN_OR_RETURN(const MaskedPicture picture, set.Load(image, /*min_side=*/1));
    const int classes = static_cast<int>(set.classes().size());
    Matrix shares = CellShares(picture.labels, classes);
    for (auto cell : shares.rowwise()) {
      if (cell.sum() == 0) cell.setConstant(kUnknownCoverage);
    }
    return Matrix(shares.leftCols(classes));
  };
  return {.images = set.images(), .coverage = coverage};
}

}  // namespace

bool HasMasks(const fs::path& data) { return !MaskSet::PartsOf(data).empty(); }

absl::StatusOr<TrainedDetectors> TrainStuffDetectors(const DetectorRequest& request) {
  ASSIGN_OR_RETURN(const Sets sets, OpenSets(request));
  const std::vector<std::string>& classes = sets.training.classes();
  const int count = static_cast<int>(classes.size());
  ASSIGN_OR_RETURN(const CellSample sample,
                   SampleCells(sets.training, request.pool, request.reporter));
  const CellScale scale = CellScale::Of(sample.cells);
  const std::vector<std::vector<int>> pictures = PicturesByClass(sample, count);
  const std::vector<bool> held = HoldOut(pictures, sample.images.back() + 1);
  const std::vector<std::optional<double>> scores = Validate(request, sample, scale, held, count);

  const float min_score = request.min_score.value_or(kMinScore);
  std::vector<int> kept;
  std::vector<Scorecard> cards;
  for (int label = 0; label < count; ++label) {
    cards.push_back({.name = classes[label],
                     .examples = absl::StrCat(pictures[label].size(), " images"),
                     .validation = scores[label]});
    if (cards.back().Reaches(min_score)) kept.push_back(label);
  }
  std::vector<std::string> report = ReportScores(cards, "score", min_score);
  Detectors detectors = FitKept(request, sample, scale, kept, classes);
  if (sets.test && !kept.empty()) {
    ASSIGN_OR_RETURN(
        const std::vector<PixelCount> counts,
        CountRightPixels(*sets.test, detectors.filters, kept, request.pool, request.reporter));
    ReportTest(counts, classes, report);
  }
  return TrainedDetectors{.detectors = std::move(detectors), .report = std::move(report)};
}

absl::StatusOr<TrainedDetectors> TrainNeuralFromMasks(const DetectorRequest& request) {
  ASSIGN_OR_RETURN(const Sets sets, OpenSets(request));
  return TrainPatchFilters(request, sets.training.classes(), CoverageOf(sets.training),
                           sets.test ? CoverageOf(*sets.test) : CoveredImages{});
}

}  // namespace tagbank
