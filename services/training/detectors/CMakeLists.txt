add_subdirectory(boxes)
add_subdirectory(regions)

tagbank_library(codebook SOURCES codebook.cc DEPS dataset model picture_walk words)
tagbank_library(patch_filters SOURCES patch_filters.cc DEPS examples measures scorecard)
tagbank_library(scorecard SOURCES scorecard.cc DEPS base)
