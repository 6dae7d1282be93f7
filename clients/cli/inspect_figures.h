// Draws labels' weights: by object, by scale, and as heat maps over the picture.
#ifndef TAGBANK_CLIENTS_CLI_INSPECT_FIGURES_H_
#define TAGBANK_CLIENTS_CLI_INSPECT_FIGURES_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "common/model.h"

namespace tagbank {

// For a terminal of 80 columns. `labels` are positions among the model's.
std::string FiguresText(const Model& model, absl::Span<const int> labels);

// One self-contained web page, with `summary`, which is plain text, at its end.
std::string FiguresPage(std::string_view name, std::string_view summary, const Model& model,
                        absl::Span<const int> labels);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_INSPECT_FIGURES_H_
