#include "common/detectors.h"

#include "common/folder_format.h"

namespace tagbank {
namespace {

constexpr uint32_t kFormatVersion = 1;
constexpr std::string_view kListFile = "detectors.json";
constexpr std::string_view kFiltersFile = "filters.safetensors";

}  // namespace

bool IsDetectorFolder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kListFile, ignored) && fs::exists(folder / kFiltersFile, ignored);
}

absl::StatusOr<std::vector<Detectors>> LoadDetectors(const fs::path& folder) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(folder / kListFile));
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(folder / kFiltersFile));
  ASSIGN_OR_RETURN(const auto list,
                   InContext(kListFile, ParseVersioned<v1::DetectorList>(text, kFormatVersion)));
  ASSIGN_OR_RETURN(const Safetensors file, InContext(kFiltersFile, Safetensors::Parse(bytes)));
  std::vector<Detectors> features;
  for (const v1::FeatureSpec& spec : list.features()) {
    ASSIGN_OR_RETURN(Matrix filters, InContext(kFiltersFile, LoadFilters(file, spec)));
    RETURN_IF_ERROR(InContext(spec.name(), CheckFilters(spec, filters)));
    features.push_back({.spec = spec, .filters = std::move(filters)});
  }
  return features;
}

absl::Status CheckDetectorDestination(const fs::path& folder) {
  if (!IsDetectorFolder(folder)) return CheckReplaceable(folder, {}, "a set of detectors");
  return CheckReplaceable(folder, {kListFile, kFiltersFile}, "a set of detectors");
}

absl::Status SaveDetectors(const std::vector<Detectors>& features, const fs::path& folder) {
  RETURN_IF_ERROR(CheckDetectorDestination(folder));
  v1::DetectorList list;
  Safetensors file;
  for (const auto& [spec, filters] : features) {
    RETURN_IF_ERROR(CheckFilters(spec, filters));
    *list.add_features() = spec;
    SaveFilters(spec, filters, file);
  }
  ASSIGN_OR_RETURN(const std::string text, FormatVersioned(list, kFormatVersion));
  return WriteFolder(folder, [&](const fs::path& scratch) {
    RETURN_IF_ERROR(WriteFile(scratch / kListFile, text));
    return WriteFile(scratch / kFiltersFile, file.Serialize());
  });
}

}  // namespace tagbank
