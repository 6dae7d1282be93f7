find_package(ZLIB REQUIRED)
tagbank_library(examples
  SOURCES examples.cc feature_cache.cc training_record.cc
  DEPS extractor ZLIB::ZLIB)
