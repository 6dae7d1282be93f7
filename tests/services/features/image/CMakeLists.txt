pkg_check_modules(test_codecs REQUIRED IMPORTED_TARGET libheif libjxl zlib)
tagbank_test(image_test
  SOURCES decode_test.cc
  DEPS image opencv_imgcodecs PkgConfig::lcms PkgConfig::test_codecs PkgConfig::vips)
