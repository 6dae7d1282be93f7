tagbank_library(vision_front SOURCES service.cc DEPS gateway_service vision_messages)
