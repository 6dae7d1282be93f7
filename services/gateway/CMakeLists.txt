tagbank_library(gateway_service
  SOURCES answer_metrics.cc hop.cc pipeline.cc quarantine.cc selection.cc service.cc
  DEPS model rpc typed_labels)
tagbank_library(annotation_json SOURCES json.cc DEPS base messages nlohmann_json::nlohmann_json)

add_subdirectory(http)
add_subdirectory(vision)
