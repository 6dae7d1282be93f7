#include "common/serving/metrics.h"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "absl/base/no_destructor.h"
#include "absl/synchronization/mutex.h"

namespace tagbank {
namespace {

const std::time_t start_time = std::time(nullptr);

prometheus::Registry& Registry() {
  static absl::NoDestructor<prometheus::Registry> registry;
  return *registry;
}

void MeasureProcess() {
  double pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  Gauges("process_resident_memory_bytes", "Memory in use.")
      .Add({})
      .Set(resident_pages * getpagesize());
  Gauges("process_start_time_seconds", "When the process started, in Unix time.")
      .Add({})
      .Set(static_cast<double>(start_time));

  static absl::NoDestructor<absl::Mutex> mutex;
  const absl::MutexLock lock(*mutex);
  prometheus::Counter& cpu = Counters("process_cpu_seconds_total", "CPU time used.").Add({});
  cpu.Increment((static_cast<double>(std::clock()) / CLOCKS_PER_SEC) - cpu.Value());
}

}  // namespace

prometheus::Family<prometheus::Counter>& Counters(const std::string& name,
                                                  const std::string& help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(Registry());
}

prometheus::Family<prometheus::Gauge>& Gauges(const std::string& name, const std::string& help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(Registry());
}

prometheus::Family<prometheus::Histogram>& Histograms(const std::string& name,
                                                      const std::string& help) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(Registry());
}

prometheus::Histogram::BucketBoundaries SecondsBuckets() {
  return {0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1,
          0.15,    0.25,   0.5,   1,      2.5,   5,    10,    30,   60};
}

std::string MetricsText() {
  MeasureProcess();
  return prometheus::TextSerializer().Serialize(Registry().Collect());
}

}  // namespace tagbank
