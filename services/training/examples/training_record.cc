#include "services/training/examples/training_record.h"

#include <algorithm>
#include <span>

#include "common/model_folder.h"
#include "common/safetensors.h"
#include "common/status.h"

namespace tagbank {
namespace {

absl::StatusOr<TrainingRecord> ParseRecord(std::string_view bytes) {
  ASSIGN_OR_RETURN(const Safetensors file, Safetensors::Parse(bytes));
  ASSIGN_OR_RETURN(const auto images, file.Get<int32_t>("images", {Safetensors::kAny, 2}));
  TrainingRecord record;
  record.images.resize(images.shape[0]);
  std::ranges::copy(std::as_bytes(std::span(images.values)),
                    std::as_writable_bytes(std::span(record.images)).begin());
  if (!file.Has("out_of_fold")) return record;
  ASSIGN_OR_RETURN(const auto scores,
                   file.Get<float>("out_of_fold", {images.shape[0], Safetensors::kAny}));
  ASSIGN_OR_RETURN(const auto truth, file.Get<int32_t>("truth", scores.shape));
  record.out_of_fold = Matrix::Map(scores.values.data(), scores.shape[0], scores.shape[1]);
  record.truth.resize(scores.shape[0], scores.shape[1]);
  std::ranges::copy(truth.values, record.truth.data());
  return record;
}

}  // namespace

std::string SerializeRecord(const TrainingRecord& record) {
  std::vector<int32_t> halves(2 * record.images.size());
  std::ranges::copy(std::as_bytes(std::span(record.images)),
                    std::as_writable_bytes(std::span(halves)).begin());
  const std::vector<int32_t> truth(record.truth.data(), record.truth.data() + record.truth.size());
  Safetensors file;
  file.Add<int32_t>("images", halves, {std::ssize(record.images), 2});
  if (!truth.empty()) {
    const std::vector<int64_t> shape = {record.truth.rows(), record.truth.cols()};
    file.Add("out_of_fold", absl::MakeConstSpan(record.out_of_fold.data(), truth.size()), shape);
    file.Add<int32_t>("truth", truth, shape);
  }
  return file.Serialize();
}

absl::StatusOr<TrainingRecord> LoadRecord(const fs::path& model_folder) {
  const absl::StatusOr<std::string> bytes = ReadFile(model_folder / kTrainingFile);
  if (absl::IsNotFound(bytes.status())) return TrainingRecord();
  RETURN_IF_ERROR(bytes.status());
  return InContext(kTrainingFile, ParseRecord(*bytes));
}

}  // namespace tagbank
