// The JSON form of an annotation, for HTTP and the command line.
#ifndef TAGBANK_SERVICES_GATEWAY_JSON_H_
#define TAGBANK_SERVICES_GATEWAY_JSON_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tagbank/v1/annotator.pb.h"

namespace tagbank {

// One line, without its end: the image's size, the model and the labels, or else the error. `path`
// comes first if given. The text is printable ASCII; bytes that are not UTF-8 become U+FFFD. Scores
// read back as the same 32-bit floats.
std::string AnnotationJson(const absl::StatusOr<v1::AnnotateResponse>& annotation,
                           std::optional<std::string_view> path = std::nullopt);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_JSON_H_
