#include "clients/web/page.h"

#include <array>

namespace tagbank {

// CMakeLists.txt defines these from the files in static/.
std::string_view WebIndexHtml();
std::string_view WebStyleCss();
std::string_view WebIconSvg();
std::string_view WebAlbumJs();
std::string_view WebApiJs();
std::string_view WebCsvJs();
std::string_view WebDomJs();
std::string_view WebGalleryJs();
std::string_view WebIntakeJs();
std::string_view WebLabelsJs();
std::string_view WebMainJs();
std::string_view WebPhotoJs();
std::string_view WebPicturesJs();
std::string_view WebViewerJs();

absl::Span<const WebFile> WebFiles() {
  constexpr std::string_view kHtml = "text/html; charset=utf-8";
  constexpr std::string_view kCss = "text/css; charset=utf-8";
  constexpr std::string_view kSvg = "image/svg+xml";
  constexpr std::string_view kScript = "text/javascript; charset=utf-8";
  static const auto files = std::to_array<WebFile>({
      {.path = "/", .content_type = kHtml, .bytes = WebIndexHtml()},
      {.path = "/style.css", .content_type = kCss, .bytes = WebStyleCss()},
      {.path = "/icon.svg", .content_type = kSvg, .bytes = WebIconSvg()},
      {.path = "/album.js", .content_type = kScript, .bytes = WebAlbumJs()},
      {.path = "/api.js", .content_type = kScript, .bytes = WebApiJs()},
      {.path = "/csv.js", .content_type = kScript, .bytes = WebCsvJs()},
      {.path = "/dom.js", .content_type = kScript, .bytes = WebDomJs()},
      {.path = "/gallery.js", .content_type = kScript, .bytes = WebGalleryJs()},
      {.path = "/intake.js", .content_type = kScript, .bytes = WebIntakeJs()},
      {.path = "/labels.js", .content_type = kScript, .bytes = WebLabelsJs()},
      {.path = "/main.js", .content_type = kScript, .bytes = WebMainJs()},
      {.path = "/photo.js", .content_type = kScript, .bytes = WebPhotoJs()},
      {.path = "/pictures.js", .content_type = kScript, .bytes = WebPicturesJs()},
      {.path = "/viewer.js", .content_type = kScript, .bytes = WebViewerJs()},
  });
  return files;
}

}  // namespace tagbank
