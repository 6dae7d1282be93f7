// Pascal VOC: an XML file for each picture.
#include <algorithm>
#include <array>
#include <pugixml.hpp>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "common/status.h"
#include "common/yaml.h"
#include "services/training/data/formats.h"
#include "services/training/data/layout.h"
#include "services/training/data/text.h"

namespace tagbank {
namespace {

constexpr size_t kMaxXmlBytes = 64 << 20;

fs::path AnnotationFolder(const fs::path& root) {
  for (const char* name : {"Annotations", "annotations"}) {
    if (IsFolder(root / name)) return root / name;
  }
  return root;
}

fs::path PictureFolder(const fs::path& root) {
  for (const char* name : {"JPEGImages", "images", "Images"}) {
    if (IsFolder(root / name)) return root / name;
  }
  return root;
}

// The text of a child, which comments and CDATA sections may have cut into pieces.
std::string ChildText(const pugi::xml_node& node, const char* name) {
  std::string text;
  for (const pugi::xml_node& piece : node.child(name)) text += piece.value();
  return std::string(Trim(text));
}

absl::Status Parse(const fs::path& file, pugi::xml_document& document) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, kMaxXmlBytes));
  const pugi::xml_parse_result result = document.load_buffer(bytes.data(), bytes.size());
  if (!result) {
    const std::string_view before = std::string_view(bytes).substr(0, result.offset);
    return InvalidAt(static_cast<int>(std::ranges::count(before, '\n')) + 1,
                     "not valid XML: ", result.description());
  }
  if (document.child("annotation")) return absl::OkStatus();
  return Invalid("expected Pascal VOC's <annotation>, but found ",
                 Quoted(document.document_element().name()));
}

absl::StatusOr<Box> ReadBox(const pugi::xml_node& object) {
  constexpr std::array kNames = {"xmin", "ymin", "xmax", "ymax"};
  std::array<float, kNames.size()> edges{};
  for (size_t i = 0; i < edges.size(); ++i) {
    const std::string text = ChildText(object.child("bndbox"), kNames[i]);
    if (!absl::SimpleAtof(text, &edges[i])) {
      return Invalid("expected a number in <bndbox><", kNames[i], ">, but found ", Quoted(text));
    }
  }
  // These are the first and the last pixel, counted from 1.
  return Box{.left = edges[0] - 1, .top = edges[1] - 1, .right = edges[2], .bottom = edges[3]};
}

class VocReader {
 public:
  VocReader(const fs::path& root, DatasetBuilder& builder)
      : annotations_(AnnotationFolder(root)), pictures_(PictureFolder(root)), builder_(builder) {}

  absl::Status FindPictures() {
    return ForEachPicture(pictures_, builder_, [&](const fs::path& picture) {
      by_stem_.try_emplace(picture.lexically_relative(pictures_).replace_extension().string(),
                           picture);
      return absl::OkStatus();
    });
  }

  absl::Status ReadAll() {
    for (const fs::path& file : FilesIn(annotations_, ".xml")) {
      RETURN_IF_ERROR(InContext(file.string(), Read(file, file.stem())));
    }
    // Nobody has looked at these, so they are no counter-examples.
    std::vector<std::string> rest;
    for (const auto& [stem, picture] : by_stem_) rest.push_back(stem);
    std::ranges::sort(rest);
    for (const std::string& stem : rest) {
      builder_.Tally("pictures with no XML file, left out", Quoted(stem));
    }
    return absl::OkStatus();
  }

  absl::Status ReadList(const fs::path& list) {
    absl::flat_hash_set<std::string> seen;
    return ForEachLine(list, [&](std::string_view line) {
      const std::string stem = PortablePath(line);
      if (!seen.insert(stem).second) return absl::OkStatus();
      const fs::path file = annotations_ / (stem + ".xml");
      return InContext(file.string(), Read(file, stem));
    });
  }

  absl::Status Read(const fs::path& file, const std::string& stem) {
    pugi::xml_document document;
    RETURN_IF_ERROR(Parse(file, document));
    const pugi::xml_node annotation = document.child("annotation");
    ASSIGN_OR_RETURN(const int image,
                     builder_.AddImage(TakePicture(stem, ChildText(annotation, "filename"))));
    // Direct children only: a person's head and hands are <part>s inside the object.
    for (const pugi::xml_node& object : annotation.children("object")) {
      const std::string name = ChildText(object, "name");
      if (name.empty()) return Invalid("an <object> has no <name>");
      const std::string flag = ChildText(object, "difficult");
      bool difficult = false;
      if (!flag.empty() && flag != "Unspecified" && !absl::SimpleAtob(flag, &difficult)) {
        return Invalid("<difficult> is 0 or 1, not ", Quoted(flag));
      }
      ASSIGN_OR_RETURN(const int label, builder_.AddLabel(name));
      builder_.Mark(image, label, difficult ? kUnknown : kPresent);
      if (!builder_.keeps_boxes()) continue;
      ASSIGN_OR_RETURN(const Box box, ReadBox(object));
      RETURN_IF_ERROR(builder_.AddBox(image, {label, box, difficult}, /*in_pixels=*/true));
    }
    return absl::OkStatus();
  }

 private:
  // The XML file's own name counts for more than <filename>, which renaming leaves stale.
  fs::path TakePicture(const std::string& stem, std::string_view filename) {
    const fs::path name = PortablePath(filename).filename();
    fs::path named = pictures_ / (name.empty() ? fs::path(stem + ".jpg") : name);
    const auto namesake = by_stem_.extract(stem);
    if (namesake.empty()) {
      by_stem_.erase(name.stem().native());
      return named;
    }
    return name.stem() == stem && IsFile(named) ? named : fs::path(namesake.mapped());
  }

  fs::path annotations_;
  fs::path pictures_;
  DatasetBuilder& builder_;
  // The pictures that no XML file has claimed yet.
  absl::flat_hash_map<std::string, std::string> by_stem_;
};

}  // namespace

bool IsVocFolder(const fs::path& folder) {
  const std::vector<fs::path> files = FilesIn(AnnotationFolder(folder), ".xml");
  if (files.empty() || AnnotationFolder(folder) != folder) return !files.empty();
  // A folder of label folders may have some other XML file in it.
  pugi::xml_document document;
  return Subfolders(folder).empty() || Parse(files[0], document).ok();
}

absl::Status ReadVoc(const fs::path& path, Purpose purpose, DatasetBuilder& builder) {
  const bool is_list = HasExtension(path, ".txt") && IsFile(path);
  const bool is_one_file = !is_list && IsFile(path);
  fs::path root = path;
  if (is_list) root = fs::absolute(path).parent_path().parent_path().parent_path();
  if (is_one_file) {
    root = fs::absolute(path).parent_path();
    if (AnnotationFolder(root.parent_path()) == root) root = root.parent_path();
  }
  VocReader reader(root, builder);
  RETURN_IF_ERROR(reader.FindPictures());
  if (is_list) return reader.ReadList(path);
  if (is_one_file) return reader.Read(path, path.stem());

  std::vector<fs::path> lists = FilesIn(root / "ImageSets" / "Main", ".txt");
  // The others, such as cat_train.txt, are for one class each.
  std::erase_if(lists, [](const fs::path& list) { return !IsPartName(list.stem().native()); });
  if (lists.empty()) return reader.ReadAll();
  ASSIGN_OR_RETURN(const fs::path list, RequirePart(lists, purpose, builder));
  return reader.ReadList(list);
}

}  // namespace tagbank
