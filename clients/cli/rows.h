// Annotations as rows of a file for other programs.
#ifndef TAGBANK_CLIENTS_CLI_ROWS_H_
#define TAGBANK_CLIENTS_CLI_ROWS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tagbank {

namespace v1 {
class AnnotateResponse;
class Settings;
}  // namespace v1

inline constexpr std::string_view kCsvHeader = "image,labels,scores,error\n";

// Each row ends with a line break, and different paths give different rows.

// As `train` reads it: what the answer to these `settings` does not tell is marked as unknown.
std::string CsvRowOf(std::string_view path, const absl::StatusOr<v1::AnnotateResponse>& annotation,
                     const v1::Settings& settings);

// AnnotationJson, with the bytes of a path that is not UTF-8 in `path_base64`.
std::string JsonRowOf(std::string_view path,
                      const absl::StatusOr<v1::AnnotateResponse>& annotation);

// The same with no annotation.
std::string JsonRowOf(std::string_view path);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_ROWS_H_
