add_subdirectory(backbone)
add_subdirectory(hub)
add_subdirectory(image)

tagbank_library(extractor SOURCES bank.cc extractor.cc DEPS backbone image)
tagbank_library(features_service SOURCES service.cc DEPS extractor rpc typed_labels)
