tagbank_library(serving
  SOURCES address.cc api_keys.cc budget.cc interceptor.cc log.cc metrics.cc tls.cc trace.cc
  DEPS absl::log_globals absl::random_random base nlohmann_json::nlohmann_json OpenSSL::SSL
       prometheus-cpp::core)

tagbank_library(http_port SOURCES connection.cc http_exchange.cc http_port.cc DEPS serving)

tagbank_library(ports
  SOURCES admin.cc grpc_methods.cc transport.cc
  DEPS gRPC::grpc++_reflection http_port rpc serving tagbank_client)
