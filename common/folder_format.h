// What model folders and detector folders have in common.
#ifndef TAGBANK_COMMON_FOLDER_FORMAT_H_
#define TAGBANK_COMMON_FOLDER_FORMAT_H_

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "common/feature_layout.h"
#include "common/files.h"
#include "common/matrix.h"
#include "common/safetensors.h"
#include "common/status.h"

namespace tagbank {

template <typename Message>
absl::StatusOr<Message> ParseVersioned(std::string_view text, uint32_t version) {
  namespace json = google::protobuf::util;
  // A newer format has fields that we do not know, so its version is read first.
  Message message;
  RETURN_IF_ERROR(json::JsonStringToMessage(text, &message, {.ignore_unknown_fields = true}));
  if (message.format_version() != version) {
    return Invalid("its format version is ", message.format_version(), ", and this tagbank reads ",
                   version);
  }
  message.Clear();
  RETURN_IF_ERROR(json::JsonStringToMessage(text, &message));
  return message;
}

template <typename Message>
absl::StatusOr<std::string> FormatVersioned(Message message, uint32_t version) {
  message.set_format_version(version);
  std::string text;
  RETURN_IF_ERROR(google::protobuf::util::MessageToJsonString(
      message, &text, {.add_whitespace = true, .preserve_proto_field_names = true}));
  return text;
}

// Empty also for impossible settings, which are for CheckFilters to name.
inline absl::StatusOr<Matrix> LoadFilters(const Safetensors& file, const v1::FeatureSpec& spec) {
  if (!FeatureSize(spec).ok() || FilterCount(spec) == 0) return Matrix();
  ASSIGN_OR_RETURN(
      const Tensor<float> filters,
      file.Get<float>(spec.name() + ".filters", {FilterCount(spec), Safetensors::kAny}));
  return Matrix(Matrix::Map(filters.values.data(), filters.shape[0], filters.shape[1]));
}

inline void SaveFilters(const v1::FeatureSpec& spec, const Matrix& filters, Safetensors& file) {
  if (filters.size() == 0) return;
  file.Add(spec.name() + ".filters", absl::MakeConstSpan(filters.data(), filters.size()),
           {filters.rows(), filters.cols()});
}

// Fails if `folder` holds anything but the `files` of an earlier `kind`, such as "a model".
inline absl::Status CheckReplaceable(const fs::path& folder,
                                     const std::vector<std::string_view>& files,
                                     std::string_view kind) {
  std::error_code error;
  if (!fs::exists(folder, error)) return absl::OkStatus();
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (std::ranges::count(files, name) > 0) continue;
    return Invalid(folder.string(), " holds ", name, ", which is no part of ", kind,
                   " and would be lost; choose another folder");
  }
  return error ? Invalid("cannot use ", folder.string(), ": ", error.message()) : absl::OkStatus();
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_FOLDER_FORMAT_H_
