// YOLO: numbered classes, and a text file of boxes for each picture.
#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/status.h"
#include "common/yaml.h"
#include "services/training/data/formats.h"
#include "services/training/data/layout.h"
#include "services/training/data/text.h"

namespace tagbank {
namespace {

using Kind = YamlNode::Kind;

absl::StatusOr<YamlNode> ReadYaml(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, kMaxYamlBytes));
  return ParseYaml(bytes);
}

// data.yaml, even if it is broken, or else the first YAML file that has class names.
std::optional<fs::path> FindSettings(const fs::path& folder) {
  if (IsFile(folder / "data.yaml")) return folder / "data.yaml";
  for (const char* extension : {".yaml", ".yml"}) {
    for (const fs::path& file : FilesIn(folder, extension)) {
      const absl::StatusOr<YamlNode> root = ReadYaml(file);
      if (root.ok() && root->Find("names") != nullptr) return file;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> FindClassList(const fs::path& folder) {
  for (const char* name : {"classes.txt", "labels/classes.txt", "obj.names", "classes.names"}) {
    if (IsFile(folder / name)) return folder / name;
  }
  return std::nullopt;
}

std::vector<fs::path> PartsIn(const fs::path& folder) {
  std::vector<fs::path> parts = Subfolders(folder);
  std::erase_if(parts, [](const fs::path& part) { return !IsPartName(part.filename().native()); });
  return parts;
}

// In the "labels" that matches the nearest "images" above the picture, or else beside it.
std::optional<fs::path> FindBoxes(const fs::path& picture) {
  fs::path beside = fs::absolute(picture).replace_extension(".txt");
  std::string apart = beside;
  constexpr std::string_view kImages = "/images/";
  if (const size_t at = apart.rfind(kImages); at != std::string::npos) {
    if (IsFile(apart.replace(at, kImages.size(), "/labels/"))) return apart;
  }
  return IsFile(beside) ? std::optional(std::move(beside)) : std::nullopt;
}

// Finds a part that data.yaml names. Its "path" is often true only where the set was made, and
// Roboflow writes a "../" too many.
absl::StatusOr<fs::path> Locate(const fs::path& here, const fs::path& base, std::string_view name) {
  const fs::path part = PortablePath(name);
  const std::string& text = part.native();
  for (const fs::path& path : {here / base / part, here / part,
                               here / (text.starts_with("../") ? text.substr(3) : text)}) {
    if (IsFolder(path) || IsFile(path)) return path.lexically_normal();
  }
  return absl::NotFoundError(
      absl::StrCat("cannot find ", Quoted(name), " in \"path\" or beside this file"));
}

// `text` is a box's centre and size, perhaps with a confidence or key points after them, or else
// the corners of an outline.
absl::StatusOr<Box> ParseBox(std::string_view text, bool has_key_points) {
  std::vector<float> values;
  for (const std::string_view word :
       absl::StrSplit(text.substr(0, text.find('#')), absl::ByAnyChar(" \t"), absl::SkipEmpty())) {
    if (!absl::SimpleAtof(word, &values.emplace_back()) || !std::isfinite(values.back())) {
      return Invalid("expected a number, but found ", Quoted(word));
    }
  }
  const bool is_outline = values.size() > 5 && !has_key_points;
  if (values.size() < 4 || (is_outline && values.size() % 2 != 0)) {
    return Invalid("expected a box's x, y, width and height after the class, or an outline's ",
                   "pairs of x and y, but found ", values.size(), " numbers");
  }
  if (!is_outline) values.resize(4);
  // Boxes often reach a little over the edge.
  if (const float most = std::ranges::max(values); most > 2) {
    return Invalid("coordinates are shares of the picture's size, from 0 to 1, but found ", most);
  }
  const float x = values[0];
  const float y = values[1];
  if (!is_outline) {
    return Box{x - (values[2] / 2), y - (values[3] / 2), x + (values[2] / 2), y + (values[3] / 2)};
  }
  Box box = {x, y, x, y};
  for (size_t i = 2; i < values.size(); i += 2) {
    box = {std::min(box.left, values[i]), std::min(box.top, values[i + 1]),
           std::max(box.right, values[i]), std::max(box.bottom, values[i + 1])};
  }
  return box;
}

class YoloReader {
 public:
  YoloReader(Purpose purpose, DatasetBuilder& builder) : purpose_(purpose), builder_(builder) {}

  absl::Status ReadSettings(const fs::path& file) {
    ASSIGN_OR_RETURN(const YamlNode root, ReadYaml(file));
    const YamlNode* names = root.Find("names");
    if (root.kind == Kind::kEmpty) return Invalid("the file is empty");
    if (names == nullptr) {
      if (root.kind != Kind::kMap || root.Find("labels") != nullptr) return WordsAreNotData();
      return Invalid("expected YOLO's data.yaml, but found no \"names:\"");
    }
    RETURN_IF_ERROR(AddNames(*names));
    has_key_points_ = root.Find("kpt_shape") != nullptr;
    if (const YamlNode* stated = root.Find("nc"); stated != nullptr && !stated->text.empty()) {
      if (size_t count = 0; !absl::SimpleAtoi(stated->text, &count) || count != labels_.size()) {
        return InvalidAt(stated->line, "\"nc\" is ", Quoted(stated->text), ", but there are ",
                         labels_.size(), " names");
      }
    }
    std::vector<std::string> parts;
    for (size_t i = 0; i < root.keys.size(); ++i) {
      const bool is_set = !root.items[i].text.empty() || !root.items[i].items.empty();
      if (is_set && IsPartName(root.keys[i].text)) parts.push_back(root.keys[i].text);
    }
    if (parts.empty()) return ReadFolder(file.parent_path());
    const std::optional<size_t> chosen = ChoosePart(parts, purpose_);
    if (!chosen) {
      return Invalid("expected one ",
                     purpose_ == Purpose::kTraining ? R"("train:")" : R"("val:" or "test:")");
    }
    builder_.Note(absl::StrCat("read the part ", Quoted(parts[*chosen])));
    ASSIGN_OR_RETURN(const std::vector<std::string> sources,
                     TextsOf(*root.Find(parts[*chosen]), "a path"));
    const YamlNode* base = root.Find("path");
    for (const std::string& source : sources) {
      ASSIGN_OR_RETURN(
          const fs::path path,
          Locate(file.parent_path(), PortablePath(base != nullptr ? base->text : ""), source));
      RETURN_IF_ERROR(AddPictures(path));
    }
    return absl::OkStatus();
  }

  absl::Status ReadClassList(const fs::path& file) {
    return ForEachLine(file, [&](std::string_view name) {
      return AddClass(static_cast<int>(labels_.size()), name);
    });
  }

  // Takes images/PART, PART/images, images, or the folder itself.
  absl::Status ReadFolder(const fs::path& root) {
    fs::path folder = IsFolder(root / "images") ? root / "images" : root;
    if (const std::vector<fs::path> parts = PartsIn(folder); !parts.empty()) {
      ASSIGN_OR_RETURN(folder, RequirePart(parts, purpose_, builder_));
    }
    return AddPictures(IsFolder(folder / "images") ? folder / "images" : folder);
  }

  // A set of nothing but background is one whose label files are somewhere else.
  absl::Status CheckSomeBoxes() const {
    if (found_boxes_) return absl::OkStatus();
    return Invalid("found no picture with a label file; images/a.jpg has labels/a.txt");
  }

 private:
  absl::Status AddClass(int number, std::string_view name) {
    ASSIGN_OR_RETURN(const int label, builder_.AddLabel(name));
    if (labels_.try_emplace(number, label).second) return absl::OkStatus();
    return Invalid("class ", number, " has two names");
  }

  absl::Status AddNames(const YamlNode& names) {
    if (names.items.empty()) {
      return InvalidAt(names.line, "\"names\" is a list, or has lines such as \"0: car\"");
    }
    for (int i = 0; i < std::ssize(names.items); ++i) {
      int number = i;
      if (names.kind == Kind::kMap && !absl::SimpleAtoi(names.keys[i].text, &number)) {
        return InvalidAt(names.keys[i].line, Quoted(names.keys[i].text), " is no class number");
      }
      ASSIGN_OR_RETURN(const std::string name, TextOf(names.items[i], "a name"));
      RETURN_IF_ERROR(
          InContext(absl::StrCat("line ", names.items[i].line), AddClass(number, name)));
    }
    return absl::OkStatus();
  }

  // `source` is a folder, or a text file of paths.
  absl::Status AddPictures(const fs::path& source) {
    if (IsFile(source)) {
      return ForEachLine(source, [&](std::string_view line) {
        return AddPicture(source.parent_path() / PortablePath(line));
      });
    }
    return ForEachPicture(source, builder_, [&](const fs::path& path) { return AddPicture(path); });
  }

  absl::Status AddPicture(const fs::path& picture) {
    ASSIGN_OR_RETURN(const int image, builder_.AddImage(picture));
    const std::optional<fs::path> boxes = FindBoxes(picture);
    if (!boxes) {
      builder_.Tally("pictures with no label file, taken as background",
                     Quoted(picture.filename().native()));
      return absl::OkStatus();
    }
    found_boxes_ = true;
    return ForEachLine(*boxes, [&](std::string_view line) { return AddObject(image, line); });
  }

  // What follows the class is a box, an outline or key points.
  absl::Status AddObject(int image, std::string_view line) {
    if (line.starts_with('#')) return absl::OkStatus();
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    double number = 0;  // NumPy writes class 2 as 2.000000e+00.
    if (!absl::SimpleAtod(word, &number) || number != std::trunc(number) ||
        std::abs(number) > 1e9) {
      return Invalid("expected a class number, but found ", Quoted(word));
    }
    const auto found = labels_.find(static_cast<int>(number));
    if (found == labels_.end()) {
      return Invalid("class ", number, " is not among the ", labels_.size(),
                     " names, which count from 0");
    }
    builder_.Mark(image, found->second, kPresent);
    if (!builder_.keeps_boxes()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Box box, ParseBox(line.substr(word.size()), has_key_points_));
    return builder_.AddBox(image, {.label = found->second, .box = box}, /*in_pixels=*/false);
  }

  Purpose purpose_;
  DatasetBuilder& builder_;
  absl::flat_hash_map<int, int> labels_;  // By class number.
  bool found_boxes_ = false;
  bool has_key_points_ = false;
};

}  // namespace

bool IsYoloFolder(const fs::path& folder) {
  if (FindSettings(folder)) return true;
  if (!FindClassList(folder)) return false;
  // Sets with a folder for each label often list their classes too.
  const auto has_labels = [](const fs::path& path) { return IsFolder(path / "labels"); };
  return has_labels(folder) || Subfolders(folder).empty() ||
         std::ranges::any_of(PartsIn(folder), has_labels);
}

absl::Status ReadYolo(const fs::path& path, Purpose purpose, DatasetBuilder& builder) {
  YoloReader reader(purpose, builder);
  if (!IsFolder(path)) {
    RETURN_IF_ERROR(reader.ReadSettings(path));
  } else if (const std::optional<fs::path> settings = FindSettings(path)) {
    RETURN_IF_ERROR(InContext(settings->filename().string(), reader.ReadSettings(*settings)));
  } else {
    RETURN_IF_ERROR(reader.ReadClassList(FindClassList(path).value_or(path / "classes.txt")));
    RETURN_IF_ERROR(reader.ReadFolder(path));
  }
  return reader.CheckSomeBoxes();
}

}  // namespace tagbank
