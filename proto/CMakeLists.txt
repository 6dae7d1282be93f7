# Generated code is not ours to lint, so it is a system include and skips tagbank_settings.
function(tagbank_protos name)
  cmake_parse_arguments(arg "" "" "PROTOS;GENERATE;DEPS" ${ARGN})
  list(TRANSFORM arg_PROTOS REPLACE "(.+)" "tagbank/v1/\\1.proto")
  add_library(${name} STATIC)
  protobuf_generate(TARGET ${name} PROTOS ${arg_PROTOS} IMPORT_DIRS . ${arg_GENERATE})
  target_include_directories(${name} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PUBLIC ${arg_DEPS})
endfunction()

tagbank_protos(model_proto PROTOS model DEPS protobuf::libprotobuf)
tagbank_protos(messages PROTOS annotator classifier features reasoner DEPS model_proto)
# The files of its messages repeat each other's names.
set_target_properties(messages PROPERTIES UNITY_BUILD OFF)
tagbank_protos(stubs PROTOS annotator classifier features reasoner DEPS messages gRPC::grpc++
  GENERATE LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
           PLUGIN protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)

add_library(vision_messages STATIC)
protobuf_generate(TARGET vision_messages IMPORT_DIRS .
  PROTOS google/cloud/vision/v1/image_annotator.proto)
target_include_directories(vision_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(vision_messages PUBLIC protobuf::libprotobuf)
