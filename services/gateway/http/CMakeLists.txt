tagbank_library(http_front
  SOURCES answers.cc front.cc json_body.cc query.cc routes.cc site_guard.cc
  DEPS absl::random_random annotation_json gateway_service http_port vision_front)
tagbank_embed(http_front OpenApiJson ${CMAKE_CURRENT_SOURCE_DIR}/openapi.json)
