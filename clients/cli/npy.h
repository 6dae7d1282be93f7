// Writes NumPy's .npy format, version 1.0.
#ifndef TAGBANK_CLIENTS_CLI_NPY_H_
#define TAGBANK_CLIENTS_CLI_NPY_H_

#include <cstdint>
#include <cstdio>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/files.h"

namespace tagbank {

// Streams a float32 matrix to a scratch file, which takes the real name in Finish. Without Finish,
// nothing is left and an older file stays as it was.
class NpyWriter {
 public:
  // Refuses to replace anything but a .npy file or an empty one.
  static absl::StatusOr<std::unique_ptr<NpyWriter>> Create(const fs::path& path);
  NpyWriter(const NpyWriter&) = delete;
  NpyWriter& operator=(const NpyWriter&) = delete;
  ~NpyWriter();

  const fs::path& scratch() const { return scratch_; }

  // All rows must have one length.
  absl::Status AddRow(absl::Span<const float> row);
  // `columns_if_empty` lets a matrix with no rows be stacked with others.
  absl::Status Finish(int64_t columns_if_empty = 0);

 private:
  explicit NpyWriter(const fs::path& path);

  absl::Status WriteHeader();
  absl::Status Failure() const;

  const fs::path path_;
  const fs::path scratch_;
  std::FILE* file_ = nullptr;
  int64_t rows_ = 0;
  int64_t columns_ = 0;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_NPY_H_
