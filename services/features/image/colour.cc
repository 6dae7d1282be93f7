#include "services/features/image/colour.h"

#include <lcms2.h>

#include <memory>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#include <string>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "common/lru_cache.h"
#include "services/features/image/readers.h"

namespace tagbank {
namespace {

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using Transform = std::shared_ptr<void>;

constexpr size_t kCachedTransforms = 16;
constexpr size_t kMaxProfileBytes = size_t{8} << 20;  // Large press profiles have about 3 MB.

cv::Mat Apply(const Transform& transform, const cv::Mat& pixels) {
  cv::Mat srgb(pixels.size(), CV_8UC3);
  cmsDoTransformLineStride(transform.get(), pixels.data, srgb.data, pixels.cols, pixels.rows,
                           pixels.step, srgb.step, 0, 0);
  return srgb;
}

// Most embedded profiles are some maker's sRGB, and applying one takes as long as decoding does.
bool ChangesNothing(const Transform& transform) {
  cv::Mat probe(64, 64, CV_8UC3);
  cv::RNG(1).fill(probe, cv::RNG::UNIFORM, 0, 256);
  // Rounding in the profile moves the dark channels of vivid colours by a few levels.
  const cv::Mat applied = Apply(transform, probe);
  return cv::norm(applied, probe, cv::NORM_INF) <= 8 &&
         cv::norm(applied, probe, cv::NORM_L1) <= static_cast<double>(probe.total());
}

// Null if the profile is of no use for pixels of this type.
Transform MakeTransform(std::string_view profile, int type) {
  const Profile source(cmsOpenProfileFromMem(profile.data(), profile.size()), cmsCloseProfile);
  if (source == nullptr) return nullptr;
  const Profile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const int channels = CV_MAT_CN(type);
  const int colour_space = channels == 4 ? PT_CMYK : (channels == 3 ? PT_RGB : PT_GRAY);
  const cmsUInt32Number layout =
      COLORSPACE_SH(colour_space) | CHANNELS_SH(channels) | BYTES_SH(CV_ELEM_SIZE1(type));
  // The lookup table that Little CMS makes by default is too coarse for linear 16-bit shadows.
  const bool exact = type == CV_16UC3 || type == CV_16UC1;
  cmsHTRANSFORM made =
      cmsCreateTransform(source.get(), layout, srgb.get(), TYPE_RGB_8, INTENT_PERCEPTUAL,
                         cmsFLAGS_NOCACHE | (exact ? cmsFLAGS_CLUT_PRE_LINEARIZATION : 0));
  if (made == nullptr) return nullptr;
  Transform transform(made, cmsDeleteTransform);
  return type == CV_8UC3 && ChangesNothing(transform) ? nullptr : transform;
}

// As MakeTransform, which takes longer than decoding a photo.
Transform CachedTransform(std::string_view profile, int type) {
  if (profile.empty() || profile.size() > kMaxProfileBytes) return nullptr;
  static absl::NoDestructor<LruCache<Transform>> cache(kCachedTransforms);
  const auto make = [&] { return MakeTransform(profile, type); };
  return *cache->GetOrMake(absl::StrCat(type, ":", profile), make).value();
}

}  // namespace

cv::Mat ToSrgb(const cv::Mat& pixels, std::string_view profile) {
  Transform transform = CachedTransform(profile, pixels.type());
  if (transform == nullptr && pixels.channels() == 4) {
    transform = CachedTransform(DefaultCmykProfile(), pixels.type());
    CHECK(transform != nullptr);
  }
  if (transform != nullptr) return Apply(transform, pixels);

  cv::Mat srgb = pixels;
  if (srgb.depth() == CV_16U) srgb.convertTo(srgb, CV_8U, 1.0 / 257);
  if (srgb.channels() == 1) cv::cvtColor(srgb, srgb, cv::COLOR_GRAY2RGB);
  return srgb;
}

std::string_view LinearRgbProfile() {
  static const absl::NoDestructor<std::string> bytes([] {
    const Profile profile(cmsCreate_sRGBProfile(), cmsCloseProfile);
    cmsToneCurve* line = cmsBuildGamma(nullptr, 1);
    for (const auto tag : {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag}) {
      cmsWriteTag(profile.get(), tag, line);
    }
    cmsFreeToneCurve(line);
    cmsUInt32Number size = 0;
    cmsSaveProfileToMem(profile.get(), nullptr, &size);
    std::string saved(size, '\0');
    cmsSaveProfileToMem(profile.get(), saved.data(), &size);
    return saved;
  }());
  return *bytes;
}

}  // namespace tagbank
