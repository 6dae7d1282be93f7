// The pretrained network: SigLIP ViT-B/16 at 224 px (Zhai et al. 2023; Apache-2.0).
#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_FILES_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_FILES_H_

#include <string>

#include "common/files.h"
#include "services/features/hub/hub.h"

namespace tagbank {

inline HubFile BackboneFile(const std::string& name, const std::string& sha256, int64_t size) {
  return {.repository = "google/siglip-base-patch16-224",
          .revision = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
          .name = name,
          .sha256 = sha256,
          .size = size};
}

// Its repository and SHA-256 identify the backbone in a model's manifest.
inline HubFile BackboneWeights() {
  return BackboneFile("model.safetensors",
                      "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
                      812'672'320);
}

inline HubFile BackboneTokenizer() {
  return BackboneFile("spiece.model",
                      "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec", 798'330);
}

// Where `tagbank pull` puts both files.
inline fs::path BackboneFolder() { return HomeFolder() / "backbones" / "siglip-base-patch16-224"; }

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_FILES_H_
