pkg_check_modules(mask_codecs REQUIRED IMPORTED_TARGET libheif libjxl libpng)
tagbank_test(regions_test
  SOURCES regions_test.cc
  DEPS opencv_imgcodecs region_detectors PkgConfig::lcms PkgConfig::mask_codecs PkgConfig::vips)
