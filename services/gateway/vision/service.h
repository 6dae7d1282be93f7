#ifndef TAGBANK_SERVICES_GATEWAY_VISION_SERVICE_H_
#define TAGBANK_SERVICES_GATEWAY_VISION_SERVICE_H_

#include "absl/status/statusor.h"
#include "common/serving/call.h"
#include "google/cloud/vision/v1/image_annotator.pb.h"

namespace tagbank {

class GatewayService;

// Google Cloud Vision's label detection, as one batch of the gateway for each model that is named.
class VisionService {
 public:
  explicit VisionService(GatewayService& gateway) : gateway_(gateway) {}

  // What is wrong with one image's request fails that image alone. Trouble in the server fails the
  // call, so that clients retry it.
  absl::StatusOr<google::cloud::vision::v1::BatchAnnotateImagesResponse> BatchAnnotateImages(
      const Call& call, google::cloud::vision::v1::BatchAnnotateImagesRequest request);

 private:
  GatewayService& gateway_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_VISION_SERVICE_H_
