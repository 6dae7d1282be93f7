add_subdirectory(backbone)
add_subdirectory(classic)
add_subdirectory(hub)
add_subdirectory(image)

tagbank_library(bank SOURCES bank.cc DEPS model product)
tagbank_library(extractor SOURCES extractor.cc subject.cc DEPS backbone bank classic image serving)
tagbank_library(scheduler SOURCES pace.cc scheduler.cc DEPS serving)
tagbank_library(features_service SOURCES service.cc DEPS extractor messages scheduler typed_labels)
