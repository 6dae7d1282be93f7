// Makes the files of models/codebooks, and times the words for tests/bench/words.py.
//
//   words_driver fit FEATURE DATA OUT
//     Writes the codebook that `tagbank train-detectors` would, as a byte for each value.
//   words_driver run FEATURE PICTURE...
//     For each picture, writes float32 values to stdout: the seconds of CPU time that the feature
//     took, and then its vector.
//   words_driver describe FEATURE PICTURE
//     Writes the descriptors' bytes, and then the number of each one's word as an int32.
#include <ctime>
#include <iostream>
#include <string>
#include <vector>

#include "common/status.h"
#include "services/features/classic/words/bag_of_words.h"
#include "services/features/classic/words/dense_sift.h"
#include "services/features/classic/words/word_index.h"
#include "services/features/image/decode.h"
#include "services/training/detectors/codebook.h"

namespace tagbank {
namespace {

template <typename T>
void Write(const T* values, size_t count) {
  std::cout.write(reinterpret_cast<const char*>(values), count * sizeof(T));
}

double ThreadSeconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + (now.tv_nsec * 1e-9);
}

absl::StatusOr<Picture> Load(const fs::path& path) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  return DecodeImage(bytes, {.min_side = kClassicSide});
}

absl::Status Fit(const std::string& feature, const fs::path& data, const fs::path& out) {
  WorkerPool pool;
  Reporter silent;
  const FeatureCache no_cache("", Precision::kFp32);
  ASSIGN_OR_RETURN(
      const TrainedDetectors trained,
      TrainCodebook(feature, {.data = data, .cache = no_cache, .pool = pool, .reporter = silent}));
  std::cout << trained.report.front() << '\n';
  const ByteRows bytes = trained.detectors.filters.cast<uint8_t>();
  return WriteFile(out, std::string(bytes.data(), bytes.data() + bytes.size()));
}

absl::Status Run(const std::string& feature, absl::Span<const std::string> paths) {
  const auto make = ColourOf(feature) == SiftColour::kGrey ? MakeSiftWords : MakeOpponentSiftWords;
  ASSIGN_OR_RETURN(const PixelFeature words, make(BuiltInCodebook(feature)));
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const Picture picture, Load(path));
    const double start = ThreadSeconds();
    const std::vector<float> values = words(picture.pixels);
    const auto seconds = static_cast<float>(ThreadSeconds() - start);
    Write(&seconds, 1);
    Write(values.data(), values.size());
  }
  return absl::OkStatus();
}

absl::Status Describe(const std::string& feature, const fs::path& path) {
  ASSIGN_OR_RETURN(const Picture picture, Load(path));
  const ByteRows descriptors = DenseSift(picture.pixels, ColourOf(feature)).descriptors;
  Write(descriptors.data(), descriptors.size());
  const WordIndex index(BuiltInCodebook(feature).cast<uint8_t>());
  for (const Nearest& nearest : index.Find(descriptors)) Write(&nearest.word, 1);
  return absl::OkStatus();
}

absl::Status Main(absl::Span<const std::string> words) {
  if (words.size() == 4 && words[0] == "fit") return Fit(words[1], words[2], words[3]);
  if (words.size() >= 3 && words[0] == "run") return Run(words[1], words.subspan(2));
  if (words.size() == 3 && words[0] == "describe") return Describe(words[1], words[2]);
  return Invalid("usage: words_driver fit|run|describe FEATURE PATH...");
}

}  // namespace
}  // namespace tagbank

int main(int argc, char** argv) {
  const absl::Status status = tagbank::Main(std::vector<std::string>(argv + 1, argv + argc));
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
