#include "common/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "common/status.h"

namespace tagbank {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are mapped, not converted");

template <typename T>
constexpr std::string_view kTypeName = std::is_same_v<T, float> ? "F32" : "I32";

}  // namespace

absl::StatusOr<Safetensors> Safetensors::Parse(std::string_view bytes) {
  uint64_t table_size = 0;
  if (bytes.size() < sizeof table_size) return Invalid("not a safetensors file: too short");
  std::memcpy(&table_size, bytes.data(), sizeof table_size);
  bytes.remove_prefix(sizeof table_size);
  if (table_size > bytes.size()) return Invalid("not a safetensors file, or a truncated one");
  const std::string_view data = bytes.substr(table_size);

  Safetensors file;
  try {
    const nlohmann::json table = nlohmann::json::parse(bytes.substr(0, table_size));
    for (const auto& [name, entry] : table.items()) {
      if (name == "__metadata__") continue;
      const auto [begin, end] = entry.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
      if (begin > end || end > data.size()) return Invalid("truncated in tensor ", name);
      file.entries_[name] = {.type = entry.at("dtype"),
                             .shape = entry.at("shape").get<std::vector<int64_t>>(),
                             .bytes = data.substr(begin, end - begin)};
    }
  } catch (const nlohmann::json::exception& error) {
    return Invalid("not a safetensors file: ", error.what());
  }
  return file;
}

template <typename T>
absl::StatusOr<Tensor<T>> Safetensors::Get(std::string_view name,
                                           const std::vector<int64_t>& shape) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return Invalid("tensor ", name, " is missing");
  const Entry& entry = found->second;
  const auto fits = [](int64_t wanted, int64_t size) {
    return size >= 0 && (wanted == kAny || wanted == size);
  };
  if (entry.type != kTypeName<T> || !std::ranges::equal(shape, entry.shape, fits)) {
    return Invalid("tensor ", name, " is ", entry.type, " [", absl::StrJoin(entry.shape, ", "),
                   "], not ", kTypeName<T>, " [", absl::StrJoin(shape, ", "), "]");
  }
  double size_bytes = sizeof(T);  // A double cannot overflow on a made-up shape.
  for (const int64_t size : entry.shape) size_bytes *= static_cast<double>(size);
  if (size_bytes != static_cast<double>(entry.bytes.size()) ||
      std::bit_cast<uintptr_t>(entry.bytes.data()) % alignof(T) != 0) {
    return Invalid("tensor ", name, " has bytes that do not fit its shape");
  }
  return Tensor<T>{
      entry.shape,
      {reinterpret_cast<const T*>(entry.bytes.data()), entry.bytes.size() / sizeof(T)}};
}

template <typename T>
void Safetensors::Add(const std::string& name, absl::Span<const T> values,
                      std::vector<int64_t> shape) {
  if (shape.empty()) shape = {std::ssize(values)};
  entries_[name] = {
      .type = std::string(kTypeName<T>),
      .shape = std::move(shape),
      .bytes = {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}};
}

std::string Safetensors::Serialize() const {
  nlohmann::json table = nlohmann::json::object();
  size_t offset = 0;
  for (const auto& [name, entry] : entries_) {
    table[name] = {{"dtype", entry.type},
                   {"shape", entry.shape},
                   {"data_offsets", {offset, offset + entry.bytes.size()}}};
    offset += entry.bytes.size();
  }
  std::string text = table.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const uint64_t table_size = text.size();

  std::string bytes(reinterpret_cast<const char*>(&table_size), sizeof table_size);
  bytes.reserve(bytes.size() + text.size() + offset);
  bytes += text;
  for (const auto& [name, entry] : entries_) bytes += entry.bytes;
  return bytes;
}

template absl::StatusOr<Tensor<float>> Safetensors::Get(std::string_view,
                                                        const std::vector<int64_t>&) const;
template absl::StatusOr<Tensor<int32_t>> Safetensors::Get(std::string_view,
                                                          const std::vector<int64_t>&) const;
template void Safetensors::Add(const std::string&, absl::Span<const float>, std::vector<int64_t>);
template void Safetensors::Add(const std::string&, absl::Span<const int32_t>, std::vector<int64_t>);

}  // namespace tagbank
