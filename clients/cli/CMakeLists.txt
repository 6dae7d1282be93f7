add_subdirectory(completion)
add_subdirectory(sidecars)

tagbank_library(cli_output
  SOURCES npy.cc progress.cc table.cc terminal.cc
  DEPS absl::time base messages PkgConfig::glib)

# It registers itself, and nothing refers to it, so it is linked whole.
add_library(health_proto STATIC)
protobuf_generate(TARGET health_proto PROTOS health.proto)
target_link_libraries(health_proto PUBLIC protobuf::libprotobuf)

tagbank_library(photo_library
  SOURCES append_file.cc destination.cc each_picture.cc journal.cc results_file.cc rows.cc shard.cc
  DEPS annotation_json cli_output dataset picture_walk sidecars)

tagbank_library(server
  SOURCES server.cc
  DEPS classifier_service features_service gateway_service reasoner_service ports
       examples http_front vision_front web_page
       $<LINK_LIBRARY:WHOLE_ARCHIVE,health_proto>)

tagbank_library(commands
  SOURCES annotate.cc base_models.cc client.cc detector_sources.cc evaluate.cc extract.cc home.cc
          inspect.cc inspect_page.cc inspect_text.cc inspect_weights.cc patience.cc publish.cc
          pull.cc serve.cc suggest.cc train.cc train_detectors.cc workshop.cc
  DEPS absl::random_random annotation_json cli_output dataset evaluation extend html hub
       photo_library server trainer box_detectors codebook region_detectors sidecars tagbank_client)

set_source_files_properties(flags.cc serve.cc PROPERTIES
  COMPILE_DEFINITIONS TAGBANK_VERSION="${PROJECT_VERSION}")

add_executable(tagbank flags.cc main.cc serve_flags.cc)
target_link_libraries(tagbank PRIVATE absl::log_initialize CLI11::CLI11 commands completion)
# Parsing flags takes no time to speak of, and CLI11 compiles several times faster this way.
tagbank_precompiled(tagbank O0)
