// Makes picture files with known pixels.
#ifndef TAGBANK_TESTS_SERVICES_FEATURES_IMAGE_PICTURES_H_
#define TAGBANK_TESTS_SERVICES_FEATURES_IMAGE_PICTURES_H_

#include <jxl/encode_cxx.h>
#include <lcms2.h>
#include <libheif/heif.h>
#include <vips/vips.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <string>
#include <vector>

#include "absl/log/check.h"

namespace tagbank {

// Smooth RGB that no turn, mirroring or swap of channels maps onto itself.
inline cv::Mat Gradient(cv::Size size) {
  const cv::Mat corners = (cv::Mat_<cv::Vec3b>(2, 2) << cv::Vec3b(220, 40, 30),
                           cv::Vec3b(30, 200, 60), cv::Vec3b(40, 50, 210), cv::Vec3b(230, 220, 90));
  cv::Mat pixels;
  cv::resize(corners, pixels, size);
  return pixels;
}

// Every row takes about as many bytes to store.
inline cv::Mat Noise(cv::Size size) {
  cv::Mat pixels(size, CV_8UC3);
  cv::RNG(7).fill(pixels, cv::RNG::UNIFORM, 0, 256);
  return pixels;
}

// The mean difference of a sample, in levels.
inline double Difference(const cv::Mat& a, const cv::Mat& b) {
  if (a.size() != b.size() || a.type() != b.type()) return std::numeric_limits<double>::infinity();
  return cv::norm(a, b, cv::NORM_L1) / static_cast<double>(a.total() * a.channels());
}

struct Tags {
  int orientation = 1;
  std::string profile = "";  // NOLINT(readability-redundant-string-init): may be left out.
  bool cmyk = false;
};

// JPEG XL is turned by a field of its own header, which libvips does not write.
inline std::string TurnedJxl(const cv::Mat& rgb, int orientation) {
  const JxlEncoderPtr encoder = JxlEncoderMake(nullptr);
  JxlBasicInfo info;
  JxlEncoderInitBasicInfo(&info);
  info.xsize = rgb.cols;
  info.ysize = rgb.rows;
  info.orientation = static_cast<JxlOrientation>(orientation);
  CHECK_EQ(JxlEncoderSetBasicInfo(encoder.get(), &info), JXL_ENC_SUCCESS);
  const JxlPixelFormat layout = {3, JXL_TYPE_UINT8, JXL_NATIVE_ENDIAN, 0};
  JxlEncoderAddImageFrame(JxlEncoderFrameSettingsCreate(encoder.get(), nullptr), &layout, rgb.data,
                          rgb.total() * 3);
  JxlEncoderCloseInput(encoder.get());
  std::vector<uint8_t> bytes(rgb.total() * 3);
  uint8_t* end = bytes.data();
  size_t room = bytes.size();
  CHECK_EQ(JxlEncoderProcessOutput(encoder.get(), &end, &room), JXL_ENC_SUCCESS);
  return {bytes.data(), end};
}

// `kind` is an extension, with libvips' options: ".jpg[interlace]".
inline std::string Encode(const cv::Mat& pixels, const std::string& kind, const Tags& tags = {}) {
  if (kind == ".bmp" || kind == ".gif") {
    cv::Mat bgr;
    cv::cvtColor(pixels, bgr, pixels.channels() == 4 ? cv::COLOR_RGBA2BGRA : cv::COLOR_RGB2BGR);
    std::vector<uint8_t> bytes;
    CHECK(cv::imencode(kind, bgr, bytes));
    return {bytes.begin(), bytes.end()};
  }
  if (kind.starts_with(".jxl") && tags.orientation != 1) return TurnedJxl(pixels, tags.orientation);
  CHECK_EQ(VIPS_INIT("test"), 0);
  const bool deep = pixels.depth() == CV_16U;
  const bool real = pixels.depth() == CV_32F;
  VipsImage* image = vips_image_new_from_memory_copy(
      pixels.data, pixels.total() * pixels.elemSize(), pixels.cols, pixels.rows, pixels.channels(),
      real ? VIPS_FORMAT_FLOAT : (deep ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR));
  image->Type = deep ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB;
  if (pixels.channels() < 3) {
    image->Type = deep ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
  }
  if (real) image->Type = VIPS_INTERPRETATION_scRGB;
  if (tags.cmyk) image->Type = VIPS_INTERPRETATION_CMYK;
  vips_image_set_int(image, VIPS_META_ORIENTATION, tags.orientation);
  if (!tags.profile.empty()) {
    vips_image_set_blob_copy(image, VIPS_META_ICC_NAME, tags.profile.data(), tags.profile.size());
  }
  void* data = nullptr;
  size_t size = 0;
  CHECK_EQ(vips_image_write_to_buffer(image, kind.c_str(), &data, &size, nullptr), 0) << kind;
  std::string bytes(static_cast<const char*>(data), size);
  g_free(data);
  g_object_unref(image);
  return bytes;
}

// A HEIC of 256x128 pixels in one grey, with a small copy of 64x32 in another.
inline std::string HeicWithSmallCopy(int grey, int copy_grey) {
  heif_context* file = heif_context_alloc();
  heif_encoder* encoder = nullptr;
  heif_context_get_encoder_for_format(file, heif_compression_HEVC, &encoder);
  heif_image* image = nullptr;
  heif_image_create(256, 128, heif_colorspace_RGB, heif_chroma_interleaved_RGB, &image);
  heif_image_add_plane(image, heif_channel_interleaved, 256, 128, 8);
  int stride = 0;
  uint8_t* plane = heif_image_get_plane(image, heif_channel_interleaved, &stride);
  heif_image_handle* primary = nullptr;
  heif_image_handle* copy = nullptr;
  std::fill_n(plane, stride * 128, grey);
  CHECK_EQ(heif_context_encode_image(file, image, encoder, nullptr, &primary).code, heif_error_Ok);
  std::fill_n(plane, stride * 128, copy_grey);
  heif_context_encode_thumbnail(file, image, primary, encoder, nullptr, 64, &copy);
  std::string bytes;
  heif_writer writer = {1, [](heif_context*, const void* data, size_t size, void* out) {
                          static_cast<std::string*>(out)->append(static_cast<const char*>(data),
                                                                 size);
                          return heif_error_success;
                        }};
  heif_context_write(file, &writer, &bytes);
  heif_image_handle_release(copy);
  heif_image_handle_release(primary);
  heif_image_release(image);
  heif_encoder_release(encoder);
  heif_context_free(file);
  return bytes;
}

inline std::string SaveProfile(cmsHPROFILE profile) {
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile, nullptr, &size);
  std::string bytes(size, '\0');
  cmsSaveProfileToMem(profile, bytes.data(), &size);
  cmsCloseProfile(profile);
  return bytes;
}

// sRGB, but the first channel is blue and the third red.
inline std::string BgrProfile() {
  cmsHPROFILE profile = cmsCreate_sRGBProfile();
  const auto red = *static_cast<cmsCIEXYZ*>(cmsReadTag(profile, cmsSigRedColorantTag));
  const auto blue = *static_cast<cmsCIEXYZ*>(cmsReadTag(profile, cmsSigBlueColorantTag));
  cmsWriteTag(profile, cmsSigRedColorantTag, &blue);
  cmsWriteTag(profile, cmsSigBlueColorantTag, &red);
  return SaveProfile(profile);
}

inline std::string LinearGreyProfile() {
  cmsToneCurve* line = cmsBuildGamma(nullptr, 1);
  cmsHPROFILE profile = cmsCreateGrayProfile(cmsD50_xyY(), line);
  cmsFreeToneCurve(line);
  return SaveProfile(profile);
}

inline std::string LittleEndian(uint32_t value, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

// An uncompressed TIFF of 16-bit samples that names a camera, with `extra` tags of one number each.
inline std::string CameraTiff(const cv::Mat& samples, uint32_t photometric,
                              const std::vector<std::array<uint32_t, 4>>& extra = {}) {
  const std::string names("Canon\0EOS 5D\0\0", 14);
  const auto size = static_cast<uint32_t>(samples.total() * samples.elemSize());
  const auto width = static_cast<uint32_t>(samples.cols);
  const auto height = static_cast<uint32_t>(samples.rows);
  const auto channels = static_cast<uint32_t>(samples.channels());
  constexpr uint32_t kSamplesAt = 512;
  std::vector<std::array<uint32_t, 4>> tags = {
      // Tag, type, count, value.
      {256, 4, 1, width},       {257, 4, 1, height}, {258, 3, 1, 16},  {259, 3, 1, 1},
      {262, 3, 1, photometric}, {271, 2, 6, 8},      {272, 2, 7, 14},  {273, 4, 1, kSamplesAt},
      {277, 3, 1, channels},    {278, 4, 1, height}, {279, 4, 1, size}};
  tags.insert(tags.end(), extra.begin(), extra.end());
  std::ranges::sort(tags);
  std::string bytes = "II" + LittleEndian(42, 2) + LittleEndian(8 + names.size(), 4) + names +
                      LittleEndian(tags.size(), 2);
  for (const auto& [tag, type, count, value] : tags) {
    bytes += LittleEndian(tag | type << 16, 4) + LittleEndian(count, 4) + LittleEndian(value, 4);
  }
  bytes.resize(kSamplesAt);
  return bytes.append(samples.ptr<char>(), size);
}

// A DNG of what a sensor with red, green, green and blue cells would record of `pixels`.
inline std::string Dng(const cv::Mat& pixels, uint32_t orientation = 1) {
  cv::Mat_<uint16_t> sensor(pixels.size());
  sensor.forEach([&](uint16_t& cell, const int* at) {
    cell = 257 * pixels.at<cv::Vec3b>(at)[at[0] % 2 + at[1] % 2];
  });
  return CameraTiff(sensor, 32803,
                    {{274, 3, 1, orientation},
                     {33421, 3, 2, 0x00020002},
                     {33422, 1, 4, 0x02010100},
                     {50706, 1, 4, 0x0401}});
}

}  // namespace tagbank

#endif  // TAGBANK_TESTS_SERVICES_FEATURES_IMAGE_PICTURES_H_
