#ifndef TAGBANK_SERVICES_TRAINING_PIPELINE_CLASSIFIER_H_
#define TAGBANK_SERVICES_TRAINING_PIPELINE_CLASSIFIER_H_

#include <cstdint>
#include <map>
#include <string>

namespace tagbank {

// The kinds of classifier that can be trained; docs/solvers.md defines them.
enum class Classifier : uint8_t { kLr, kLr1, kLrg, kLrg1, kLrgSoftmax, kSvm, kChi2Svm };

inline std::map<std::string, Classifier> ClassifierNames() {
  return {{"lr", Classifier::kLr},
          {"lr1", Classifier::kLr1},
          {"lrg", Classifier::kLrg},
          {"lrg1", Classifier::kLrg1},
          {"lrg-softmax", Classifier::kLrgSoftmax},
          {"svm", Classifier::kSvm},
          {"chi2-svm", Classifier::kChi2Svm}};
}

inline bool IsSvm(Classifier classifier) {
  return classifier == Classifier::kSvm || classifier == Classifier::kChi2Svm;
}

inline bool IsSparse(Classifier classifier) {
  return classifier != Classifier::kLr && !IsSvm(classifier);
}

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_PIPELINE_CLASSIFIER_H_
