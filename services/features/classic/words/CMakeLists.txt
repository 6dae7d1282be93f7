tagbank_library(words
  SOURCES bag_of_words.cc dense_sift.cc kernels.cc kmeans.cc word_index.cc
  DEPS base image Eigen3::Eigen hwy::hwy)
tagbank_embed(words SiftCodebookFile ${PROJECT_SOURCE_DIR}/models/codebooks/sift.u8)
tagbank_embed(words OpponentSiftCodebookFile
              ${PROJECT_SOURCE_DIR}/models/codebooks/opponent-sift.u8)
# The plain loops between the kernels need vectorizing, and the tiles' loops unrolling.
set_source_files_properties(kernels.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno")
