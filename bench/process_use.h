#pragma once

#include <ctime>
#include <fstream>
#include <string>

#include <fmt/format.h>
#include <sys/types.h>

namespace muster::test {

inline double cpu_seconds(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  clock_getcpuclockid(process, &clock);
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

inline double mebibytes_in(pid_t process, std::string_view field) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string word; status >> word && word != field;) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

inline double peak_mebibytes(pid_t process) { return mebibytes_in(process, "VmHWM:"); }
inline double resident_mebibytes(pid_t process) { return mebibytes_in(process, "VmRSS:"); }

}  // namespace muster::test
