#pragma once

#include <pthread.h>

namespace cuguard {

// Stands around whatever opens, reads, writes, closes or sleeps. A thread that the program cancels
// must end at one of its own calls, and not in the middle of cuguard's.
class NoCancellation {
 public:
  NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;
  ~NoCancellation() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace cuguard
