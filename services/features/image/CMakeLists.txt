# libvips depends on all of these. The readers say why they call them directly.
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libexif libheif libjpeg libwebp libwebpdemux)

tagbank_library(image_format SOURCES format.cc DEPS base)

tagbank_library(image
  SOURCES colour.cc decode.cc jpeg_means.cc picture_file.cc raster.cc read_bmp.cc read_heif.cc
          read_jpeg.cc read_raw.cc read_vips.cc read_webp.cc tiff_tags.cc
  DEPS base image_format opencv_core opencv_imgproc)
target_link_libraries(image PRIVATE
  opencv_imgcodecs OpenMP::OpenMP_CXX PkgConfig::codecs PkgConfig::lcms PkgConfig::libraw
  PkgConfig::vips)
