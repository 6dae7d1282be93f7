#include "services/gateway/http/json_body.h"

#include <google/protobuf/json/json.h>

#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/status.h"

namespace tagbank {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Two bytes of JSON can make a message of a hundred. The largest sound request has 80,000 values.
constexpr int kMaxValues = 100'000;
constexpr size_t kLeastLiftedBytes = 64;
constexpr size_t kMaxCauseBytes = 500;

// Protobuf reads a string a character at a time, which for a photo is too slow. So photos are
// decoded apart, and it reads random tokens in their place.
struct Lifted {
  std::string json;
  absl::flat_hash_map<std::string, std::string> images_by_token;
};

// The string that `json` begins with, with its quotes. All of `json` if it never ends.
std::string_view FirstString(std::string_view json) {
  for (size_t end = json.find('"', 1); end != std::string_view::npos;
       end = json.find('"', end + 1)) {
    const size_t backslashes = end - 1 - json.find_last_not_of('\\', end - 1);
    if (backslashes % 2 == 0) return json.substr(0, end + 1);
  }
  return json;
}

bool NamesImages(std::string_view key) {
  return key == R"("image")" || key == R"("images")" || key == R"("content")";
}

// Many encoders break base64 into lines, and some escape its slashes.
bool Decode(std::string_view quoted, std::string& bytes) {
  const std::string_view text = quoted.substr(1, quoted.size() - 2);
  return absl::Base64Unescape(
      absl::StrReplaceAll(text, {{R"(\/)", "/"}, {R"(\n)", ""}, {R"(\r)", ""}}), &bytes);
}

// What is not base64, or not JSON at all, is left for protobuf to judge.
absl::StatusOr<Lifted> Lift(std::string_view json) {
  Lifted lifted;
  absl::BitGen random;
  std::string_view last_string;
  std::string_view key;
  int values = 0;
  while (!json.empty()) {
    const char first = json.front();
    const std::string_view piece = first == '"' ? FirstString(json) : json.substr(0, 1);
    json.remove_prefix(piece.size());
    if (first == '"') last_string = piece;
    if (first == ':') key = last_string;
    if ((first == ',' || first == '[' || first == '{') && ++values > kMaxValues) {
      return Invalid("the JSON has more than ", kMaxValues, " values");
    }
    std::string image;
    if (piece.size() >= kLeastLiftedBytes && NamesImages(key) && Decode(piece, image)) {
      const std::string token = absl::StrCat(random(), "-", random());
      absl::StrAppend(&lifted.json, "\"", absl::Base64Escape(token), "\"");
      lifted.images_by_token[token] = std::move(image);
    } else {
      lifted.json += piece;
    }
  }
  return lifted;
}

void PutBack(Lifted& lifted, Message& message) {
  const auto restored = [&](std::string value) {
    auto found = lifted.images_by_token.extract(value);
    return std::move(found ? found.mapped() : value);
  };
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool bytes = field->type() == FieldDescriptor::TYPE_BYTES;
    if (field->is_map() || (!bytes && field->type() != FieldDescriptor::TYPE_MESSAGE)) continue;
    if (field->is_repeated()) {
      for (int i = 0; i < access.FieldSize(message, field); ++i) {
        bytes ? access.SetRepeatedString(&message, field, i,
                                         restored(access.GetRepeatedString(message, field, i)))
              : PutBack(lifted, *access.MutableRepeatedMessage(&message, field, i));
      }
    } else if (bytes) {
      access.SetString(&message, field, restored(access.GetString(message, field)));
    } else {
      PutBack(lifted, *access.MutableMessage(&message, field));
    }
  }
}

}  // namespace

absl::Status ParseJsonBody(std::string json, UnknownFields unknown, Message& message) {
  ASSIGN_OR_RETURN(Lifted lifted, Lift(absl::StripPrefix(json, "\xEF\xBB\xBF")));
  std::string().swap(json);
  const absl::Status status = google::protobuf::json::JsonStringToMessage(
      lifted.json, &message, {.ignore_unknown_fields = unknown == UnknownFields::kIgnore});
  if (!status.ok()) {
    // Protobuf quotes names of any length, and scatters spaces through its messages.
    std::string cause(status.message().substr(0, kMaxCauseBytes));
    absl::RemoveExtraAsciiWhitespace(&cause);
    return Invalid("the body is not sound JSON for this call: ", cause);
  }
  PutBack(lifted, message);
  return absl::OkStatus();
}

}  // namespace tagbank
