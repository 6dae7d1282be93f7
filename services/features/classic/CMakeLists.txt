add_subdirectory(global)
add_subdirectory(hog)
add_subdirectory(stuff)
add_subdirectory(words)

tagbank_library(classic
  SOURCES chi2_map.cc classic.cc
  DEPS model opencv_core global_features hog stuff words)
