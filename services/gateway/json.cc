#include "services/gateway/json.h"

#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <vector>

#include "common/json_line.h"
#include "services/gateway/effect_name.h"

namespace tagbank {
namespace {

// Keys keep their order, and numbers are floats: as a double, 0.97 would be 0.9700000286102295.
using Json = nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool, int64_t,
                                  uint64_t, float>;

Json ChangeJson(const v1::RuleChange& change) {
  Json json;
  json["effect"] = EffectName(change.effect());
  json["rule"] = change.rule();
  json["score_before"] = change.score_before();
  return json;
}

Json ObjectsJson(const google::protobuf::RepeatedPtrField<v1::ObjectContribution>& objects) {
  Json list = Json::array();
  for (const v1::ObjectContribution& object : objects) {
    Json& json = list.emplace_back();
    json["name"] = object.name();
    json["contribution"] = object.contribution();
    json["window"] = object.window();
    json["region"]["left"] = object.region().left();
    json["region"]["top"] = object.region().top();
    json["region"]["right"] = object.region().right();
    json["region"]["bottom"] = object.region().bottom();
    json["absent"] = object.absent();
  }
  return list;
}

Json ExplanationJson(const v1::Explanation& explanation) {
  Json json;
  json["logit"] = explanation.logit();
  json["baseline"] = explanation.baseline();
  Json& features = json["features"] = Json::object();
  for (const v1::FeatureContribution& feature : explanation.features()) {
    features[feature.name()] = feature.contribution();
  }
  json["supporting"] = ObjectsJson(explanation.supporting());
  json["opposing"] = ObjectsJson(explanation.opposing());
  for (const float heat : explanation.heat_map()) {
    json["heat_map"].push_back(std::round(heat * 100) / 100);
  }
  return json;
}

Json LabelJson(const v1::Label& label) {
  Json json;
  json["name"] = label.name();
  json["score"] = label.score();
  json["accepted"] = label.accepted();
  if (label.has_change()) json["change"] = ChangeJson(label.change());
  if (label.typed()) json["typed"] = true;
  for (const std::string& near : label.near_labels()) json["near_labels"].push_back(near);
  if (label.has_explanation()) json["explanation"] = ExplanationJson(label.explanation());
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
    if (annotation->approximate()) json["approximate"] = true;
    Json& labels = json["labels"] = Json::array();
    for (const v1::Label& label : annotation->labels()) labels.push_back(LabelJson(label));
  } else {
    json["error"]["code"] = absl::StatusCodeToString(annotation.status().code());
    json["error"]["message"] = annotation.status().message();
  }
  return JsonLine(json);
}

}  // namespace tagbank
