// COCO JSON. The file is streamed and only a few fields are kept: most of it is outlines.
#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>

#include "absl/strings/numbers.h"
#include "common/status.h"
#include "services/training/data/formats.h"
#include "services/training/data/layout.h"
#include "services/training/data/text.h"

namespace tagbank {
namespace {

// The three lists refer to each other by id and come in any order, so an id gets its entry when it
// is first seen, and its name perhaps later.
class IdTable {
 public:
  struct Entry {
    std::string id;
    std::string name;
  };

  int Refer(const std::string& id) {
    const auto [found, is_new] = by_id_.try_emplace(id, entries_.size());
    if (is_new) entries_.push_back({id, ""});
    return found->second;
  }

  absl::Status Define(const std::string& id, const std::string& name) {
    const int index = Refer(id);
    if (entries_[index].name == name) return absl::OkStatus();
    if (!entries_[index].name.empty()) {
      return Invalid("the id ", Quoted(id), " is already that of ", Quoted(entries_[index].name));
    }
    entries_[index].name = name;
    listed_.push_back(index);
    return absl::OkStatus();
  }

  absl::Status CheckReferences(std::string_view list) const {
    const auto unnamed = std::ranges::find(entries_, "", &Entry::name);
    if (unnamed == entries_.end()) return absl::OkStatus();
    return Invalid("an annotation has the id ", Quoted(unnamed->id), ", which is not in \"", list,
                   "\"");
  }

  const std::string& name(int index) const { return entries_[index].name; }
  // In the order of the file's list.
  const std::vector<int>& listed() const { return listed_; }

 private:
  absl::flat_hash_map<std::string, int> by_id_;
  std::vector<Entry> entries_;
  std::vector<int> listed_;
};

struct Coco {
  struct Annotation {
    int image;
    int category;
  };

  IdTable images;
  IdTable categories;
  std::vector<Annotation> annotations;
  // One for each annotation, with no label yet, if boxes are wanted.
  std::vector<BoxedObject> objects;
};

class CocoParser final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit CocoParser(bool keeps_boxes) : keeps_boxes_(keeps_boxes) {}

  absl::StatusOr<Coco> Parse(std::istream& stream) && {
    if (!nlohmann::json::sax_parse(stream, this)) return status_;
    if (coco_.images.listed().empty() || coco_.annotations.empty()) {
      return Invalid(R"(expected COCO JSON, with "images", "annotations" and "categories"; found )",
                     coco_.annotations.empty() ? "no annotations" : "no images");
    }
    RETURN_IF_ERROR(coco_.images.CheckReferences("images"));
    RETURN_IF_ERROR(coco_.categories.CheckReferences("categories"));
    return std::move(coco_);
  }

  bool null() override { return true; }
  bool boolean(bool value) override { return field_ != &item_.iscrowd || Keep(value ? 1 : 0); }
  bool binary(binary_t& /*value*/) override { return true; }
  bool string(string_t& value) override { return Keep(Trim(value)); }
  bool number_integer(number_integer_t value) override { return Keep(value); }
  bool number_unsigned(number_unsigned_t value) override { return Keep(value); }
  bool number_float(number_float_t value, const string_t& text) override {
    const bool whole = std::abs(value) < 0x1p53 && value == std::trunc(value);
    return whole ? Keep(static_cast<int64_t>(value)) : Keep(text);
  }

  bool start_array(size_t /*size*/) override { return Open(); }
  bool start_object(size_t /*size*/) override { return Open(); }
  bool end_array() override {
    --depth_;
    return true;
  }
  bool end_object() override {
    if (depth_-- != kItemDepth) return true;
    ++items_;
    if (const absl::Status status = AddItem(); !status.ok()) {
      status_ = InContext(absl::StrCat("item ", items_, " of \"", list_, "\""), status);
    }
    item_ = {};
    in_box_ = false;
    return status_.ok();
  }

  bool key(string_t& name) override {
    field_ = nullptr;
    in_box_ = keeps_boxes_ && depth_ == kItemDepth && name == "bbox";
    if (depth_ == 1) {
      list_ = name;
      items_ = 0;
    } else if (depth_ == kItemDepth) {
      if (name == "id") field_ = &item_.id;
      if (name == "name") field_ = &item_.name;
      if (name == "file_name") field_ = &item_.file_name;
      if (name == "image_id") field_ = &item_.image_id;
      if (name == "category_id") field_ = &item_.category_id;
      if (name == "iscrowd") field_ = &item_.iscrowd;
    }
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // Without the library's error number, or the token, which may be any bytes of any length.
    std::string_view what = error.what();
    what = what.substr(what.find(']') + 2, 200);
    status_ = Invalid("not valid JSON in UTF-8: ", what.substr(0, what.find("; last read")));
    return false;
  }

 private:
  // In the root, a list and an object.
  static constexpr int64_t kItemDepth = 3;

  struct Item {
    std::string id, name, file_name, image_id, category_id, iscrowd;
    std::vector<std::string> bbox;
  };

  bool Open() {
    ++depth_;
    field_ = nullptr;
    return true;
  }

  template <typename T>
  bool Keep(const T& value) {
    // A fifth number is enough to tell that there are too many.
    if (in_box_ && item_.bbox.size() <= 4) item_.bbox.push_back(absl::StrCat(value));
    if (field_ != nullptr) *field_ = absl::StrCat(value);
    field_ = nullptr;
    return true;
  }

  absl::Status AddItem() {
    if (list_ == "images") {
      if (item_.id.empty() || item_.file_name.empty()) return Lacks("id", "file_name");
      return coco_.images.Define(item_.id, item_.file_name);
    }
    if (list_ == "categories") {
      if (item_.id.empty() || item_.name.empty()) return Lacks("id", "name");
      return coco_.categories.Define(item_.id, item_.name);
    }
    if (list_ != "annotations") return absl::OkStatus();
    if (item_.image_id.empty() || item_.category_id.empty())
      return Lacks("image_id", "category_id");
    coco_.annotations.push_back(
        {coco_.images.Refer(item_.image_id), coco_.categories.Refer(item_.category_id)});
    return keeps_boxes_ ? AddBox() : absl::OkStatus();
  }

  absl::Status AddBox() {
    std::array<float, 4> numbers{};
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (item_.bbox.size() != numbers.size() || !absl::SimpleAtof(item_.bbox[i], &numbers[i])) {
        return Invalid(R"(expected "bbox": [x, y, width, height])");
      }
    }
    const auto [x, y, width, height] = numbers;
    coco_.objects.push_back(
        {.box = {x, y, x + width, y + height}, .ignored = item_.iscrowd == "1"});
    return absl::OkStatus();
  }

  static absl::Status Lacks(std::string_view first, std::string_view second) {
    return Invalid("expected both \"", first, "\" and \"", second, "\"");
  }

  bool keeps_boxes_;
  bool in_box_ = false;
  Coco coco_;
  absl::Status status_;
  int64_t depth_ = 0;
  std::string list_;
  int64_t items_ = 0;
  Item item_;
  std::string* field_ = nullptr;  // Where the next value goes, if it is wanted.
};

// Where the pictures are. Some tools write paths that are true only on the computer they ran on.
struct Place {
  fs::path folder;
  bool by_last_name;

  fs::path Of(std::string_view name) const {
    const fs::path path = PortablePath(name);
    return folder / (by_last_name ? path.filename() : path);
  }
};

// Of the usual places, the one that holds most of a sample of the pictures.
absl::StatusOr<Place> FindPictures(const fs::path& file, const IdTable& images) {
  constexpr size_t kSample = 32;
  const fs::path here = file.parent_path();
  const fs::path above = (here / "..").lexically_normal();
  const std::string stem = file.stem();
  const std::string part = stem.substr(stem.rfind('_') + 1);  // instances_val2017 is of val2017.
  const std::vector<fs::path> folders = {
      here / part, here / "images" / part, above / part,  above / "images" / part,
      here,        here / "images",        here / "data", above / "images",
      above};
  const std::vector<int>& listed = images.listed();
  std::optional<Place> best;
  int best_count = 0;
  for (const bool by_last_name : {false, true}) {
    for (const fs::path& folder : folders) {
      const Place place = {folder, by_last_name};
      int count = 0;
      for (size_t i = 0; i < listed.size(); i += 1 + listed.size() / kSample) {
        if (IsFile(place.Of(images.name(listed[i])))) ++count;
      }
      if (count > best_count) {
        best = place;
        best_count = count;
      }
    }
    if (best) return *best;
  }
  return absl::NotFoundError(absl::StrCat(
      "cannot find its pictures, such as ", Quoted(images.name(listed[0])),
      "; put them beside it, or in a folder \"images\" or ", Quoted(part), " beside or above it"));
}

}  // namespace

absl::Status ReadCoco(const fs::path& file, DatasetBuilder& builder) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return absl::ErrnoToStatus(errno, "cannot read it");
  ASSIGN_OR_RETURN(const Coco coco, CocoParser(builder.keeps_boxes()).Parse(stream));
  ASSIGN_OR_RETURN(const Place place, FindPictures(file, coco.images));

  std::vector<int> labels(coco.categories.listed().size());
  for (const int category : coco.categories.listed()) {
    ASSIGN_OR_RETURN(labels[category], builder.AddLabel(coco.categories.name(category)));
  }
  std::vector<int> images(coco.images.listed().size());
  for (const int image : coco.images.listed()) {
    ASSIGN_OR_RETURN(images[image], builder.AddImage(place.Of(coco.images.name(image))));
  }
  if (const size_t distinct = std::ranges::max(images) + 1;
      place.by_last_name && distinct < images.size()) {
    return Invalid("its paths lead nowhere, and the file names alone are not distinct");
  }
  for (const Coco::Annotation& annotation : coco.annotations) {
    builder.Mark(images[annotation.image], labels[annotation.category], kPresent);
  }
  for (size_t i = 0; i < coco.objects.size(); ++i) {
    BoxedObject object = coco.objects[i];
    object.label = labels[coco.annotations[i].category];
    RETURN_IF_ERROR(builder.AddBox(images[coco.annotations[i].image], object, /*in_pixels=*/true));
  }
  return absl::OkStatus();
}

}  // namespace tagbank
