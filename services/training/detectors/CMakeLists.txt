add_subdirectory(boxes)
add_subdirectory(regions)
tagbank_library(codebook SOURCES codebook.cc DEPS dataset model picture_walk words)
