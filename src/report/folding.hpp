// Which frames are worth a reader's time.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

// CUDA's, libc's, the C++ library's, the test framework's and the interpreter's own frames.
bool is_plumbing(const Frame& frame);

// In a Python package or the standard library, which the user did not write either.
bool is_installed(const Frame& frame);

// The frames without the plumbing, or all of them if nothing else is left.
Frames fold(const Frames& frames);

// torch.compile writes such a file during the run, and never changes it.
bool is_generated(std::string_view path);

// One line of a program may do the same by several of a framework's paths. Frames that are all a
// package's stay.
Frames without_packages(Frames frames);

}  // namespace cuguard::report
