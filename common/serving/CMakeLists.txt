tagbank_library(serving
  SOURCES address.cc api_keys.cc budget.cc interceptor.cc log.cc metrics.cc tls.cc trace.cc
  DEPS absl::log_globals absl::random_random base nlohmann_json::nlohmann_json OpenSSL::SSL
       prometheus-cpp::core)

tagbank_library(ports
  SOURCES admin.cc grpc_methods.cc transport.cc
  DEPS gRPC::grpc++_reflection rpc serving)
