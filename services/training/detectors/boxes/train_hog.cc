#include <algorithm>
#include <random>
#include <utility>

#include "common/status.h"
#include "services/features/classic/pixel_feature.h"
#include "services/training/detectors/boxes/latent_svm.h"
#include "services/training/detectors/boxes/train.h"
#include "services/training/detectors/each_image.h"
#include "services/training/detectors/scorecard.h"

namespace tagbank {
namespace {

constexpr float kMinPrecision = 0.1F;
constexpr int kHeldOutEvery = 5;
// Among the images that are not held out.
constexpr int kLeastBoxes = 8;
constexpr int kMiningRounds = 3;
// These bound memory and the length of a round, however large the set.
constexpr size_t kClassesAtOnce = 4;
constexpr int kImagesPerClass = 600;
constexpr int kOtherImages = 400;
constexpr int kNegativesPerRound = 4000;
constexpr int kNegativesPerImage = 50;
constexpr int64_t kPyramidBytes = 512 << 20;

using Examples = std::vector<std::vector<LatentSvm::Example>>;

bool Shows(const BoxedImage& image, int label) {
  return std::ranges::any_of(image.objects, [&](const BoxedObject& object) {
    return object.label == label && !object.ignored;
  });
}

// The average precision of each detector over the chosen images.
absl::StatusOr<std::vector<DetectionPrecision>> Measure(
    const DetectorRequest& request, const std::string& title, const std::vector<LatentSvm>& svms,
    const BoxedImages& set, absl::Span<const int> chosen, PyramidStore& pyramids) {
  using Found = std::vector<std::vector<Detection>>;
  const auto detect = [&](int image) -> absl::StatusOr<Found> {
    ASSIGN_OR_RETURN(const Pyramid pyramid, pyramids.Get(image));
    Found found;
    for (const LatentSvm& svm : svms) found.push_back(Detect(svm.detector(), pyramid));
    return found;
  };
  std::vector<DetectionPrecision> precisions(svms.size());
  const auto add = [&](int image, const Found& found) {
    for (size_t i = 0; i < svms.size(); ++i) {
      precisions[i].Add(found[i], set.images[image].ObjectsOf(svms[i].label()));
    }
  };
  RETURN_IF_ERROR(ForEachImage(title, chosen, request.pool, request.reporter, detect, add));
  return precisions;
}

class HogTrainer {
 public:
  HogTrainer(const DetectorRequest& request, const BoxedData& data)
      : request_(request),
        data_(data),
        images_(data.training.images),
        min_score_(request.min_score.value_or(kMinPrecision)),
        pyramids_(images_, kPyramidBytes),
        test_pyramids_(data.test.images, /*bytes=*/0) {}

  absl::StatusOr<TrainedDetectors> Train() && {
    HoldOut();
    std::vector<LatentSvm> group;
    for (int label = 0; label < std::ssize(cards_); ++label) {
      const std::vector<cv::Size2f> sizes = BoxSizes(label);
      if (sizes.size() >= kLeastBoxes) group.emplace_back(label, ChooseShapes(sizes));
      if (group.size() == kClassesAtOnce || (!group.empty() && label + 1 == std::ssize(cards_))) {
        RETURN_IF_ERROR(TrainGroup(std::exchange(group, {})));
      }
    }
    TrainedDetectors trained = {.detectors = {}, .report = ReportScores(cards_, "AP", min_score_)};
    if (!kept_.empty()) {
      ASSIGN_OR_RETURN(trained.detectors, MakeHogDetectors(names_, kept_));
    }
    return trained;
  }

 private:
  // Each image goes with its rarest class, and every fifth of each class's is held out.
  void HoldOut() {
    std::vector<int> boxes(data_.training.classes.size());
    for (const BoxedImage& image : images_) {
      for (const BoxedObject& object : image.objects) boxes[object.label] += object.ignored ? 0 : 1;
    }
    for (size_t i = 0; i < boxes.size(); ++i) {
      cards_.emplace_back(data_.training.classes[i], absl::StrCat(boxes[i], " boxes"));
    }
    std::vector<int> seen(boxes.size() + 1);
    for (int i = 0; i < std::ssize(images_); ++i) {
      size_t rarest = boxes.size();
      for (const auto& [label, box, ignored] : images_[i].objects) {
        if (!ignored && (rarest == boxes.size() || boxes[label] < boxes[rarest])) rarest = label;
      }
      (seen[rarest]++ % kHeldOutEvery == kHeldOutEvery / 2 ? held_out_ : fitted_).push_back(i);
    }
  }

  std::vector<cv::Size2f> BoxSizes(int label) const {
    std::vector<cv::Size2f> sizes;
    for (const int index : fitted_) {
      const BoxedImage& image = images_[index];
      const double scale = FirstLevelScale(image.width, image.height);
      for (const BoxedObject& object : image.objects) {
        if (object.label != label || object.ignored) continue;
        sizes.emplace_back(object.box.width() * image.width * scale,
                           object.box.height() * image.height * scale);
      }
    }
    return sizes;
  }

  // A new sample each time, with enough images of each class. Of a small set, it is the whole.
  std::vector<int> Sample(std::vector<int> images, const std::vector<LatentSvm>& svms) {
    std::ranges::shuffle(images, random_);
    std::vector<int> counts(svms.size());
    int others = 0;
    std::vector<int> sample;
    for (const int image : images) {
      bool wanted = false;
      for (size_t i = 0; i < svms.size(); ++i) {
        if (Shows(images_[image], svms[i].label()) && counts[i]++ < kImagesPerClass) wanted = true;
      }
      if (wanted || others++ < kOtherImages) sample.push_back(image);
    }
    return sample;
  }

  absl::Status Round(int round, const std::vector<int>& images, std::vector<LatentSvm>& svms) {
    const std::vector<int> sample = Sample(images, svms);
    const int negatives =
        std::clamp(kNegativesPerRound / static_cast<int>(sample.size()), 1, kNegativesPerImage);
    const auto draw = [&](int index) -> absl::StatusOr<Examples> {
      ASSIGN_OR_RETURN(const Pyramid pyramid, pyramids_.Get(index));
      const LatentSvm::Scene scene = {.number = index, .image = images_[index], .pyramid = pyramid};
      Picture picture;
      if (round == 0) {
        ASSIGN_OR_RETURN(picture, ReadPicture(scene.image.path, kClassicSide));
      }
      Examples examples;
      for (const LatentSvm& svm : svms) {
        examples.push_back(round == 0 ? svm.Start(scene, picture.pixels, negatives)
                                      : svm.Mine(scene, negatives));
      }
      return examples;
    };
    const auto add = [&](int, Examples& examples) {
      for (size_t i = 0; i < svms.size(); ++i) svms[i].Add(std::move(examples[i]));
    };
    RETURN_IF_ERROR(ForEachImage(absl::StrCat("round ", round + 1, " of ", kMiningRounds + 2),
                                 sample, request_.pool, request_.reporter, draw, add));
    request_.pool.ParallelFor(static_cast<int>(svms.size()), [&](int i) { svms[i].Fit(); });
    return absl::OkStatus();
  }

  absl::Status TrainGroup(std::vector<LatentSvm> svms) {
    for (int round = 0; round <= kMiningRounds; ++round) {
      RETURN_IF_ERROR(Round(round, fitted_, svms));
    }
    std::erase_if(svms, [&](const LatentSvm& svm) {
      if (!svm.detector().components.empty()) return false;
      request_.reporter.Note(absl::StrCat("the boxes of ", cards_[svm.label()].name,
                                          " are all too small a part of their pictures"));
      return true;
    });
    ASSIGN_OR_RETURN(const auto validation, Measure(request_, "validating", svms, data_.training,
                                                    Sample(held_out_, svms), pyramids_));
    for (size_t i = 0; i < svms.size(); ++i) {
      cards_[svms[i].label()].validation = validation[i].Average();
    }
    std::erase_if(svms,
                  [&](const LatentSvm& svm) { return !cards_[svm.label()].Reaches(min_score_); });
    if (svms.empty()) return absl::OkStatus();

    RETURN_IF_ERROR(Round(kMiningRounds + 1, Indices(images_.size()), svms));
    for (const LatentSvm& svm : svms) {
      names_.push_back(cards_[svm.label()].name);
      kept_.push_back(svm.detector());
    }
    if (data_.test.images.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto test, Measure(request_, "testing", svms, data_.test,
                                              Indices(data_.test.images.size()), test_pyramids_));
    for (size_t i = 0; i < svms.size(); ++i) cards_[svms[i].label()].test = test[i].Average();
    return absl::OkStatus();
  }

  const DetectorRequest& request_;
  const BoxedData& data_;
  const std::vector<BoxedImage>& images_;
  float min_score_;
  PyramidStore pyramids_;
  PyramidStore test_pyramids_;
  std::mt19937 random_{1};
  std::vector<int> fitted_;
  std::vector<int> held_out_;
  std::vector<Scorecard> cards_;
  std::vector<std::string> names_;
  std::vector<HogDetector> kept_;
};

}  // namespace

absl::StatusOr<TrainedDetectors> TrainHogDetectors(const DetectorRequest& request) {
  ASSIGN_OR_RETURN(const BoxedData data,
                   ReadBoxedData(request.data, request.test, request.pool, request.reporter));
  return HogTrainer(request, data).Train();
}

}  // namespace tagbank
