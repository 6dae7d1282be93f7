#include "services/gateway/json.h"

#include <cstdint>
#include <nlohmann/json.hpp>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace tagbank {
namespace {

// Keys keep their order, and numbers are floats: as a double, 0.97 would be 0.9700000286102295.
using Json = nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool, int64_t,
                                  uint64_t, float>;

Json ChangeJson(const v1::RuleChange& change) {
  Json json;
  json["effect"] = absl::AsciiStrToLower(
      absl::StripPrefix(v1::RuleChange::Effect_Name(change.effect()), "EFFECT_"));
  json["rule"] = change.rule();
  json["score_before"] = change.score_before();
  return json;
}

Json LabelJson(const v1::Label& label) {
  Json json;
  json["name"] = label.name();
  json["score"] = label.score();
  json["accepted"] = label.accepted();
  if (label.has_change()) json["change"] = ChangeJson(label.change());
  return json;
}

}  // namespace

std::string AnnotationJson(const absl::StatusOr<v1::AnnotateResponse>& annotation,
                           std::optional<std::string_view> path) {
  Json json;
  if (path) json["path"] = *path;
  if (annotation.ok()) {
    json["width"] = annotation->width();
    json["height"] = annotation->height();
    json["model"] = annotation->model();
    Json& labels = json["labels"] = Json::array();
    for (const v1::Label& label : annotation->labels()) labels.push_back(LabelJson(label));
  } else {
    json["error"]["code"] = absl::StatusCodeToString(annotation.status().code());
    json["error"]["message"] = annotation.status().message();
  }
  return json.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace tagbank
