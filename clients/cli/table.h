// Annotations as a table for people.
#ifndef TAGBANK_CLIENTS_CLI_TABLE_H_
#define TAGBANK_CLIENTS_CLI_TABLE_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tagbank/v1/annotator.pb.h"

namespace tagbank {

struct TableStyle {
  // Rows are wrapped to this width. If empty, each image takes one line.
  std::optional<int> columns;
  bool colour = false;

  // Wrapped on a terminal, and coloured there unless NO_COLOR is set.
  static TableStyle ForStdout();
};

// Rows are printed as they come, so the path column widens to the longest path so far.
class Table {
 public:
  explicit Table(TableStyle style) : style_(style) {}

  // The path, then the labels with their scores; those that are not accepted are in parentheses,
  // typed ones in quotes, and those that a rule added follow a plus sign. Labels that have
  // explanations go under the path, one after another.
  std::string Row(std::string_view path, const absl::StatusOr<v1::AnnotateResponse>& annotation);

 private:
  TableStyle style_;
  int indent_ = 0;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_TABLE_H_
