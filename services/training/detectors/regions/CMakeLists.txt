# libvips depends on it. mask_file.h says why it is called directly.
pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)

tagbank_library(region_detectors
  SOURCES cell_sample.cc fit_network.cc mask_file.cc mask_set.cc pixel_accuracy.cc train.cc
  DEPS dataset examples measures patch_filters scorecard stuff PkgConfig::png)
