tagbank_library(backbone
  SOURCES backbone.cc checkpoint.cc fixed_product.cc huge_pages.cc kernels.cc layer.cc linear.cc
          precision.cc tokens.cc
  DEPS model product hwy::hwy ${SENTENCEPIECE_LIBRARY})
# It passes over every weight in plain loops, which -O2 leaves scalar.
set_source_files_properties(linear.cc PROPERTIES COMPILE_OPTIONS -O3)
