#include "services/training/detectors/patch_filters.h"

#include <Eigen/Cholesky>

#include "absl/log/check.h"
#include "common/feature_layout.h"
#include "common/product.h"
#include "common/status.h"
#include "services/training/detectors/each_image.h"
#include "services/training/detectors/scorecard.h"
#include "services/training/evaluation/measures.h"

namespace tagbank {
namespace {

constexpr float kMinPrecision = 0.3F;
constexpr int kHeldOutEvery = 5;
constexpr int kMostHeldOut = 1000;
// A class must be in this many of the images that are not held out.
constexpr int kLeastImages = 3;
constexpr float kPositiveCoverage = 0.5F;

struct Patches {
  Matrix grid;
  Matrix coverage;
  // grid' grid. Empty for a test image.
  Matrix products{};
};

class Discriminants {
 public:
  explicit Discriminants(int classes) : inside_(classes), outside_(classes), images_(classes) {}

  void Add(const Patches& patches) {
    const auto coverage = patches.coverage.array();
    inside_.Add(patches.grid, coverage.max(0.0F));
    outside_.Add(patches.grid, (coverage == 0).cast<float>());
    all_.Add(patches.grid, Matrix::Ones(patches.grid.rows(), 1));
    products_ += patches.products.cast<double>();
    for (int i = 0; i < coverage.cols(); ++i) {
      if (coverage.col(i).maxCoeff() >= kPositiveCoverage) ++images_[i];
    }
  }

  bool empty() const { return all_.weights[0] == 0; }
  int images(int i) const { return images_[i]; }
  bool CanFit(int i) const { return images_[i] >= kLeastImages && outside_.weights[i] > 0; }

  // A row for each class.
  Matrix Fit() const {
    const Eigen::VectorXd mean = all_.Means();
    Eigen::MatrixXd covariance = (products_ / all_.weights[0]) - (mean * mean.transpose());
    covariance.diagonal().array() += (covariance.trace() / kEmbeddingSize) + 1e-9;
    Matrix filters =
        covariance.llt().solve(inside_.Means() - outside_.Means()).transpose().cast<float>();
    for (auto filter : filters.rowwise()) filter.normalize();
    return filters;
  }

 private:
  // Weighted sums of patches, a column each.
  struct Sums {
    explicit Sums(int count)
        : sums(Eigen::MatrixXd::Zero(kEmbeddingSize, count)),
          weights(Eigen::VectorXd::Zero(count)) {}

    void Add(const Matrix& grid, const Matrix& patch_weights) {
      sums += MultiplyColumns(grid, patch_weights).cast<double>();
      weights += patch_weights.colwise().sum().transpose().cast<double>();
    }
    Eigen::MatrixXd Means() const {
      return sums * weights.cwiseMax(1e-9).cwiseInverse().asDiagonal();
    }

    Eigen::MatrixXd sums;
    Eigen::VectorXd weights;
  };

  Sums inside_;
  Sums outside_;
  Sums all_{1};
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> products_ =
      Eigen::MatrixXd::Zero(kEmbeddingSize, kEmbeddingSize);
  std::vector<int> images_;
};

// The responses of filters to patches of known truth.
class Ranking {
 public:
  explicit Ranking(Matrix filters)
      : filters_(std::move(filters)), scores_(filters_.rows()), truth_(filters_.rows()) {}

  void Add(const Patches& patches) {
    const Matrix responses = MultiplyRows(patches.grid, filters_);
    for (int i = 0; i < responses.cols(); ++i) {
      for (int patch = 0; patch < responses.rows(); ++patch) {
        const float coverage = patches.coverage(patch, i);
        if (coverage < 0) continue;
        scores_[i].push_back(responses(patch, i));
        truth_[i].push_back(coverage >= kPositiveCoverage ? kPresent : kAbsent);
      }
    }
  }

  std::optional<double> Precision(int i) const { return AveragePrecision(scores_[i], truth_[i]); }

 private:
  Matrix filters_;
  std::vector<std::vector<float>> scores_;
  std::vector<std::vector<int8_t>> truth_;
};

absl::StatusOr<Patches> ReadPatches(const FeatureCache& cache, const CoveredImages& set,
                                    int image) {
  ASSIGN_OR_RETURN(Matrix coverage, set.coverage(image));
  ASSIGN_OR_RETURN(const CachedPicture picture, cache.Get(set.images[image]));
  ASSIGN_OR_RETURN(const ImageEncoding* encoding, picture.subject->Encoding(Pass::kFull));
  CHECK_EQ(coverage.rows(), encoding->grid.rows());
  return Patches{.grid = encoding->grid, .coverage = std::move(coverage)};
}

}  // namespace

absl::StatusOr<TrainedDetectors> TrainPatchFilters(const DetectorRequest& request,
                                                   const std::vector<std::string>& classes,
                                                   const CoveredImages& training,
                                                   const CoveredImages& test) {
  CHECK(request.bank != nullptr);
  const int count = static_cast<int>(training.images.size());
  const int every = std::max(kHeldOutEvery, (count + kMostHeldOut - 1) / kMostHeldOut);
  std::vector<int> fitted;
  std::vector<int> held_out;
  for (int i = 0; i < count; ++i) (i % every == every / 2 ? held_out : fitted).push_back(i);
  const auto read = [&](int image) {
    absl::StatusOr<Patches> patches = ReadPatches(request.cache, training, image);
    if (patches.ok()) patches->products = MultiplyColumns(patches->grid, patches->grid);
    return patches;
  };

  Discriminants sums(static_cast<int>(classes.size()));
  RETURN_IF_ERROR(ForEachImage("reading", fitted, request.pool, request.reporter, read,
                               [&](int, const Patches& patches) { sums.Add(patches); }));
  if (sums.empty()) return Invalid("none of the ", fitted.size(), " images to fit can be read");
  const Discriminants before = sums;
  Ranking validation(before.Fit());
  RETURN_IF_ERROR(ForEachImage("validating", held_out, request.pool, request.reporter, read,
                               [&](int, const Patches& patches) {
                                 validation.Add(patches);
                                 sums.Add(patches);
                               }));
  const Matrix filters = sums.Fit();

  Ranking tested(filters);
  if (!test.images.empty()) {
    RETURN_IF_ERROR(ForEachImage(
        "testing", Indices(test.images.size()), request.pool, request.reporter,
        [&](int image) { return ReadPatches(request.cache, test, image); },
        [&](int, const Patches& patches) { tested.Add(patches); }));
  }

  const float min_score = request.min_score.value_or(kMinPrecision);
  TrainedDetectors trained = {.detectors = {.spec = request.bank->spec}};
  trained.detectors.spec.clear_objects();
  std::vector<Scorecard> cards;
  std::vector<int> kept;
  for (int i = 0; i < std::ssize(classes); ++i) {
    Scorecard& card = cards.emplace_back(classes[i], absl::StrCat(sums.images(i), " images"));
    if (before.CanFit(i)) card.validation = validation.Precision(i);
    if (!card.Reaches(min_score)) continue;
    card.test = tested.Precision(i);
    kept.push_back(i);
    trained.detectors.spec.add_objects(classes[i]);
  }
  trained.detectors.filters = filters(kept, Eigen::placeholders::all);
  trained.report = ReportScores(cards, "patch AP", min_score);
  return trained;
}

}  // namespace tagbank
