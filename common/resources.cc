#include "common/resources.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"

namespace tagbank {
namespace {

// The folders of the cgroups that limit this process through `controller`, in cgroup v1 and v2.
// A container may see its own cgroup at the top, and none of the folders below.
std::vector<fs::path> Cgroups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    fs::path folder = root / "sys/fs/cgroup";
    if (!fields[1].empty()) {
      if (!absl::c_linear_search(absl::StrSplit(fields[1], ','), controller)) continue;
      folder /= controller;
    }
    folders.push_back(folder);
    for (const fs::path& part : fs::path(fields[2]).relative_path()) {
      folders.push_back(folder /= part);
    }
  }
  return folders;
}

}  // namespace

int AvailableCores(const fs::path& root) {
  cpu_set_t allowed;
  double cores = std::max(1U, std::thread::hardware_concurrency());
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  for (const fs::path& cgroup : Cgroups(root, "cpu")) {
    // No limit is "max" in v2, and -1 in v1.
    double quota = 0;
    double period = 0;
    std::ifstream(cgroup / "cpu.max") >> quota >> period;
    std::ifstream(cgroup / "cpu.cfs_quota_us") >> quota;
    std::ifstream(cgroup / "cpu.cfs_period_us") >> period;
    if (quota > 0 && period > 0) cores = std::min(cores, std::ceil(quota / period));
  }
  return static_cast<int>(cores);
}

int64_t AvailableMemory(const fs::path& root) {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * getpagesize();
  for (const fs::path& cgroup : Cgroups(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (int64_t limit = 0; std::ifstream(cgroup / file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

}  // namespace tagbank
