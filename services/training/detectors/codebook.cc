#include "services/training/detectors/codebook.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/strings/str_format.h"
#include "common/feature_layout.h"
#include "common/status.h"
#include "services/features/classic/pixel_feature.h"
#include "services/features/classic/words/dense_sift.h"
#include "services/features/classic/words/kmeans.h"
#include "services/features/image/picture_file.h"
#include "services/training/data/dataset.h"
#include "services/training/detectors/each_image.h"
#include "services/training/walk/picture_walk.h"

namespace tagbank {
namespace {

constexpr int kSamples = 250'000;
// Large codebooks take more samples, so that a word is still a mean.
constexpr int kLeastSamplesPerWord = 16;
// More pictures than this would add to the time and not to the sample.
constexpr int kMaxPictures = 2'500;

absl::StatusOr<std::vector<fs::path>> ListPictures(const fs::path& data, Reporter& reporter) {
  absl::StatusOr<Dataset> dataset = ReadDataset(data, Purpose::kTraining);
  if (dataset.ok()) return std::move(dataset->images);
  if (std::error_code ignored; !fs::is_directory(data, ignored)) return dataset.status();
  RETURN_IF_ERROR(RequirePictures({data.native()}));
  std::vector<fs::path> pictures;
  for (PictureWalk walk({data.native()}); const std::optional<WalkEntry> entry = walk.Next();) {
    if (entry->status.ok()) {
      pictures.push_back(entry->path);
    } else {
      reporter.Note(absl::StrCat("left out: ", entry->status.message()));
    }
  }
  return pictures;
}

// `count` of the numbers below `size`, or all if they are fewer.
std::vector<int> Draw(int count, int size, int seed) {
  std::vector<int> numbers = Indices(size);
  std::mt19937 random(seed);
  count = std::min(count, size);
  for (int i = 0; i < count; ++i) std::swap(numbers[i], numbers[i + (random() % (size - i))]);
  numbers.resize(count);
  return numbers;
}

absl::StatusOr<ByteRows> SamplePicture(const fs::path& path, SiftColour colour, int count,
                                       int seed) {
  ASSIGN_OR_RETURN(const Picture picture, ReadPicture(path, kClassicSide));
  const ByteRows all = DenseSift(picture.pixels, colour).descriptors;
  if (all.rows() == 0) return Invalid(path.native(), ": too small for a descriptor");
  return ByteRows(all(Draw(count, all.rows(), seed), Eigen::placeholders::all));
}

struct Sample {
  ByteRows descriptors;
  int pictures = 0;
};

// About `count` descriptors, with an equal share from each picture.
Sample SamplePictures(const std::vector<fs::path>& pictures, SiftColour colour, int count,
                      WorkerPool& pool, Reporter& reporter) {
  const std::vector<int> chosen = Draw(kMaxPictures, pictures.size(), 0);
  std::vector<ByteRows> parts(chosen.size());
  reporter.Begin("sampling", "images", std::ssize(chosen));
  pool.ParallelFor(chosen.size(), [&](int i) {
    const int share = hwy::DivCeil(count, std::ssize(chosen));
    if (auto part = SamplePicture(pictures[chosen[i]], colour, share, i); part.ok()) {
      parts[i] = *std::move(part);
    } else {
      reporter.Note(absl::StrCat("left out: ", part.status().message()));
    }
    reporter.Advance();
  });
  std::erase_if(parts, [](const ByteRows& part) { return part.rows() == 0; });
  int rows = 0;
  for (const ByteRows& part : parts) rows += part.rows();
  Sample sample = {.descriptors = ByteRows(rows, DescriptorSize(colour)),
                   .pictures = static_cast<int>(parts.size())};
  uint8_t* out = sample.descriptors.data();
  for (const ByteRows& part : parts) out = std::copy_n(part.data(), part.size(), out);
  return sample;
}

}  // namespace

absl::StatusOr<TrainedDetectors> TrainCodebook(std::string_view feature,
                                               const DetectorRequest& request) {
  Reporter& reporter = request.reporter;
  const int usual_words = feature == kSift ? 400 : 4000;
  const int words = request.words > 0 ? request.words : usual_words;
  TrainedDetectors trained;
  trained.detectors.spec.set_name(feature);
  trained.detectors.spec.set_words(words);
  RETURN_IF_ERROR(FeatureSize(trained.detectors.spec).status());
  ASSIGN_OR_RETURN(const std::vector<fs::path> pictures, ListPictures(request.data, reporter));
  const Sample sample =
      SamplePictures(pictures, ColourOf(feature), std::max(kSamples, kLeastSamplesPerWord * words),
                     request.pool, reporter);
  if (sample.pictures == 0) return Invalid(request.data.native(), " has no usable picture");

  reporter.Begin("clustering", "rounds", kMaxKMeansRounds);
  const absl::StatusOr<Clusters> clusters =
      KMeans(sample.descriptors, words, request.pool, [&] { reporter.Advance(); });
  if (!clusters.ok())
    return Invalid(clusters.status().message(), "; add pictures, or lower --words");
  trained.detectors.filters = clusters->centres.cast<float>();
  trained.report.push_back(absl::StrFormat(
      "%s: %d words from %d descriptors of %d pictures, in %d rounds; RMS distance to a word %.1f",
      feature, words, sample.descriptors.rows(), sample.pictures, clusters->rounds,
      std::sqrt(clusters->mean_squared_distance)));
  return trained;
}

}  // namespace tagbank
