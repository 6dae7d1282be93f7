# The one archive that is installed, so it holds the generated code too. It must link nothing but
# gRPC, protobuf and their Abseil.
add_library(tagbank_client STATIC channel.cc client.cc
  $<TARGET_OBJECTS:messages> $<TARGET_OBJECTS:model_proto> $<TARGET_OBJECTS:stubs>)
add_library(tagbank::client ALIAS tagbank_client)
set_target_properties(tagbank_client PROPERTIES EXPORT_NAME client)
target_compile_features(tagbank_client INTERFACE $<INSTALL_INTERFACE:cxx_std_23>)
target_include_directories(tagbank_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(tagbank_client
  PUBLIC absl::statusor gRPC::grpc++ protobuf::libprotobuf $<BUILD_LOCAL_INTERFACE:stubs>
  PRIVATE $<BUILD_LOCAL_INTERFACE:tagbank_settings>)
