// The labelled cells that stuff detectors learn from.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_CELL_SAMPLE_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_CELL_SAMPLE_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/worker_pool.h"
#include "services/training/detectors/regions/mask_set.h"
#include "services/training/examples/reporter.h"

namespace tagbank {

// Calls `visit` on the pool with each picture and its index. One that cannot be loaded is named
// and left out. Returns how many were visited, or fails if none was.
absl::StatusOr<int> ForEachMasked(const MaskSet& set, const std::string& title, WorkerPool& pool,
                                  Reporter& reporter,
                                  absl::FunctionRef<void(int, const MaskedPicture&)> visit);

struct CellSample {
  // These have a row or an entry for each cell.
  Matrix cells;
  std::vector<int> labels{};  // The commonest in the cell. The background is the last class + 1.
  std::vector<int> images{};  // Ascending.
};

// Takes all labelled cells, or from each picture an equal, random part of `max_cells` (at least
// one). The default is 260 MB.
absl::StatusOr<CellSample> SampleCells(const MaskSet& set, WorkerPool& pool, Reporter& reporter,
                                       int max_cells = 500'000);

// For each class, the pictures that have a cell of it.
std::vector<std::vector<int>> PicturesByClass(const CellSample& sample, int classes);

// Chooses about a quarter of each class's pictures, rare classes first, and never all of them.
std::vector<bool> HoldOut(const std::vector<std::vector<int>>& by_class, int images);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_CELL_SAMPLE_H_
