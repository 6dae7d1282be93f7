tagbank_library(backbone
  SOURCES backbone.cc checkpoint.cc fixed_product.cc int8_layer.cc int8_linear.cc kernels.cc
          network.cc precision.cc
  DEPS model product hwy::hwy onnxruntime::onnxruntime ${SENTENCEPIECE_LIBRARY})
# Start-up passes over every weight in a plain loop, which -O2 leaves scalar.
set_source_files_properties(int8_linear.cc PROPERTIES COMPILE_OPTIONS -O3)
