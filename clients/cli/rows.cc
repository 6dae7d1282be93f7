#include "clients/cli/rows.h"

#include <nlohmann/json.hpp>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/cli/terminal.h"
#include "common/json_line.h"
#include "common/utf8.h"
#include "services/gateway/json.h"
#include "services/training/data/csv.h"
#include "services/training/data/text.h"

namespace tagbank {
namespace {

// Whether a list of labels would give this name back as it is.
bool FitsInList(std::string_view name) {
  return name.find_first_of("|\r\n") == std::string_view::npos && !name.starts_with('?') &&
         !name.starts_with('!');
}

bool MayLackLabels(const v1::AnnotateResponse& annotation, const v1::Settings& settings) {
  return !settings.only().empty() ||
         (settings.max_labels() > 0 &&
          std::cmp_equal(annotation.labels_size(), settings.max_labels()));
}

std::string AsRow(std::string object, std::string_view path) {
  if (ValidUtf8(path) != path) {
    object.insert(object.size() - 1,
                  absl::StrCat(R"(,"path_base64":")", absl::Base64Escape(path), "\""));
  }
  return object + '\n';
}

}  // namespace

std::string CsvRowOf(std::string_view path, const absl::StatusOr<v1::AnnotateResponse>& annotation,
                     const v1::Settings& settings) {
  std::vector<std::string> labels;
  std::vector<std::string> scores;
  std::vector<std::string> errors;
  if (annotation.ok()) {
    for (const v1::Label& label : annotation->labels()) {
      if (FitsInList(label.name())) {
        labels.push_back(absl::StrCat(label.accepted() ? "" : "!", label.name()));
        scores.push_back(absl::StrFormat("%.4f", label.score()));
      } else {
        errors.push_back(absl::StrCat("a list cannot hold the label ", label.name()));
      }
    }
  } else {
    errors.emplace_back(annotation.status().message());
  }
  if (!errors.empty() || MayLackLabels(*annotation, settings)) labels.emplace_back("?");

  // The reader drops the space around a cell, and refuses a file with a byte that is not UTF-8.
  std::string image = absl::StrCat(Trim(path).data() == path.data() ? "" : "./", path);
  if (ValidUtf8(image) != image) {
    image = absl::CHexEscape(image);
    errors.emplace_back("the name is not UTF-8, and is shown with escapes");
  }
  return absl::StrCat(CsvCell(image), ",", CsvCell(absl::StrJoin(labels, "|")), ",",
                      CsvCell(absl::StrJoin(scores, "|")), ",",
                      CsvCell(Printable(absl::StrJoin(errors, "; "))), "\n");
}

std::string JsonRowOf(std::string_view path,
                      const absl::StatusOr<v1::AnnotateResponse>& annotation) {
  return AsRow(AnnotationJson(annotation, path), path);
}

std::string JsonRowOf(std::string_view path) {
  return AsRow(JsonLine(nlohmann::json{{"path", path}}), path);
}

}  // namespace tagbank
