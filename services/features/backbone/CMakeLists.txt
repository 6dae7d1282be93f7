tagbank_library(backbone
  SOURCES backbone.cc checkpoint.cc fixed_product.cc huge_pages.cc kernels.cc layer.cc linear.cc
          precision.cc short_product.cc tokens.cc
  DEPS model product hwy::hwy ${SENTENCEPIECE_LIBRARY})
# It passes over every weight in plain loops, which -O2 leaves scalar.
set_source_files_properties(linear.cc PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
# Otherwise GCC does all of a run's multiplications before its additions, and runs out of registers.
set_source_files_properties(short_product.cc PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-reassoc;-fno-tree-ter>")
