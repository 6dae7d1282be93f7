#include "clients/cli/npy.h"

#include <unistd.h>

#include <bit>
#include <cerrno>
#include <string>

#include "absl/log/check.h"
#include "common/raw_file.h"
#include "common/status.h"

namespace tagbank {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
// Room for any shape, so that the header can be rewritten once the rows are counted.
constexpr int kHeaderBytes = 128;

// `--out *.jpg` is an easy slip, and would otherwise cost a photo.
absl::Status CheckDestination(const fs::path& path) {
  std::error_code error;
  if (path.has_filename() && !fs::exists(path, error)) return absl::OkStatus();
  if (!fs::is_regular_file(path, error)) {
    return Invalid("cannot write ", path.string(), ": it must name a regular file");
  }
  if (fs::file_size(path, error) == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto old, MappedFile::Open(path));
  if (old->bytes().starts_with(kMagic)) return absl::OkStatus();
  return Invalid(path.string(), " is not a .npy file and would be lost; choose another name");
}

}  // namespace

absl::StatusOr<std::unique_ptr<NpyWriter>> NpyWriter::Create(const fs::path& path) {
  RETURN_IF_ERROR(CheckDestination(path));
  std::unique_ptr<NpyWriter> writer(new NpyWriter(path));
  writer->file_ = std::fopen(writer->scratch_.c_str(), "wbxe");
  if (writer->file_ == nullptr) return writer->Failure();
  RETURN_IF_ERROR(writer->WriteHeader());
  return writer;
}

NpyWriter::NpyWriter(const fs::path& path) : path_(path), scratch_(ScratchName(path)) {}

NpyWriter::~NpyWriter() {
  if (file_ == nullptr) return;
  std::fclose(file_);
  unlink(scratch_.c_str());
}

absl::Status NpyWriter::AddRow(absl::Span<const float> row) {
  if (rows_++ == 0) columns_ = std::ssize(row);
  CHECK_EQ(std::ssize(row), columns_);
  if (std::fwrite(row.data(), sizeof(float), row.size(), file_) != row.size()) return Failure();
  return absl::OkStatus();
}

absl::Status NpyWriter::Finish(int64_t columns_if_empty) {
  if (rows_ == 0) columns_ = columns_if_empty;
  RETURN_IF_ERROR(WriteHeader());
  if (std::fflush(file_) != 0 || fsync(fileno(file_)) != 0 ||
      std::rename(scratch_.c_str(), path_.c_str()) != 0) {
    return Failure();
  }
  return absl::OkStatus();
}

absl::Status NpyWriter::WriteHeader() {
  std::string header(kMagic);
  header += {1, 0, kHeaderBytes - 10, 0};  // The version, and the length of what follows.
  absl::StrAppend(&header, "{'descr': '<f4', 'fortran_order': False, 'shape': (", rows_, ", ",
                  columns_, "), }");
  header.resize(kHeaderBytes, ' ');
  header.back() = '\n';
  if (std::fseek(file_, 0, SEEK_SET) != 0 ||
      std::fwrite(header.data(), header.size(), 1, file_) != 1) {
    return Failure();
  }
  return absl::OkStatus();
}

absl::Status NpyWriter::Failure() const {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot write ", path_.string()));
}

}  // namespace tagbank
