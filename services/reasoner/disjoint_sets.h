#ifndef TAGBANK_SERVICES_REASONER_DISJOINT_SETS_H_
#define TAGBANK_SERVICES_REASONER_DISJOINT_SETS_H_

#include <numeric>
#include <vector>

namespace tagbank {

// Which of the numbers from 0 to size - 1 have been joined, directly or through others.
class DisjointSets {
 public:
  explicit DisjointSets(int size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  // The same for all members of a set.
  int Find(int item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  void Join(const std::vector<int>& items) {
    for (const int item : items) parents_[Find(item)] = Find(items.front());
  }

 private:
  std::vector<int> parents_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_DISJOINT_SETS_H_
