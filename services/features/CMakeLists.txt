add_subdirectory(backbone)
add_subdirectory(classic)
add_subdirectory(hub)
add_subdirectory(image)

tagbank_library(bank SOURCES bank.cc DEPS model product)
tagbank_library(extractor SOURCES extractor.cc subject.cc DEPS backbone bank classic image)
tagbank_library(features_service SOURCES service.cc DEPS extractor rpc typed_labels)
