// Compares each instruction set's kernels with the portable ones on random input, with no need of Python.
// A kernel's checks are a file in this folder that defines a `Check`.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/isa.h"

namespace picosr::check {

class Random {
  public:
    explicit Random(unsigned seed) : bits(seed) {}

    int between(int low, int high) { return low + int(bits() % (uint64_t(high) - uint64_t(low) + 1)); }

    // Exactly `count` values, so that a sanitizer sees any access past them.
    template <class T> std::vector<T> values(size_t count, int low, int high) {
        std::vector<T> drawn(count);
        for (T &value : drawn)
            value = T(between(low, high));
        return drawn;
    }

  private:
    std::mt19937 bits;
};

// One random case, which throws if the kernels of that level disagree with the portable ones.
using Case = void(int level, Random &random);

struct Check {
    Check(const char *name, int cases, Case *run, bool (*applies)(int level) = nullptr);

    const char *name;
    int cases;
    Case *run;
    bool (*applies)(int level);
};

// For floats, `tolerance` is a share of the largest expected value.
template <class T>
void expect_equal(const std::vector<T> &expected, const std::vector<T> &found, const std::string &what,
                  double tolerance = 0) {
    double largest = 0;
    for (const T value : expected)
        largest = std::max(largest, std::abs(double(value)));
    for (size_t i = 0; i < expected.size(); i++)
        if (!(std::abs(double(expected[i]) - double(found.at(i))) <= tolerance * largest))
            throw std::runtime_error(what + ": value " + std::to_string(i) + " is " +
                                     std::to_string(found[i]) + ", not " + std::to_string(expected[i]));
}

} // namespace picosr::check
