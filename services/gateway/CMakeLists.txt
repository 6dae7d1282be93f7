tagbank_library(gateway_service SOURCES pipeline.cc selection.cc service.cc DEPS model rpc)
