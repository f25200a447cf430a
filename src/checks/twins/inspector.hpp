// Collects the records of twins, and reports what they show.
#pragma once

#include "checks/twins/flights.hpp"
#include "checks/twins/verdicts.hpp"

namespace cuguard::checks {

// Thread-safe. With no news, nothing here takes a lock.
class Inspector {
 public:
  Inspector(State& state, Flights& flights) : state_(state), flights_(flights) {}

  // The context must be the current one. Null if it cannot have one.
  Post* post_of(ContextId context);
  void end_context(ContextId context, StackId stack);

  template <class Visit>
  void for_each_post(Visit visit) {
    for (Post* post = newest_; post != nullptr; post = post->next) {
      if (post->context != 0) visit(*post);
    }
  }

  void note_launch(Post& post);

  // All that has come so far. A kernel that is still running may not have shown its worst yet.
  void judge() {
    if (has_work()) judge_older_than(0);
  }

  // An overrun's finding says where its block is freed.
  void note_release(const track::Item& block, StackId stack) {
    if (has_overruns_) add_free(block, stack);
  }

 private:
  struct Case {
    Flight flight;
    std::vector<twin::Record> records = {};
    int age = 0;  // In rounds of the watch.
  };
  struct Overrun {
    FindingId finding;
    ContextId context;
  };

  [[nodiscard]] bool has_work();
  void collect();
  void watch();
  void judge_older_than(int age);
  void act_on(const Case& found, AccessVerdict& verdict);
  void explain_zones(const AccessVerdict& verdict);
  void add_free(const track::Item& block, StackId stack);

  State& state_;
  Flights& flights_;
  std::atomic<Post*> newest_ = nullptr;
  std::atomic<bool> has_cases_ = false;  // From before a record is taken until it is judged.
  std::atomic<bool> has_overruns_ = false;

  Mutex<Rank::records> mutex_;
  std::deque<Post> posts_;
  std::map<std::uint32_t, Case> cases_;                             // By the id of the flight.
  std::map<std::pair<std::uint64_t, Subject>, Severity> reported_;  // With the flight's serial.
  std::multimap<std::uint64_t, Overrun> overruns_;                  // By the block's serial.
};

}  // namespace cuguard::checks
